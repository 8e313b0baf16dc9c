//! What a program is made from, and how it is built.

use crate::language::{self, Language};
use crate::options::{Quoting, split};
use crate::withheld::Withheld;
use clwhy_api::Version;
use serde::{Deserialize, Serialize};
use std::hash::Hasher;

/// What the call that creates a program is given.
#[derive(Debug, Serialize, Deserialize)]
pub enum ProgramCode {
    /// Its strings, joined.
    Source(Vec<u8>),
    Il(Vec<u8>),
    /// One for each device.
    Binaries(Vec<Vec<u8>>),
}

/// Why a program has no [`Recipe`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum NoSource {
    Binary,
    /// The binary's source is known, but a file that it includes is not as it was.
    ChangedInclude,
    Il,
    BuiltIn,
    /// The program was made by a call that clwhy did not see.
    Unseen,
    /// These two kept a binary's source from being looked up.
    NoClang,
    NoAnswer,
}

/// A program's source with all that decides how the driver's compiler reads it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Translation {
    /// The strings of `clCreateProgramWithSource`, joined.
    pub source: Vec<u8>,
    /// The options of `clBuildProgram` or `clCompileProgram`, as the program passed them.
    pub options: Vec<u8>,
    /// The embedded headers of `clCompileProgram`: include name and text.
    pub headers: Vec<(String, Vec<u8>)>,
    /// The program's working folder at the build, which relative include paths start from.
    pub folder: Vec<u8>,
    pub target: CompileTarget,
    /// Options from the environment, which some drivers add and others ignore.
    pub outside_options: Vec<u8>,
}

impl Translation {
    pub fn names_language(&self) -> bool {
        let mut words = split(&self.options, Quoting::Lenient).into_iter();
        words.any(|it| it.bytes.starts_with(language::OPTION.as_bytes()))
    }

    /// Whether `0.5` is a float: by an option, or on a device without double.
    pub fn has_float_literals(&self) -> bool {
        let mut words = split(&self.options, Quoting::Lenient).into_iter();
        words.any(|it| it.bytes == language::FLOAT_LITERALS.as_bytes())
            || self.target.lacks_double()
    }

    /// Whether its conditionals may depend on the language that the driver chooses.
    pub fn may_test_default_language(&self) -> bool {
        let has_test = || String::from_utf8_lossy(&self.source).contains(language::VERSION_MACRO);
        !self.names_language() && (has_test() || self.may_read_files())
    }

    /// Whether the same translation can come out otherwise, because a file has changed.
    pub fn may_read_files(&self) -> bool {
        let headers = self.headers.iter().map(|(_, text)| text);
        let mut texts = [&self.source].into_iter().chain(headers);
        // Comments and names have these words too, but not after what can end a directive's `#`.
        let is_directive = |text: &[u8], at: usize| {
            let before = text[..at].iter().rfind(|it| !it.is_ascii_whitespace());
            let is_keyword =
                text[at..].starts_with(b"include") || text[at..].starts_with(b"import");
            is_keyword && matches!(before, Some(b'#' | b':' | b'=' | b'_' | b'/' | b'\\'))
        };
        texts.any(|text| (0..text.len()).any(|at| text[at] == b'i' && is_directive(text, at)))
    }
}

/// The device's part in the compiler's predefined macros.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CompileTarget {
    /// From `CL_DEVICE_VERSION`.
    pub version: Option<Version>,
    /// `CL_DEVICE_EXTENSIONS`: names, separated by spaces.
    pub extensions: String,
    pub address_bits: u32,
    pub images: bool,
    /// Set where the device stands in for another.
    #[serde(default)]
    pub withheld: Option<Withheld>,
    /// What its compiler takes when the options name no language, if it has been asked.
    #[serde(default)]
    pub default_language: Option<Language>,
}

impl CompileTarget {
    /// False if its extensions are unknown.
    pub fn lacks_double(&self) -> bool {
        !self.extensions.is_empty() && !self.extensions.contains("_fp64")
    }

    /// The source as this device's compiler is to read it.
    pub fn prepared(&self, source: &[u8]) -> Vec<u8> {
        const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();
        let Some(withheld) = &self.withheld else {
            return source.into();
        };
        let source = source.strip_prefix(BYTE_ORDER_MARK).unwrap_or(source);
        [withheld.preamble().as_bytes(), source].concat()
    }
}

/// All that a program was built from.
#[derive(Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
pub struct Recipe {
    /// One for a program that was built or compiled, and those of its inputs for a linked one.
    pub units: Vec<Translation>,
    pub link_options: Vec<u8>,
}

impl Recipe {
    pub fn may_read_files(&self) -> bool {
        self.units.iter().any(Translation::may_read_files)
    }
}

/// For a line to be quoted from it. Debug information may name any path, such as that of a pipe.
pub fn read_source(path: &str) -> Option<Vec<u8>> {
    const LARGEST: u64 = 64 << 20;
    std::fs::metadata(path)
        .ok()
        .filter(|it| it.is_file() && it.len() <= LARGEST)?;
    std::fs::read(path).ok()
}

/// The best that is known of the program of a launch.
#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub enum LaunchedCode {
    Source(Recipe),
    Il { module: Vec<u8>, options: Vec<u8> },
    Binary { binary: Vec<u8>, options: Vec<u8> },
}

/// It needs no header and no file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct StandaloneSource {
    pub text: String,
    pub options: String,
}

/// Stands for a binary, in this release and in later ones.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Digest {
    pub hash: u64,
    pub size: u64,
}

impl Digest {
    /// NVIDIA's binaries are text, which programs save with or without its closing zero.
    pub fn of(binary: &[u8]) -> Self {
        let last = binary.iter().rposition(|it| *it != 0);
        let binary = &binary[..last.map_or(0, |it| it + 1)];
        let mut hasher = fnv::FnvHasher::default();
        hasher.write(binary);
        Self {
            hash: hasher.finish(),
            size: binary.len() as u64,
        }
    }
}
