//! Whether the data that the host puts in a buffer looks like numbers of 8 bytes.

use crate::host::ProgramMemory;
use clwhy_api::Address;
use serde::{Deserialize, Serialize};
use std::hash::Hash;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

const SAMPLES: u64 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Wide {
    Doubles = 1,
    Longs,
}

/// What a buffer was filled with, until the next command that may change it.
#[derive(Default)]
pub struct Width(AtomicU8);

impl Width {
    pub fn note(&self, memory: &dyn ProgramMemory, data: Address, size: u64) {
        let words = Some(size / 8).filter(|it| *it >= SAMPLES && size.is_multiple_of(8));
        // From the middle of each eighth, since arrays often begin with zeros.
        let sample = |words: u64| {
            let index = move |part| words / SAMPLES * part + words / SAMPLES / 2;
            (0..SAMPLES).map(move |part| memory.element(data, index(part)))
        };
        let wide = words.and_then(|it| judge(sample(it).map_while(|word| word)));
        self.0.store(wide.map_or(0, |it| it as u8), Relaxed);
    }

    #[inline]
    pub fn take(&self) -> Option<Wide> {
        let noted = self.0.load(Relaxed);
        let wide = [Wide::Doubles, Wide::Longs]
            .into_iter()
            .find(|it| *it as u8 == noted)?;
        self.0.store(0, Relaxed);
        Some(wide)
    }
}

fn judge(words: impl Iterator<Item = u64>) -> Option<Wide> {
    let is_usual = |number: f64| (1e-12..1e15).contains(&number.abs());
    let (mut count, mut doubles, mut longs, mut float_pairs) = (0, 0, 0, 0);
    for word in words.filter(|it| *it != 0) {
        count += 1;
        doubles += u64::from(is_usual(f64::from_bits(word)));
        longs += u64::from(i32::try_from(word.cast_signed()).is_ok());
        // The upper half of a usual double is a usual float too, so only the lower one tells.
        float_pairs += u64::from(is_usual(f32::from_bits(word as u32).into()));
        if doubles != count && longs != count {
            return None;
        }
    }
    match count >= SAMPLES / 2 {
        true if longs == count => Some(Wide::Longs),
        true if float_pairs * 4 <= count * 3 => Some(Wide::Doubles),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn pair([low, high]: [u32; 2]) -> u64 {
        u64::from(high) << 32 | u64::from(low)
    }

    #[test]
    fn whole_numbers_and_fractions_of_eight_bytes_are_known() {
        let doubles = |number: fn(f64) -> f64| judge((1..=8).map(|it| number(it.into()).to_bits()));
        assert_eq!(doubles(|it| it * 100.0), Some(Wide::Doubles));
        assert_eq!(doubles(f64::sin), Some(Wide::Doubles));
        assert_eq!(doubles(|_| 0.0), None);
        assert_eq!(judge((-4..4).map(i64::cast_unsigned)), Some(Wide::Longs));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn floats_and_ints_are_not_taken_for_them(
            floats in prop::array::uniform8(prop::array::uniform2(0.001f32..1e6)),
            ints in prop::array::uniform8(prop::array::uniform2(1u32..1 << 24)),
        ) {
            prop_assert_eq!(judge(floats.into_iter().map(|it| pair(it.map(f32::to_bits)))), None);
            prop_assert_eq!(judge(ints.into_iter().map(pair)), None);
        }
    }
}
