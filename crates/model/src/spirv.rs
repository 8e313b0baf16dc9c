//! What the checks need of a SPIR-V module: its version and its specialization constants.

use clwhy_api::Version;
use rustc_hash::FxHashMap;

const MAGIC: u32 = 0x0723_0203;
const HEADER_WORDS: usize = 5;

const TYPE_BOOL: u32 = 20;
const TYPE_INT: u32 = 21;
const TYPE_FLOAT: u32 = 22;
const SPEC_CONSTANT_TRUE: u32 = 48;
const SPEC_CONSTANT: u32 = 50;
const DECORATE: u32 = 71;
const SPEC_ID: u32 = 1;

#[derive(Debug, PartialEq)]
pub struct Module {
    pub version: Version,
    /// The id of each, with its size in bytes where the module shows it directly.
    pub constants: Vec<(u32, Option<u64>)>,
}

#[derive(Debug, PartialEq)]
pub enum Flaw {
    /// It may be another language, or have the other byte order.
    Foreign,
    /// What begins at this byte is empty, or does not end within the module.
    BrokenAt(u64),
}

impl Module {
    pub fn read(bytes: &[u8]) -> Result<Self, Flaw> {
        let (words, odd_bytes) = bytes.as_chunks();
        let word = |bytes: &[u8; 4]| u32::from_ne_bytes(*bytes);
        if words.first().map(word) != Some(MAGIC) {
            return Err(Flaw::Foreign);
        }
        let (header, mut rest) = words
            .split_at_checked(HEADER_WORDS)
            .ok_or(Flaw::BrokenAt(0))?;
        let broken = |rest: &[[u8; 4]]| Flaw::BrokenAt(4 * (words.len() - rest.len()) as u64);
        let (mut sizes, mut decorated) = (FxHashMap::default(), Vec::new());
        while let Some(first) = rest.first().map(word) {
            let split = rest.split_at_checked((first >> 16) as usize);
            let (instruction, after) =
                split.filter(|(it, _)| !it.is_empty()).ok_or(broken(rest))?;
            let operand = |index: usize| instruction.get(index).map(word);
            match (first & 0xFFFF, operand(1), operand(2), operand(3)) {
                (TYPE_BOOL, Some(id), ..) => _ = sizes.insert(id, 1),
                (TYPE_INT | TYPE_FLOAT, Some(id), Some(bits), _) => {
                    _ = sizes.insert(id, u64::from(bits / 8))
                }
                (SPEC_CONSTANT_TRUE..=SPEC_CONSTANT, Some(kind), Some(id), _) => {
                    sizes.extend(sizes.get(&kind).map(|size| (id, *size)));
                }
                (DECORATE, Some(target), Some(SPEC_ID), Some(id)) => decorated.push((id, target)),
                _ => {}
            }
            rest = after;
        }
        if !odd_bytes.is_empty() {
            return Err(broken(rest));
        }
        let version = word(&header[1]);
        let constants = decorated
            .into_iter()
            .map(|(id, target)| (id, sizes.get(&target).copied()));
        Ok(Self {
            version: Version::new((version >> 16) as u8, (version >> 8) as u8),
            constants: constants.collect(),
        })
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    /// SPIR-V 1.3, with a 64-bit integer as constant 7 and a boolean as constant 9.
    pub fn sample() -> Vec<u8> {
        let instructions: [&[u32]; 6] = [
            &[DECORATE, 3, SPEC_ID, 7],
            &[DECORATE, 4, SPEC_ID, 9],
            &[TYPE_INT, 1, 64, 0],
            &[TYPE_BOOL, 2],
            &[SPEC_CONSTANT_TRUE, 2, 4],
            &[SPEC_CONSTANT, 1, 3, 0, 0],
        ];
        let mut words = vec![MAGIC, 0x0001_0300, 0, 5, 0];
        for instruction in instructions {
            words.push((instruction.len() as u32) << 16 | instruction[0]);
            words.extend(&instruction[1..]);
        }
        words.into_iter().flat_map(u32::to_ne_bytes).collect()
    }

    #[test]
    fn a_module_tells_its_version_and_the_sizes_of_its_constants() {
        let module = Module::read(&sample()).unwrap();
        assert_eq!(module.version, Version::new(1, 3));
        assert_eq!(module.constants, [(7, Some(8)), (9, Some(1))]);
    }

    #[test]
    fn a_module_that_is_cut_short_is_broken_at_its_last_instruction() {
        let whole = sample();
        for missing in 1..20 {
            let flaw = Module::read(&whole[..whole.len() - missing]).unwrap_err();
            assert_eq!(flaw, Flaw::BrokenAt(whole.len() as u64 - 20));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_damaged_module_is_read_or_is_broken_within_its_length(at in 4..108usize, byte: u8) {
            let mut bytes = sample();
            bytes[at] = byte;
            if let Err(flaw) = Module::read(&bytes) {
                prop_assert!(matches!(flaw, Flaw::BrokenAt(at) if at < bytes.len() as u64));
            }
        }
    }
}
