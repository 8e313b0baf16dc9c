//! What one thread did, as bytes. Traces store them, so nothing here may change its meaning.
//!
//! A record is a tag, the ticks since the thread's last record, and a row of words. Programs repeat
//! themselves, so a row is written as its differences from the last row of its kind: a call that is
//! like the last one from its site takes three or four bytes, and so does its return.

use clwhy_launch::signature::Signature;
use serde::{Deserialize, Serialize};

/// The innermost open call has returned. Its row is an [`outcome`], the result, and items.
pub const RETURN: u64 = 0;
/// An exception has left the innermost open call. The row is empty.
pub const UNWIND: u64 = 1;
/// The row holds a [`Fact`].
pub const FACT: u64 = 2;
/// The innermost open call has enqueued a command. The row is its event and its queue.
/// With an empty row it says that the command goes to the driver only now, after work of clwhy's.
pub const COMMAND: u64 = 3;
/// A command has ended: its event, its status, and by the device's clock when it was queued, how
/// long it waited and how long it ran. A command without times has only the first two.
pub const TIMES: u64 = 4;
/// A finding has been found for the first time. The row is its mark, and the ticks at which its call
/// began or 0 for this stream's next call. A stream of no thread may hold these.
pub const FOUND: u64 = 5;
/// clwhy's own work in this thread has just ended. The row is how many nanoseconds it took.
pub const OWN: u64 = 6;
/// Host memory that the innermost open call has sent, or has seen arrive: its address and a hash.
pub const CONTENTS: u64 = 7;
/// A call begins, and this plus the number of its site is the tag. The row is arguments and items.
pub const CALL: u64 = 8;

pub const MOST_SITES: usize = 4096;
pub const LONGEST_ROW: usize = 4096;

/// What the arguments of calls do not show. One on an object precedes the return of its creation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Fact {
    /// A new thread writes from here on.
    Thread {
        name: String,
    },
    /// A function at a place. It replaces any earlier site of its number, and that site's rows.
    Site {
        number: u32,
        call: String,
        arguments: u8,
        stack: u32,
    },
    Queue {
        device: u64,
        device_name: String,
        in_order: bool,
    },
    Image {
        bytes: u64,
        pixel_size: u64,
    },
    Kernel {
        handle: u64,
        name: String,
        parameters: Vec<Parameter>,
    },
    /// Of a new queue.
    Device {
        is_cpu: bool,
        compute_units: u64,
    },
    /// Of a build: a digest of the files that its source includes.
    Includes(u64),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    /// The type behind any typedefs, if it is passed by value: `float4`.
    pub value_type: Option<String>,
}

impl Parameter {
    pub fn all_of(signature: Signature) -> Vec<Self> {
        let parameters = signature.parameters.into_iter();
        let parameters = parameters.map(|it| Self {
            name: it.name,
            value_type: match it.takes {
                clwhy_launch::signature::Takes::Value { resolved, .. } => Some(resolved),
                _ => None,
            },
        });
        parameters.collect()
    }
}

impl Fact {
    /// None if it is too long for a row.
    pub fn to_row(&self) -> Option<Vec<u64>> {
        let mut row = Vec::new();
        push_bytes(&mut row, &postcard::to_stdvec(self).ok()?);
        (row.len() <= LONGEST_ROW).then_some(row)
    }

    pub fn from_row(row: &[u64]) -> Option<Self> {
        let bytes: Vec<u8> = row.iter().flat_map(|word| word.to_le_bytes()).collect();
        postcard::from_bytes(&bytes).ok()
    }
}

/// The last word is filled with zeros.
#[inline]
pub fn push_bytes(row: &mut Vec<u64>, bytes: &[u8]) {
    let (words, rest) = bytes.as_chunks();
    row.extend(words.iter().copied().map(u64::from_le_bytes));
    if !rest.is_empty() {
        let append = |word: u64, byte: &u8| word << 8 | u64::from(*byte);
        row.push(rest.iter().rfold(0, append));
    }
}

/// The first word of a return: 0 where the call gives no status.
#[inline(always)]
pub fn outcome(status: Option<i32>) -> u64 {
    status.map_or(0, |status| u64::from(status as u32) << 1 | 1)
}

#[inline]
pub fn status_of(outcome: u64) -> Option<i32> {
    (outcome & 1 != 0).then_some((outcome >> 1) as i32)
}

/// What one pointer among the arguments led to. In a row it is a header and then its bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Item<'a> {
    pub words: &'a [u64],
    pub length: usize,
    /// There was more, which was too long or could not be read.
    pub is_partial: bool,
}

impl<'a> Item<'a> {
    #[inline(always)]
    pub fn header(position: usize, length: usize, is_partial: bool) -> u64 {
        (length as u64) << 6 | u64::from(is_partial) << 5 | position as u64
    }

    /// The item of the argument at this position.
    pub fn find(mut items: &'a [u64], position: usize) -> Option<Self> {
        loop {
            let (header, rest) = items.split_first()?;
            let length = (header >> 6) as usize;
            let (words, rest) = rest.split_at_checked(length.div_ceil(8))?;
            if header & 31 == position as u64 {
                let is_partial = header & 32 != 0;
                return Some(Self {
                    words,
                    length,
                    is_partial,
                });
            }
            items = rest;
        }
    }

    pub fn bytes(self) -> Vec<u8> {
        let bytes = self.words.iter().flat_map(|word| word.to_le_bytes());
        bytes.take(self.length).collect()
    }
}

/// Seven bits to a byte, lowest first.
#[inline(always)]
pub fn write_number(mut number: u64, put: &mut impl FnMut(u8)) {
    while number >= 0x80 {
        put(number as u8 | 0x80);
        number >>= 7;
    }
    put(number as u8);
}

#[inline]
pub fn read_number(bytes: &mut &[u8]) -> Result<u64, Malformed> {
    let mut number = 0;
    for shift in (0..64).step_by(7) {
        let byte = *bytes.split_off_first().ok_or(Malformed)?;
        number |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Ok(number);
        }
    }
    Err(Malformed)
}

/// Writes 0 for a row that equals `last`. Any other is its length plus one; then for each word that
/// is new or differs, the distance from the one before and the bits that differ; then 0.
#[inline(always)]
pub fn write_row(last: &mut Vec<u64>, row: &[u64], put: &mut impl FnMut(u8)) {
    let known = last.len();
    // Word by word, as the row was just written: wider loads would wait for those stores.
    if known == row.len() && last.iter().zip(row).all(|(a, b)| a == b) {
        return put(0);
    }
    write_number(row.len() as u64 + 1, put);
    last.resize(row.len(), 0);
    let mut after = 0;
    for (index, (old, new)) in last.iter_mut().zip(row).enumerate() {
        if old != new || index >= known {
            write_number((index + 1 - after) as u64, put);
            write_number(*old ^ new, put);
            (*old, after) = (*new, index + 1);
        }
    }
    put(0);
}

/// The bytes end too soon, or make no sense.
#[derive(Debug, PartialEq)]
pub struct Malformed;

/// Turns `last` into the next row.
#[inline]
pub fn read_row(last: &mut Vec<u64>, bytes: &mut &[u8]) -> Result<(), Malformed> {
    let length = match read_number(bytes)?.checked_sub(1) {
        None => return Ok(()),
        Some(length) if length > LONGEST_ROW as u64 => return Err(Malformed),
        Some(length) => length as usize,
    };
    last.truncate(length);
    let mut after = 0usize;
    while let Some(gap) = read_number(bytes)?.checked_sub(1) {
        let index = after.saturating_add(gap as usize);
        if index == last.len() && index < length {
            last.push(0);
        }
        *last.get_mut(index).ok_or(Malformed)? ^= read_number(bytes)?;
        after = index + 1;
    }
    match last.len() == length {
        true => Ok(()),
        false => Err(Malformed),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn rows() -> impl Strategy<Value = Vec<Vec<u64>>> {
        let word = prop_oneof![0..3u64, any::<u64>()];
        proptest::collection::vec(proptest::collection::vec(word, 0..6), 0..12)
    }

    #[test]
    fn the_longest_row_fits_in_a_piece_and_its_repeat_in_a_byte() {
        let mut last = Vec::new();
        let [first, repeat] = [[u64::MAX; LONGEST_ROW]; 2].map(|row| {
            let mut length = 0;
            write_row(&mut last, &row, &mut |_| length += 1);
            length
        });
        assert!(first + 20 <= crate::ring::LARGEST_PIECE);
        assert_eq!(repeat, 1);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), ..Default::default() })]

        #[test]
        fn rows_read_back_as_they_were_written(rows in rows()) {
            let (mut last, mut bytes) = (Vec::new(), Vec::new());
            rows.iter().for_each(|row| write_row(&mut last, row, &mut |it| bytes.push(it)));
            let (mut last, mut bytes) = (Vec::new(), &bytes[..]);
            for row in &rows {
                prop_assert_eq!(read_row(&mut last, &mut bytes), Ok(()));
                prop_assert_eq!(&last, row);
            }
            prop_assert!(bytes.is_empty());
        }

        #[test]
        fn no_bytes_make_a_row_longer_than_they_are(bytes: Vec<u8>) {
            let mut last = Vec::new();
            let _ = read_row(&mut last, &mut &bytes[..]);
            prop_assert!(last.len() <= bytes.len());
        }

        #[test]
        fn an_item_is_found_behind_another(first: Vec<u8>, second: Vec<u8>, status: Option<i32>) {
            let mut row = vec![Item::header(2, first.len(), false)];
            push_bytes(&mut row, &first);
            row.push(Item::header(15, second.len(), true));
            push_bytes(&mut row, &second);
            let item = Item::find(&row, 15).unwrap();
            prop_assert_eq!((item.bytes(), item.is_partial), (second, true));
            prop_assert_eq!(Item::find(&row, 3), None);
            prop_assert_eq!(status_of(outcome(status)), status);
        }
    }
}
