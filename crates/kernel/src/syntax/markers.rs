//! Reads preprocessed text, following its line markers back to the files that it came from.

use crate::syntax::lexer::{Lexer, Token};
use clwhy_sys::paths;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

/// The index among the files of the program's own source.
pub const MAIN_FILE: usize = 0;

#[derive(Default)]
pub struct File {
    pub path: PathBuf,
    /// Whether it comes from clang and not from the program.
    pub built_in: bool,
    pub times_read: u32,
    /// The lines that left something in the output.
    pub live_lines: Vec<u32>,
}

/// `# 12 "path" 1`: the next line is line 12 of that file.
pub struct Marker<'a> {
    pub line: u32,
    /// With its quotes.
    pub path: Token<'a>,
    /// 1 where the file is entered, and 2 where it is returned to.
    flag: Option<&'a str>,
}

impl<'a> Marker<'a> {
    pub fn on_line(line: &'a str) -> Option<Self> {
        let lexer = line.starts_with("# ").then(|| Lexer::new(line))?;
        Self::of_directive(&Vec::from_iter(lexer))
    }

    fn of_directive(directive: &[Token<'a>]) -> Option<Self> {
        let [_, number, path, flags @ ..] = directive else {
            return None;
        };
        Some(Self {
            line: number.text.parse().ok()?,
            path: *path,
            flag: flags.first().map(|flag| flag.text),
        })
    }
}

/// Yields each token of code with the index of its file, and with its line in that file.
pub struct Reader<'a> {
    pub files: Vec<File>,
    pub predefined: HashSet<&'a str>,
    lexer: Lexer<'a>,
    /// The files being read, innermost last.
    open: Vec<usize>,
    known: HashMap<&'a str, usize>,
    /// What to add to a line of the output to get the line of the file.
    shift: u32,
    /// The pragmas passed so far that change how structs are laid out.
    pub pragmas: Vec<Vec<Token<'a>>>,
    /// If it is set, it gathers every directive passed but the line markers, each after whether it
    /// comes from clang and not from the program.
    pub directives: Option<Vec<(bool, Vec<Token<'a>>)>>,
}

impl<'a> Reader<'a> {
    pub fn new(text: &'a str) -> Self {
        let main = File {
            times_read: 1,
            ..File::default()
        };
        Self {
            files: vec![main],
            predefined: HashSet::new(),
            lexer: Lexer::new(text),
            open: vec![MAIN_FILE],
            known: HashMap::new(),
            shift: 0,
            pragmas: Vec::new(),
            directives: None,
        }
    }

    pub fn next(&mut self) -> Option<(usize, Token<'a>)> {
        loop {
            let mut token = self.lexer.next()?;
            let output_line = token.line;
            token.line = token.line.wrapping_add(self.shift);
            let file = *self.open.last()?;
            let mut directive = Vec::new();
            if token.starts_line && token.text == "#" {
                directive.push(token);
                directive.extend(self.lexer.rest_of_line());
            }
            if let Some(marker) = Marker::of_directive(&directive) {
                self.shift = marker.line.wrapping_sub(output_line + 1);
                self.follow(&marker);
                continue;
            }
            if token.starts_line {
                self.files[file].live_lines.push(token.line);
            }
            let [_, kind, name, ..] = directive[..] else {
                if directive.is_empty() {
                    return Some((file, token));
                }
                continue;
            };
            if let Some(directives) = &mut self.directives {
                directives.push((self.files[file].built_in, directive.clone()));
            }
            match (kind.text, name.text) {
                ("define", name) if self.files[file].built_in => drop(self.predefined.insert(name)),
                ("pragma", "pack" | "align" | "options" | "ms_struct") => {
                    self.pragmas.push(directive);
                }
                _ => {}
            }
        }
    }

    fn is_in_built_in(&self) -> bool {
        self.open.last().is_some_and(|&it| self.files[it].built_in)
    }

    fn follow(&mut self, marker: &Marker<'a>) {
        let path = marker.path.text;
        match marker.flag {
            Some("1") => {
                let within_built_in = self.is_in_built_in();
                let file = *self.known.entry(path).or_insert_with(|| {
                    self.files.push(File {
                        path: unquote(path),
                        built_in: within_built_in || path == "\"<built-in>\"",
                        ..File::default()
                    });
                    self.files.len() - 1
                });
                self.files[file].times_read += 1;
                self.open.push(file);
            }
            Some("2") if self.open.len() > 1 => drop(self.open.pop()),
            _ => {}
        }
    }

    /// Skips past the brace that closes the one just read. False if there is none.
    pub fn skip_body(&mut self) -> bool {
        let mut depth = 1_usize;
        while depth > 0 {
            let Some((_, token)) = self.next() else {
                return false;
            };
            match token.text {
                "{" => depth += 1,
                "}" => depth -= 1,
                _ => {}
            }
        }
        true
    }
}

/// The program's part of preprocessed text, ready to be compiled with clang's own header. The lines
/// of included files count from `included_lines`.
pub fn compilable(preprocessed: &str, included_lines: u32) -> String {
    let mut text = String::from("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n");
    let mut reader = Reader::new(preprocessed);
    for line in preprocessed.lines() {
        let marker = Marker::on_line(line).inspect(|marker| reader.follow(marker));
        match marker {
            _ if reader.is_in_built_in() => {}
            Some(marker) => {
                let is_included = reader.open.len() > 1;
                let first = if is_included { included_lines } else { 0 };
                let number = first + marker.line.clamp(1, included_lines - 1);
                // The folder of an embedded header differs from run to run.
                let name = marker.path.text[1..]
                    .rsplit(std::path::is_separator)
                    .next()
                    .unwrap_or_default();
                text.push_str(&format!("#line {number} \"{name}\n"));
            }
            None if line.starts_with("#define ") || line.starts_with("#undef ") => text.push('\n'),
            None => text.extend([line, "\n"]),
        }
    }
    text
}

/// Reads a line marker's path, in which clang writes bytes outside ASCII in octal.
fn unquote(quoted: &str) -> PathBuf {
    let mut path = Vec::new();
    let inside = quoted.as_bytes().get(1..quoted.len() - 1);
    let mut rest = inside.unwrap_or_default();
    loop {
        let (byte, length) = match *rest {
            [] => return paths::from_bytes(&path),
            [b'\\', a @ b'0'..=b'3', b, c, ..] => ((a & 7) << 6 | (b & 7) << 3 | c & 7, 4),
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', byte, ..] => (byte, 2),
            [byte, ..] => (byte, 1),
        };
        path.push(byte);
        rest = &rest[length..];
    }
}
