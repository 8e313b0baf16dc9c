//! A set of named constants, and how to spell a value with them.

#[derive(Debug, PartialEq, Eq)]
pub struct Family(pub &'static [(u64, &'static str)]);

impl Family {
    pub fn name(&self, value: u64) -> Option<&'static str> {
        let member = self.0.iter().find(|(member, _)| *member == value);
        member.map(|(_, name)| *name)
    }

    /// The value's name, or its number in hexadecimal.
    pub fn spell(&self, value: u64) -> String {
        self.name(value)
            .map_or_else(|| format!("{value:#x}"), str::to_owned)
    }

    /// The names of the single bits that are set in `flags`.
    pub fn flag_names(&self, flags: u64) -> impl Iterator<Item = &'static str> {
        let is_set = move |bit: u64| bit.is_power_of_two() && flags & bit != 0;
        self.0
            .iter()
            .filter_map(move |&(bit, name)| is_set(bit).then_some(name))
    }

    /// The bits of `flags` that have no name here.
    pub fn unknown_bits(&self, flags: u64) -> u64 {
        let bits = self.0.iter().filter(|(bit, _)| bit.is_power_of_two());
        bits.fold(flags, |left, (bit, _)| left & !bit)
    }

    /// Flags as C would write them: `CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR`.
    pub fn spell_flags(&self, flags: u64) -> String {
        if let Some(name) = self.name(flags) {
            return name.to_owned();
        }
        let mut parts: Vec<String> = self.flag_names(flags).map(str::to_owned).collect();
        match self.unknown_bits(flags) {
            0 if parts.is_empty() => parts.push("0".into()),
            0 => {}
            unknown => parts.push(format!("{unknown:#x}")),
        }
        parts.join(" | ")
    }
}

macro_rules! family {
    ($(#[$doc:meta])* $family:ident: $type:ty { $($name:ident = $value:expr,)* }) => {
        $(#[allow(non_upper_case_globals)] pub const $name: $type = $value;)*
        $(#[$doc])*
        pub static $family: Family = Family(&[$(($name as u64, stringify!($name))),*]);
    };
}
pub(crate) use family;

#[cfg(test)]
mod tests {
    use crate::constants::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    #[test]
    fn flags_are_spelt_as_in_c() {
        let flags = CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR | 1 << 40;
        let spelt = "CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR | 0x10000000000";
        assert_eq!(MEM_FLAGS.spell_flags(flags), spelt);
        assert_eq!(MEM_FLAGS.spell_flags(0), "0");
        assert_eq!(DEVICE_TYPES.spell_flags(0xFFFF_FFFF), "CL_DEVICE_TYPE_ALL");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn spelling_flags_loses_no_bit(flags: u64) {
            let value_of = |part: &str| match MEM_FLAGS.0.iter().find(|(_, name)| *name == part) {
                Some((bit, _)) => *bit,
                None => u64::from_str_radix(part.trim_start_matches("0x"), 16).unwrap(),
            };
            let read_back: u64 = MEM_FLAGS.spell_flags(flags).split(" | ").map(value_of).sum();
            prop_assert_eq!(read_back, flags);
        }
    }
}
