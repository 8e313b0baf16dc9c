//! Reads a program's build options. Only what is understood here ever reaches clang.

use crate::Error;
use clwhy_launch::language::{self, Language};
use clwhy_launch::options::{OptionWord, Quoting, split};
use clwhy_launch::program::Translation;
use clwhy_sys::paths;
use std::path::PathBuf;

#[derive(Default)]
pub struct Options {
    /// The one that they name, or else the driver's default if that is known.
    pub known_language: Option<Language>,
    /// Each `-D` and `-U` in order, joined with its value.
    pub macros: Vec<String>,
    pub include_folders: Vec<PathBuf>,
    /// Macros given with quotes or backslashes, which drivers read in different ways, and those
    /// that only some drivers set.
    pub uncertain: Vec<String>,
    /// Whether an option was dropped that might change what the source declares.
    pub dropped: bool,
    /// All but `-D`, `-U` and `-I`: what the source still needs once it is preprocessed.
    pub remaining: Vec<String>,
}

impl Options {
    pub fn parse(text: &[u8]) -> Result<Self, Error> {
        let mut options = Self::default();
        let words = split(text, Quoting::Lenient).into_iter();
        let mut words = words.filter(|word| !word.bytes.is_empty());
        while let Some(mut word) = words.next() {
            if matches!(&word.bytes[..], b"-D" | b"-U" | b"-I") {
                let value = words.next().unwrap_or_default();
                word.bytes.extend(value.bytes);
                word.quoted |= value.quoted;
            }
            options.add(&word)?;
        }
        Ok(options)
    }

    /// The program's own.
    pub fn own(translation: &Translation) -> Result<Self, Error> {
        let mut options = Self::parse(&translation.options)?;
        options.known_language = (options.known_language).or(translation.target.default_language);
        Ok(options)
    }

    /// With the options from the environment, which the driver may or may not obey.
    pub fn of(translation: &Translation) -> Result<Self, Error> {
        let mut options = Self::own(translation)?;
        let more = Self::parse(&translation.outside_options)?;
        let sets_language = more.known_language.is_some();
        options.dropped |= more.dropped || sets_language || !more.include_folders.is_empty();
        options.uncertain.extend(more.macro_names());
        options.macros.extend(more.macros);
        options.include_folders.extend(more.include_folders);
        Ok(options)
    }

    pub fn language(&self) -> Language {
        self.known_language.unwrap_or_default()
    }

    pub fn macro_names(&self) -> impl Iterator<Item = String> {
        self.macros.iter().map(|option| macro_name(option))
    }

    fn add(&mut self, word: &OptionWord) -> Result<(), Error> {
        let text = String::from_utf8_lossy(&word.bytes);
        if !matches!(word.bytes[..], [b'-', b'D' | b'U' | b'I', ..]) {
            self.remaining.push(match text.contains(' ') {
                true => format!("\"{text}\""),
                false => text.to_string(),
            });
        }
        if let [b'-', b'I', folder @ ..] = &word.bytes[..] {
            self.include_folders.push(paths::from_bytes(folder));
        } else if let [b'-', b'D' | b'U', _, ..] = word.bytes[..] {
            if word.quoted {
                self.uncertain.push(macro_name(&text));
            }
            self.macros.push(text.into_owned());
        } else if let Some(name) = text.strip_prefix(language::OPTION) {
            let known = Language::named(name).ok_or_else(|| Error::Language(name.to_owned()));
            self.known_language = Some(known?);
        } else if text == "-cl-fast-relaxed-math" {
            self.macros.push("-D__FAST_RELAXED_MATH__=1".to_owned());
        } else {
            self.dropped |= !only_tunes_code(&text);
        }
        Ok(())
    }
}

pub fn macro_name(option: &str) -> String {
    let mut parts = option[2..].split(['=', '(']);
    parts.next().unwrap_or_default().to_owned()
}

fn only_tunes_code(option: &str) -> bool {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| option.starts_with(prefix));
    let tunes = starts(&["-cl-", "-nv-", "-O", "-fno-bin-"]);
    let informs = starts(&["-W", "-w", "-g", "-save-temps"]);
    (tunes || informs) && !starts(&["-Wp,", "-cl-ext", "-working-directory"])
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    #[test]
    fn values_may_be_joined_apart_or_quoted() {
        let text = br#"-D A=1 -DB -U C -I "my kernels" -I/o'brien -I'a b' -DT="unsigned int" -w"#;
        let options = Options::parse(text).unwrap();
        assert_eq!(options.macros, ["-DA=1", "-DB", "-UC", "-DT=unsigned int"]);
        let folders = ["my kernels", "/o'brien", "a b"].map(PathBuf::from);
        assert_eq!(options.include_folders, folders);
        assert_eq!(options.uncertain, ["T"]);
        assert!(!options.dropped);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_macro_is_always_one_whole_argument(text in "(-D|-U|-I|-o|[a=é \"'\\\\\0]){0,20}") {
            for option in Options::parse(text.as_bytes()).unwrap().macros {
                prop_assert!(option.starts_with("-D") || option.starts_with("-U"));
                prop_assert!(option.len() > 2 && !option.contains('\0'));
            }
        }
    }
}
