//! Build options as the program wrote them, for findings to quote.

use crate::Excerpt;
use clwhy_launch::options::{Quoting, split};
use serde::{Deserialize, Serialize};
use std::ops::Range;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct OptionText {
    pub text: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Word<'a> {
    pub text: &'a str,
    pub range: Range<usize>,
}

impl OptionText {
    pub fn parse(bytes: &[u8]) -> Self {
        let text = String::from_utf8_lossy(bytes).replace(['\n', '\r', '\t'], " ");
        Self { text }
    }

    pub fn words(&self) -> Vec<Word<'_>> {
        let words = split(self.text.as_bytes(), Quoting::Strict).into_iter();
        words.map(|word| self.word(word.range)).collect()
    }

    pub fn word(&self, range: Range<usize>) -> Word<'_> {
        Word {
            text: &self.text[range.clone()],
            range,
        }
    }

    /// What follows each `flag`, whether or not a space comes between: `-I inc` or `-Iinc`.
    pub fn values(&self, flag: &str) -> Vec<Word<'_>> {
        let words = self.words();
        let value = |(index, word): (usize, &Word)| match word.text.strip_prefix(flag)? {
            "" => words.get(index + 1).cloned(),
            _ => Some(self.word(word.range.start + flag.len()..word.range.end)),
        };
        words.iter().enumerate().filter_map(value).collect()
    }

    pub fn excerpt(&self, marked: Range<usize>, remark: impl Into<String>) -> Excerpt {
        Excerpt {
            origin: "build options".into(),
            line: 1,
            text: self.text.clone(),
            marked,
            remark: remark.into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    #[test]
    fn a_value_is_found_with_or_without_a_space_and_quotes_keep_it_whole() {
        let options = OptionText::parse(b"-Iinc -w  -I \"my dir\" -I");
        let values: Vec<_> = options.values("-I").iter().map(|it| it.text).collect();
        assert_eq!(values, ["inc", "\"my dir\""]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), ..Default::default() })]

        #[test]
        fn words_hold_everything_but_spaces(text in "[-DI a\"=é\n]{0,30}") {
            let options = OptionText::parse(text.as_bytes());
            let joined: String = options.words().iter().map(|it| it.text).collect();
            prop_assert_eq!(joined.replace(' ', ""), options.text.replace(' ', ""));
            for value in options.values("-D") {
                prop_assert_eq!(value.text, &options.text[value.range]);
            }
        }
    }
}
