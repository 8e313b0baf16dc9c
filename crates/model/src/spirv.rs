//! What the checks need of a SPIR-V module: its version and its specialization constants.

use clwhy_api::Version;
pub use clwhy_launch::il::Flaw;
use clwhy_launch::il::Words;
use rustc_hash::FxHashMap;

const TYPE_BOOL: u32 = 20;
const TYPE_INT: u32 = 21;
const TYPE_FLOAT: u32 = 22;
const SPEC_CONSTANT_TRUE: u32 = 48;
const SPEC_CONSTANT_FALSE: u32 = 49;
const SPEC_CONSTANT: u32 = 50;
const DECORATE: u32 = 71;
const SPEC_ID: u32 = 1;

#[derive(Debug, PartialEq)]
pub struct Module {
    pub version: Version,
    /// The id of each, with its size in bytes where the module shows it directly.
    pub constants: Vec<(u32, Option<u64>)>,
}

/// Each specialization constant's own id, with the id that the module has for it.
fn specializable(words: &Words) -> impl Iterator<Item = (u32, u32)> {
    words
        .instructions()
        .filter_map(|it| match (it.opcode, it.operands) {
            (DECORATE, &[target, SPEC_ID, id]) => Some((id, target)),
            _ => None,
        })
}

impl Module {
    pub fn read(bytes: &[u8]) -> Result<Self, Flaw> {
        let (words, mut sizes) = (Words::read(bytes)?, FxHashMap::default());
        for it in words.instructions() {
            match (it.opcode, it.operands) {
                (TYPE_BOOL, &[id]) => _ = sizes.insert(id, 1),
                (TYPE_INT | TYPE_FLOAT, &[id, bits, ..]) => {
                    _ = sizes.insert(id, u64::from(bits / 8))
                }
                (SPEC_CONSTANT_TRUE..=SPEC_CONSTANT, &[kind, id, ..]) => {
                    sizes.extend(sizes.get(&kind).map(|size| (id, *size)));
                }
                _ => {}
            }
        }
        let constants = specializable(&words).map(|(id, target)| (id, sizes.get(&target).copied()));
        Ok(Self {
            version: words.version(),
            constants: constants.collect(),
        })
    }
}

/// The module with this as a specialization constant's default value, which then needs no setting.
pub fn specialized(module: &[u8], constant: u32, value: &[u8]) -> Vec<u8> {
    let (mut bytes, Ok(words)) = (module.to_vec(), Words::read(module)) else {
        return module.into();
    };
    let targets = Vec::from_iter(
        specializable(&words)
            .filter(|it| it.0 == constant)
            .map(|it| it.1),
    );
    let is_target = |operands: &[u32]| operands.get(1).is_some_and(|it| targets.contains(it));
    for it in words.instructions().filter(|it| is_target(it.operands)) {
        let own = &mut bytes[it.start..it.start + 4 + 4 * it.operands.len()];
        match it.opcode {
            SPEC_CONSTANT_TRUE | SPEC_CONSTANT_FALSE => {
                own[0] = (SPEC_CONSTANT_FALSE - u32::from(value.iter().any(|it| *it != 0))) as u8
            }
            SPEC_CONSTANT => {
                let padded = value.iter().chain(std::iter::repeat(&0));
                own[12..]
                    .iter_mut()
                    .zip(padded)
                    .for_each(|(old, new)| *old = *new);
            }
            _ => {}
        }
    }
    bytes
}

#[cfg(test)]
pub mod tests {
    use super::*;
    use clwhy_launch::il::MAGIC;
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
    fn a_value_that_is_set_becomes_the_default_of_its_constant_alone() {
        let set = specialized(
            &specialized(&sample(), 7, &(5u64 << 32 | 6).to_le_bytes()),
            9,
            &[0],
        );
        let words = Words::read(&set).unwrap();
        let last: Vec<_> = words
            .instructions()
            .skip(4)
            .map(|it| (it.opcode, it.operands))
            .collect();
        assert_eq!(
            last,
            [
                (SPEC_CONSTANT_FALSE, &[2, 4][..]),
                (SPEC_CONSTANT, &[1, 3, 6, 5])
            ]
        );
        assert_eq!(specialized(&sample(), 8, &[1]), sample());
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
