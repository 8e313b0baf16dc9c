//! The words of calls and commands, with all that repeats stored once.
//!
//! A loop makes the same call with a new event or address each time. So a text is split into a
//! shape, which many share, and the numbers that keep changing, which are its own.

use super::table::Table;
use rustc_hash::FxHashMap;

/// Stands for a number in a shape. It is a control character, and so in no plain text.
const HOLE: &str = "\u{1}";
/// So many values of each number stay in the shape, where a search finds them even in a block.
const KEPT_VALUES: usize = 16;
/// In bytes. Beyond it no value stays in a shape, and beyond twice as much there is no new shape.
const MOST_BYTES: usize = 8 << 20;

#[derive(Default)]
pub struct Details {
    pub shapes: Table<String>,
    /// By the text with a hole for every number: the first values of each.
    values: FxHashMap<String, Vec<Vec<Box<str>>>>,
    bytes: usize,
    /// How many texts there was no room for.
    pub dropped: u64,
}

impl Details {
    /// The index of its shape, and what fills the holes, parted by spaces.
    pub fn split(&mut self, text: &str) -> (u32, Box<str>) {
        if let Some(shape) = self.shapes.find(text) {
            return (shape, Box::default());
        }
        let (words, numbers) = words_and_numbers(text);
        let bare = words.join(HOLE);
        let (shape, own) = match self.bytes < MOST_BYTES {
            true => self.keep_first_values(bare, &words, &numbers),
            false => (bare, numbers),
        };
        if self.shapes.find(&shape).is_none() {
            if self.bytes >= 2 * MOST_BYTES {
                self.dropped += 1;
                return (self.shapes.index(""), Box::default());
            }
            self.bytes += shape.len();
        }
        (self.shapes.index(&shape), own.join(" ").into())
    }

    fn keep_first_values<'a>(
        &mut self,
        bare: String,
        words: &[&str],
        numbers: &[&'a str],
    ) -> (String, Vec<&'a str>) {
        let values = self.values.entry(bare).or_default();
        values.resize(numbers.len(), Vec::new());
        let (mut shape, mut own) = (String::from(words[0]), Vec::new());
        for ((&number, kept), after) in numbers.iter().zip(values).zip(&words[1..]) {
            if kept.iter().any(|it| **it == *number) {
                shape += number;
            } else if kept.len() < KEPT_VALUES {
                kept.push(number.into());
                shape += number;
            } else {
                own.push(number);
                shape += HOLE;
            }
            shape += after;
        }
        (shape, own)
    }
}

/// The numbers, and the words before, between and after them.
fn words_and_numbers(text: &str) -> (Vec<&str>, Vec<&str>) {
    let is_in_name = |it: u8| it.is_ascii_alphanumeric() || it == b'_';
    let (bytes, mut words, mut numbers) = (text.as_bytes(), Vec::new(), Vec::new());
    let (mut taken, mut at) = (0, 0);
    while at < bytes.len() {
        let start = at;
        let is_number = bytes[at].is_ascii_digit() || at > 0 && bytes[at - 1] == b':';
        while at < bytes.len() && (is_in_name(bytes[at]) || is_number && bytes[at] == b'.') {
            at += 1;
        }
        if at == start {
            at += 1;
        } else if is_number {
            words.push(&text[taken..start]);
            numbers.push(&text[start..at]);
            taken = at;
        }
    }
    words.push(&text[taken..]);
    (words, numbers)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    #[test]
    fn a_loop_shares_its_shapes_and_keeps_the_values_that_recur() {
        let mut details = Details::default();
        let text = |it: u32| format!("k_2(buffer#{}, 1.5) = event#{it}", it % 2);
        let (shape, own) = (0..5000).map(|it| details.split(&text(it))).last().unwrap();
        let shapes = details.shapes.in_order();
        assert_eq!(shapes.len(), KEPT_VALUES + 2);
        assert_eq!(shapes[shape as usize], "k_2(buffer#1, 1.5) = event#\u{1}");
        assert_eq!(&*own, "4999");
    }

    #[test]
    fn without_room_a_known_shape_still_serves_and_a_new_one_is_counted() {
        let mut details = Details {
            bytes: MOST_BYTES,
            ..Details::default()
        };
        let known = details.split("size=1").0;
        details.bytes = 2 * MOST_BYTES;
        assert_eq!(details.split("size=2"), (known, "2".into()));
        assert_eq!(details.dropped, 0);
        details.split("offset=2");
        assert_eq!(details.dropped, 1);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(9), ..Default::default() })]

        #[test]
        fn a_shape_and_its_numbers_give_the_text_back(
            texts in proptest::collection::vec("(a|é:|_ ){1,2}[0-9][0-9.x]{0,2}", 0..200),
            is_full: bool,
        ) {
            let bytes = if is_full { MOST_BYTES } else { 0 };
            let mut details = Details { bytes, ..Details::default() };
            for text in texts {
                let (shape, own) = details.split(&text);
                let shape = details.shapes.in_order()[shape as usize].clone();
                let filled = own.split(' ').fold(shape, |it, number| it.replacen(HOLE, number, 1));
                prop_assert_eq!(filled, text);
            }
        }
    }
}
