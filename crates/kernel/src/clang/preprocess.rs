//! Has clang preprocess a program with the macros and include folders that its driver would use.

use crate::clang::dialect;
use crate::clang::headers::Headers;
use crate::syntax::lexer::is_word;
use crate::syntax::markers::{File, MAIN_FILE};
use crate::syntax::options::Options;
use crate::syntax::renumbering;
use crate::{Error, FrontEnd};
use clwhy_launch::language::{Language, in_macros};
use clwhy_launch::program::{CompileTarget, Translation};
use clwhy_sys::paths;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The most bytes of a source, of its embedded headers together, or of an included file.
const SOURCE_LIMIT: usize = 64 << 20;

pub struct Preprocessed {
    /// The program's source without its `#line`s, so that the line markers lead back to it.
    pub source: String,
    /// What it made of that, with line markers and each `#define` and `#undef` that it obeyed.
    pub text: String,
    pub diagnostics: String,
    /// Where the relative paths in line markers start.
    pub folder: PathBuf,
    /// False after an error, or if part of the input could not be passed on.
    pub faithful: bool,
    headers: Option<Headers>,
}

impl Preprocessed {
    /// The text of each file of the program's, and whether all could be read.
    pub fn read_files(&self, files: &[File]) -> (Vec<Option<String>>, bool) {
        let mut all_read = true;
        let included = files[MAIN_FILE + 1..].iter().map(|file| {
            if file.built_in {
                return None;
            }
            let path = self.folder.join(&file.path);
            let fits =
                fs::metadata(&path).is_ok_and(|m| m.is_file() && m.len() <= SOURCE_LIMIT as u64);
            let bytes = fits.then(|| fs::read(path).ok()).flatten();
            all_read &= bytes.is_some();
            Some(String::from_utf8_lossy(&bytes?).into_owned())
        });
        let main = [Some(self.source.clone())];
        (main.into_iter().chain(included).collect(), all_read)
    }

    /// An embedded header's include name, or else the whole path of a file in a line marker.
    pub fn name_of(&self, path: &Path) -> String {
        let path: PathBuf = self.folder.join(path).components().collect();
        let embedded = (self.headers.as_ref()).and_then(|it| path.strip_prefix(&it.root).ok());
        embedded.unwrap_or(&path).display().to_string()
    }
}

/// A command that reads the program with the macros and include folders of its driver.
pub struct Invocation {
    pub command: Command,
    folder: PathBuf,
    headers: Option<Headers>,
    language: Language,
    prelude: String,
}

impl Invocation {
    pub fn new(
        front_end: &FrontEnd,
        translation: &Translation,
        options: &Options,
    ) -> Result<Self, Error> {
        let embedded = translation.headers.iter().map(|(_, text)| text.len());
        if translation.source.len().max(embedded.sum()) > SOURCE_LIMIT {
            return Err(Error::TooLarge("the source", SOURCE_LIMIT));
        }
        let headers =
            (!translation.headers.is_empty()).then(|| Headers::write(&translation.headers));
        let headers = headers.transpose().map_err(Error::Headers)?;
        let home = Path::new("/").join(paths::from_bytes(&translation.folder));
        // Clang looks for a quoted include in its working folder first.
        let folder = match &headers {
            Some(headers) => &headers.root,
            None if home.is_dir() => &home,
            None => Path::new("/"),
        };

        let mut command = front_end.command_for_bodies(translation, options.language());
        command.current_dir(folder);
        command.args(device_macros(&translation.target));
        command.args(dialect::macros(&translation.target, options.language()));
        command.args(&options.macros);
        let first = headers.iter().map(|headers| headers.root.clone());
        let named = options.include_folders.iter().map(|named| home.join(named));
        for include in first.chain(named).chain([home.clone()]) {
            command.arg("-I").arg(include);
        }
        Ok(Self {
            command,
            folder: folder.to_owned(),
            headers,
            language: options.language(),
            prelude: dialect::prelude(&translation.target, options.language()),
        })
    }

    /// Readies the command to compile this source, not only to preprocess it. Gives its input.
    pub fn compile(&mut self, source: &str) -> String {
        self.command.args(dialect::features(self.language));
        self.prelude.clone() + source.trim_start_matches('\u{feff}')
    }
}

/// `more` goes last on clang's command line.
pub fn preprocess(
    front_end: &FrontEnd,
    translation: &Translation,
    options: &Options,
    more: &[String],
) -> Result<Preprocessed, Error> {
    let mut invocation = Invocation::new(front_end, translation, options)?;
    invocation.command.args(["-E", "-dD"]).args(more);
    let source = String::from_utf8_lossy(&translation.source);
    let output = front_end.run(invocation.command, &renumbering::marked(&source))?;
    let complete = invocation.headers.as_ref().is_none_or(|it| it.complete);
    Ok(Preprocessed {
        source: renumbering::without_directives(&source),
        text: renumbering::restored(output.text),
        diagnostics: output.diagnostics,
        folder: invocation.folder,
        faithful: output.succeeded && complete && !options.dropped,
        headers: invocation.headers,
    })
}

/// Replaces what clang defines for SPIR, which claims every extension, with the device's macros.
pub fn device_macros(target: &CompileTarget) -> Vec<String> {
    let mut arguments = vec!["-Xclang".to_owned(), "-cl-ext=-all".to_owned()];
    let spir = ["", "__", "32", "32__", "64", "64__"];
    arguments.extend(spir.map(|ending| format!("-U__SPIR{ending}")));
    let mut defined = Vec::new();
    for extension in target.extensions.split_whitespace().filter(|e| is_word(e)) {
        defined.push(extension);
        if extension == "cl_khr_fp64" {
            defined.push("__opencl_c_fp64");
        }
    }
    if target.images {
        defined.extend(["__IMAGE_SUPPORT__", "__opencl_c_images"]);
    } else {
        arguments.push("-U__IMAGE_SUPPORT__".to_owned());
    }
    arguments.extend(defined.iter().map(|name| format!("-D{name}=1")));
    let version = target.version.map_or(120, in_macros);
    arguments.push(format!("-D__OPENCL_VERSION__={version}"));
    arguments
}
