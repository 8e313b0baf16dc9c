use crate::rules::prelude::*;
use clwhy_api::Family;
use clwhy_api::additions::{ADDED_EXEC_INFO, ADDED_MEM_FLAGS, ADDED_QUEUE_FLAGS, Additions};
use clwhy_api::constants::*;
use clwhy_api::param::Meaning;
use std::ptr::eq;

page! {
    /// A constant or a flag is not one of those that its parameter takes.
    ///
    /// Constants are plain numbers, so the compiler does not notice one of another family, or two
    /// arguments that have changed places.
    "invalid-constant", [CL_INVALID_VALUE, CL_INVALID_DEVICE_TYPE], ["cl*"],
    setup: "",
    wrong: "clCreateSampler(context, CL_TRUE, CL_FILTER_LINEAR, CL_ADDRESS_CLAMP, &status);",
    right: "clCreateSampler(context, CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_LINEAR, &status);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct InvalidConstant {
    name: String,
    value: u64,
    /// For flags: the bits that have no meaning.
    unknown_bits: Option<u64>,
    choices: Vec<String>,
}

fn fault(name: &str, family: &Family, value: u64, unknown_bits: Option<u64>) -> InvalidConstant {
    let choices = family.0.iter().map(|(_, name)| (*name).into()).collect();
    InvalidConstant {
        name: name.into(),
        value,
        unknown_bits,
        choices,
    }
}

/// Whether an extension that clwhy does not know may give the word a meaning.
#[inline]
pub fn may_be_of_extension(meaning: Meaning, word: u64) -> bool {
    match meaning {
        // Khronos hands vendors their constants from this range.
        Meaning::Enum(_) => (0x4000..0x2_0000).contains(&(word as u32)),
        Meaning::Flags(it) if eq(it, &MAP_FLAGS) || eq(it, &MIGRATION_FLAGS) => word >> 16 != 0,
        _ => true,
    }
}

pub fn check_value(name: &str, family: &Family, value: u64) -> Result<(), InvalidConstant> {
    let is_known = family.name(value).is_some();
    fault_if(!is_known, || fault(name, family, value, None))
}

pub fn check_flags(name: &str, family: &Family, flags: u64) -> Result<(), InvalidConstant> {
    let unknown = family.unknown_bits(flags);
    fault_if(unknown != 0, || fault(name, family, flags, Some(unknown)))
}

fn additions(family: &Family) -> &'static Additions {
    match family {
        it if eq(it, &MEM_FLAGS) => &ADDED_MEM_FLAGS,
        it if eq(it, &QUEUE_FLAGS) => &ADDED_QUEUE_FLAGS,
        it if eq(it, &EXEC_INFO) => &ADDED_EXEC_INFO,
        _ => &Additions::NONE,
    }
}

/// What one of the device's extensions adds is no fault.
pub fn check_parameter(
    (name, meaning): (&str, Meaning),
    word: u64,
    offers: impl Fn(&str) -> bool,
) -> Result<(), InvalidConstant> {
    let is_whole_value = word == 0 || word == CL_DEVICE_TYPE_ALL;
    match meaning {
        Meaning::Flags(it) if *it == DEVICE_TYPES && is_whole_value => check_value(name, it, word),
        Meaning::Flags(family) => check_flags(name, family, word).or_else(|_| {
            let offered = additions(family).offered_bits(word, offers);
            check_flags(name, family, word & !offered)
                .map_err(|it| InvalidConstant { value: word, ..it })
        }),
        Meaning::Enum(family) => {
            let value = u64::from(word as u32);
            let is_offered = || additions(family).is_offered(value, &offers);
            check_value(name, family, value).or_else(|it| fault_if(!is_offered(), || it))
        }
        _ => Ok(()),
    }
}

/// The name that a value has in some other family. Small numbers have too many to tell.
pub fn known_elsewhere(value: u64) -> Option<&'static str> {
    let families = [
        &MEM_TYPES,
        &CHANNEL_ORDERS,
        &CHANNEL_TYPES,
        &ADDRESSING_MODES,
        &FILTER_MODES,
        &CONTEXT_PROPERTIES,
        &EXTENSION_PROPERTIES,
    ];
    let query = || Some(clwhy_api::Query::find(value.try_into().ok()?)?.name);
    let known = families.iter().find_map(|family| family.name(value));
    known.or_else(query)
}

impl Rule for InvalidConstant {
    fn describe(&self) -> Diagnosis {
        let Self { name, value, .. } = self;
        let given = match known_elsewhere(*value) {
            Some(other) => format!("{other} ({value:#x})"),
            None => format!("{value} ({value:#x})"),
        };
        let choices = list(&self.choices, "or");
        let flaw = match self.unknown_bits {
            Some(bits) => format!("whose bits {bits:#x} are not flags that it takes"),
            None => "which is not a value that it takes".into(),
        };
        let help = match self.unknown_bits {
            Some(_) => format!("combine only {choices}; check the order of the arguments"),
            None => format!("pass {choices}"),
        };
        Diagnosis::new(format!("is given {given} for {name}, {flaw}")).help(help)
    }

    fn key(&self) -> u64 {
        self.value
    }
}
