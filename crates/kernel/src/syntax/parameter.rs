//! One parameter of a kernel, as far as its spelling tells.

use crate::syntax::declarations::KernelHead;
use crate::syntax::lexer::{Token, is_built_in, is_word, nesting, spell, without_attributes};
use clwhy_api::constants::*;
use clwhy_launch::signature::{AccessQualifier, Takes, built_in_size};

pub struct Spelled<'a> {
    /// Empty if it has none.
    pub name: &'a str,
    /// All of its tokens but the name.
    pub tokens: Vec<Token<'a>>,
    /// How many of them stand before the name.
    name_at: usize,
    /// What opens each namespace around its kernel.
    namespaces: Vec<String>,
}

pub fn split<'a>(kernel: &KernelHead<'a>) -> Vec<Spelled<'a>> {
    let list = &kernel.parameters[..];
    if matches!(list, [] | [Token { text: "void", .. }]) {
        return Vec::new();
    }
    let mut depth = Depth::default();
    let parameters = list.split(|token| depth.is_outside(token.text) && token.text == ",");
    (parameters.map(|it| Spelled::new(it, &kernel.namespaces))).collect()
}

/// How deep a declaration's tokens are in brackets, and in the arguments of templates.
#[derive(Default)]
struct Depth {
    brackets: i32,
    angles: i32,
}

impl Depth {
    /// For each token in turn.
    fn is_outside(&mut self, token: &str) -> bool {
        self.brackets += nesting(token);
        if self.brackets == 0 {
            self.angles += i32::from(token == "<") - i32::from(token == ">");
        }
        self.brackets == 0 && self.angles == 0
    }
}

pub fn without_template_arguments<'a>(words: &[&'a str]) -> Vec<&'a str> {
    let mut depth = Depth::default();
    let is_kept = |word: &&str| {
        depth.is_outside(word);
        depth.angles == 0
    };
    words.iter().copied().filter(is_kept).collect()
}

/// With blanks where people put them.
fn spell_type(words: &[&str]) -> String {
    let mut text = String::new();
    for word in words {
        let apart = is_word(word) || matches!(*word, "*" | "&" | "(" | "{") || text.ends_with(',');
        if apart && text.ends_with(|last: char| !"*&([<:".contains(last)) {
            text.push(' ');
        }
        text.push_str(word);
    }
    text
}

impl<'a> Spelled<'a> {
    fn new(with_default: &[Token<'a>], namespaces: &[String]) -> Self {
        let mut depth = Depth::default();
        let mut parts = with_default.split(|it| depth.is_outside(it.text) && it.text == "=");
        let all = parts.next().unwrap_or_default();
        let plain = without_attributes(all);
        let mut before_bounds = plain.split(|token| token.text == "[");
        let head = before_bounds.next().unwrap_or_default();
        let last = head.iter().rposition(|token| token.text != ")");
        let name = last.filter(|&last| {
            let mut earlier = head[..last].iter().map(|token| token.text);
            let follows_type = earlier.any(|word| !is_qualifier(word) && !is_tag(word));
            let word = head[last].text;
            let is_qualified = last > 0 && head[last - 1].text == ":";
            follows_type
                && !is_qualified
                && is_word(word)
                && !is_qualifier(word)
                && !is_built_in(word)
        });
        let mut tokens = all.to_vec();
        let position = name.and_then(|name| all.iter().position(|token| *token == head[name]));
        Self {
            name: position.map_or("", |at| tokens.remove(at).text),
            name_at: position.unwrap_or(all.len()),
            tokens,
            namespaces: namespaces.to_vec(),
        }
    }

    /// What goes before and after a declaration, for it to see the names that the kernel does.
    pub fn scope(&self) -> [String; 2] {
        [self.namespaces.concat(), "}".repeat(self.namespaces.len())]
    }

    /// The same for parameters that surely have the same type.
    pub fn identity(&self) -> String {
        self.namespaces.concat() + &self.renamed("")
    }

    /// Its declaration under another name.
    pub fn renamed(&self, name: &str) -> String {
        let (before, after) = self.tokens.split_at(self.name_at);
        format!("{} {name} {}", spell(before), spell(after))
    }

    pub fn declared(&self) -> String {
        let mut words = self.words();
        words.retain(|word| *word != "private");
        spell_type(&words)
    }

    /// What it takes, if no declaration is needed to know.
    pub fn evident(&self) -> Option<Takes> {
        let words = self.words();
        pointer(&without_template_arguments(&words)).or_else(|| {
            // An attribute can make a vector of a scalar.
            let bare = words.len() == self.tokens.len();
            opaque(&words).or_else(|| number(&words).filter(|_| bare))
        })
    }

    fn words(&self) -> Vec<&'a str> {
        let tokens = without_attributes(&self.tokens);
        tokens.iter().map(|token| keyword(token.text)).collect()
    }
}

/// A qualifier without its optional underscores; any other word as it is.
pub fn keyword(word: &str) -> &str {
    match word.trim_matches('_') {
        short if word.starts_with("__") && is_qualifier(short) => short,
        _ => word,
    }
}

fn is_qualifier(word: &str) -> bool {
    let prefixed = word.strip_prefix("__");
    let short = prefixed.map_or(word, |rest| rest.trim_end_matches("__"));
    matches!(short, "const" | "volatile" | "restrict" | "register")
        || matches!(short, "private" | "global" | "constant" | "local")
        || matches!(short, "read_only" | "write_only" | "read_write")
}

fn is_tag(word: &str) -> bool {
    matches!(word, "struct" | "union" | "enum")
}

/// What a pointer, a reference or an array takes, by the address space of what it points to.
pub fn pointer(words: &[&str]) -> Option<Takes> {
    let mut levels = words.rsplit(|word| matches!(*word, "*" | "&" | "["));
    levels.next();
    let array = words.contains(&"[");
    let mut pointee = levels.take(if array { usize::MAX } else { 1 }).flatten();
    pointee.find_map(|word| address_space(word))
}

pub fn address_space(word: &str) -> Option<Takes> {
    match word {
        "global" | "constant" => Some(Takes::Buffer),
        "local" => Some(Takes::Local),
        _ => None,
    }
}

/// What an image, a pipe, a sampler or a queue takes.
pub fn opaque(words: &[&str]) -> Option<Takes> {
    let mut unqualified = words.iter().filter(|word| !is_qualifier(word));
    let mem_type = match (*unqualified.next()?, unqualified.next()) {
        ("pipe", Some(_)) => return Some(Takes::Pipe),
        (_, Some(_)) => return None,
        ("sampler_t", _) => return Some(Takes::Sampler),
        ("image1d_t", _) => CL_MEM_OBJECT_IMAGE1D,
        ("image1d_array_t", _) => CL_MEM_OBJECT_IMAGE1D_ARRAY,
        ("image1d_buffer_t", _) => CL_MEM_OBJECT_IMAGE1D_BUFFER,
        ("image2d_t" | "image2d_depth_t" | "image2d_msaa_t" | "image2d_msaa_depth_t", _) => {
            CL_MEM_OBJECT_IMAGE2D
        }
        ("image3d_t", _) => CL_MEM_OBJECT_IMAGE3D,
        (name, _) if name.starts_with("image2d_array_") && name.ends_with("_t") => {
            CL_MEM_OBJECT_IMAGE2D_ARRAY
        }
        _ => return None,
    };
    let access = words.iter().find_map(|word| match *word {
        "write_only" => Some(AccessQualifier::Write),
        "read_write" => Some(AccessQualifier::ReadWrite),
        _ => None,
    });
    let access = access.unwrap_or(AccessQualifier::Read);
    Some(Takes::Image { mem_type, access })
}

fn number(words: &[&str]) -> Option<Takes> {
    let resolved = type_name(words);
    let size = Some(built_in_size(&resolved)?);
    Some(Takes::Value { size, resolved })
}

/// The type without qualifiers, and by its OpenCL name: `uint` for `const unsigned int`.
pub fn type_name(words: &[&str]) -> String {
    let words: Vec<_> = words.iter().copied().filter(|w| !is_qualifier(w)).collect();
    match words[..] {
        ["unsigned"] => "uint".to_owned(),
        ["unsigned", name] | ["unsigned", name @ ("short" | "long"), "int"] => format!("u{name}"),
        ["signed", name] => name.to_owned(),
        _ => spell_type(&words),
    }
}
