//! Reads one value as any of the tools spells it.

use crate::profile::Value;
use crate::profile::property::{Property, Shape};
use crate::profile::value::{BY_NAMES, unpack_version};
use clwhy_api::Family;
use clwhy_api::constants::*;
use clwhy_api::queries::{CL_DEVICE_MAX_WORK_ITEM_SIZES, CL_DEVICE_TYPE};
use itertools::Itertools;

pub type Parsed = Result<Value, NoValue>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NoValue {
    /// The driver gave the tool no answer, which is no fault of the dump.
    Unanswered,
    /// A size in larger units only.
    Rounded,
    /// The dump may end in the middle of it.
    CutOff,
    /// It may go on in the next line.
    Wrapped,
    Garbled,
}

/// What tools print for constants, where that is not the constant's name.
#[rustfmt::skip]
const CONSTANT_WORDS: &[(&str, &str)] = &[
    ("default", "CL_DEVICE_TYPE_DEFAULT"),
    ("cpu", "CL_DEVICE_TYPE_CPU"),
    ("gpu", "CL_DEVICE_TYPE_GPU"),
    ("accelerator", "CL_DEVICE_TYPE_ACCELERATOR"),
    ("CL_DEVICE_TYPE_ACCRLERATOR", "CL_DEVICE_TYPE_ACCELERATOR"),
    ("custom", "CL_DEVICE_TYPE_CUSTOM"),
    ("read-only", "CL_READ_ONLY_CACHE"),
    ("read only", "CL_READ_ONLY_CACHE"),
    ("read/write", "CL_READ_WRITE_CACHE"),
    ("local", "CL_LOCAL"),
    ("scratchpad", "CL_LOCAL"),
    ("global", "CL_GLOBAL"),
    ("relaxed", "CL_DEVICE_ATOMIC_ORDER_RELAXED"),
    ("acquire/release", "CL_DEVICE_ATOMIC_ORDER_ACQ_REL"),
    ("sequentially-consistent", "CL_DEVICE_ATOMIC_ORDER_SEQ_CST"),
    ("work-item scope", "CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM"),
    ("work-group scope", "CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP"),
    ("device scope", "CL_DEVICE_ATOMIC_SCOPE_DEVICE"),
    ("all-devices scope", "CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES"),
    ("supported", "CL_DEVICE_QUEUE_SUPPORTED"),
    ("replaceable default queue", "CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT"),
    ("numa", "CL_DEVICE_AFFINITY_DOMAIN_NUMA"),
    ("l4 cache", "CL_DEVICE_AFFINITY_DOMAIN_L4_CACHE"),
    ("l3 cache", "CL_DEVICE_AFFINITY_DOMAIN_L3_CACHE"),
    ("l2 cache", "CL_DEVICE_AFFINITY_DOMAIN_L2_CACHE"),
    ("l1 cache", "CL_DEVICE_AFFINITY_DOMAIN_L1_CACHE"),
    ("next partitionable", "CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE"),
    ("equally", "CL_DEVICE_PARTITION_EQUALLY"),
    ("by counts", "CL_DEVICE_PARTITION_BY_COUNTS"),
    ("by affinity domain", "CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN"),
    ("by names", BY_NAMES.1),
    ("usm access", "CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL"),
    ("usm atomic access", "CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL"),
    ("usm concurrent access", "CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL"),
    ("usm concurrent atomic access", "CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL"),
];

const EXACT_UNITS: [&str; 7] = ["bytes", "byte", "bits", "mhz", "ns", "pixels", "images"];
const ROUNDED_UNITS: [&str; 11] = [
    "kb", "mb", "gb", "tb", "kib", "mib", "gib", "tib", "kbyte", "mbyte", "gbyte",
];

/// Several times any real list. A platform's values are copied to each of its devices.
const LONGEST_VALUE: usize = 64 << 10;
const MOST_WORDS: usize = 2000;

pub fn parse(property: &Property, text: &str) -> Parsed {
    if is_error(text) {
        return Err(NoValue::Unanswered);
    }
    if text.len() > LONGEST_VALUE || text.split_whitespace().count() > MOST_WORDS {
        return Err(NoValue::Garbled);
    }
    let text = if is_not_applicable(text) { "" } else { text };
    let text = text.trim();
    match property.shape {
        Shape::Names | Shape::Numbers | Shape::NamedVersions if text == "none" => {
            parse(property, "")
        }
        Shape::Names => Ok(Value::list(text)),
        Shape::NamedVersions => named_versions(text),
        Shape::Partitions => partitions(text),
        Shape::Flags(family, mask) => match flags(family, text)? & mask {
            0 if property.code() == CL_DEVICE_TYPE => Err(NoValue::Unanswered),
            set => Ok(Value::flags(set)),
        },
        _ if text.is_empty() => Err(NoValue::Unanswered),
        Shape::Text => Value::text(text).ok_or(NoValue::Unanswered),
        Shape::Bool => boolean(text).map(Value::Bool),
        Shape::Number => number(text).map(Value::Number),
        Shape::Numbers => match numbers(text)? {
            few if few.len() < 3 && property.code() == CL_DEVICE_MAX_WORK_ITEM_SIZES => {
                Err(NoValue::Garbled)
            }
            numbers => Ok(Value::Numbers(numbers)),
        },
        Shape::Version => version(&without_remarks(text))
            .map(Value::Text)
            .ok_or(NoValue::Garbled),
        Shape::Enum(family) => match &constants(text)[..] {
            [] => Ok(Value::Text("CL_NONE".to_owned())),
            [name] if member(family, name).is_some() => Ok(Value::Text(name.clone())),
            _ => Err(NoValue::Garbled),
        },
    }
}

/// clinfo puts `<function:line: what it tried : error -30>` in the place of an answer.
/// A wrap may leave only its start or its end.
pub fn is_error(text: &str) -> bool {
    let text = text.trim().trim_matches(['(', ')']);
    let has_error = || text.to_lowercase().contains("error");
    text.starts_with('<') && text.contains(':') || text.ends_with('>') && has_error()
}

pub fn is_not_applicable(text: &str) -> bool {
    text.trim().eq_ignore_ascii_case("(n/a)")
}

pub fn boolean(text: &str) -> Result<bool, NoValue> {
    match without_remarks(text).to_lowercase().as_str() {
        "yes" | "true" | "cl_true" | "1" => Ok(true),
        "no" | "false" | "cl_false" | "0" => Ok(false),
        _ => Err(NoValue::Garbled),
    }
}

pub fn number(text: &str) -> Result<u64, NoValue> {
    let text = without_unit(text)?;
    let parsed = if let Some(hex) = text.strip_prefix("0x").or(text.strip_suffix('h')) {
        u64::from_str_radix(hex, 16)
    } else if text.split(',').skip(1).all(|group| group.len() == 3) {
        text.replace(',', "").parse()
    } else {
        return Err(NoValue::Garbled);
    };
    parsed.map_err(|_| NoValue::Garbled)
}

/// `1024x1024x64`, `1024 1024 64`, `4 / 4` or `8, 16, 32`.
pub fn numbers(text: &str) -> Result<Vec<u64>, NoValue> {
    let text = without_unit(text)?.replace(", ", " ");
    let parts = text.split(['x', '×', '/', ' ']);
    parts.filter(|it| !it.is_empty()).map(number).collect()
}

/// Drops what stands in parentheses, such as a rounded size, and evens out the spaces.
fn without_remarks(text: &str) -> String {
    let mut depth = 0_usize;
    let outside = |c: char| {
        depth += usize::from(c == '(');
        let kept = if depth == 0 { c } else { ' ' };
        depth = depth.saturating_sub(usize::from(c == ')'));
        kept
    };
    let text: String = text.chars().map(outside).collect();
    text.split_whitespace().join(" ")
}

fn without_unit(text: &str) -> Result<String, NoValue> {
    let text = without_remarks(text).to_lowercase();
    let is_figure = |figure: &&str| figure.trim_end().ends_with(|c: char| c.is_ascii_digit());
    let before = |unit: &&str| text.strip_suffix(unit).filter(is_figure);
    if ROUNDED_UNITS.iter().find_map(before).is_some() {
        return Err(NoValue::Rounded);
    }
    let figure = EXACT_UNITS.iter().find_map(before).unwrap_or(&text);
    Ok(figure.trim().to_owned())
}

/// The names of the constants in a list, however they are worded.
fn constants(text: &str) -> Vec<String> {
    let text = without_remarks(text).replace(" CL_", ",CL_");
    let name_of = |words: &str| {
        let mut known = CONSTANT_WORDS.iter();
        let known = known.find(|(known, _)| known.eq_ignore_ascii_case(words));
        known.map_or_else(|| words.to_uppercase(), |(_, name)| (*name).to_owned())
    };
    let names = text.split(['|', ',']).map(str::trim).map(name_of);
    Vec::from_iter(names.filter(|it| !matches!(&**it, "" | "NONE" | "CL_NONE")))
}

fn member(family: &Family, name: &str) -> Option<u64> {
    let member = family.0.iter().find(|(_, known)| *known == name);
    member.map(|(value, _)| *value)
}

fn flags(family: &Family, text: &str) -> Result<u64, NoValue> {
    number(text).or_else(|_| {
        constants(text).iter().try_fold(0, |bits, name| {
            Ok(bits | member(family, name).ok_or(NoValue::Garbled)?)
        })
    })
}

fn partitions(text: &str) -> Parsed {
    let mut names = constants(text);
    names.retain(|name| !name.starts_with("BY <UNKNOWN>"));
    let is_known =
        |name: &String| name == BY_NAMES.1 || member(&PARTITION_PROPERTIES, name).is_some();
    match names.iter().all(is_known) {
        true => Ok(Value::names(names.into_iter())),
        false => Err(NoValue::Garbled),
    }
}

/// `3.0.0`, or the same packed into a number.
fn version(word: &str) -> Option<String> {
    let parts: Option<Vec<u32>> = word.split('.').map(|part| part.parse().ok()).collect();
    match parts.as_deref() {
        Some([major, minor, patch]) => Some(format!("{major}.{minor}.{patch}")),
        _ => number(word).ok().map(unpack_version),
    }
}

/// Names, each followed by its version; a name may have several words.
fn named_versions(text: &str) -> Parsed {
    let text = without_remarks(text);
    let (mut entries, mut name) = (Vec::new(), Vec::new());
    for word in text.split([' ', ':', ',']).filter(|word| !word.is_empty()) {
        match version(word) {
            Some(_) if name.is_empty() => return Err(NoValue::Garbled),
            Some(version) => entries.push(format!("{} {version}", name.drain(..).join(" "))),
            None => name.push(word),
        }
    }
    match name.is_empty() {
        true => Ok(Value::names(entries.into_iter())),
        false => Err(NoValue::Garbled),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use clwhy_api::queries::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn read(code: u32, text: &str) -> Parsed {
        parse(Property::of(code).unwrap(), text)
    }

    #[test]
    fn a_size_is_its_exact_figure_and_never_its_rounded_one() {
        let size = |text| read(CL_DEVICE_GLOBAL_MEM_SIZE, text);
        assert_eq!(size("1073610752 (1024MiB)"), Ok(Value::Number(1073610752)));
        assert_eq!(size("1,073,610,752 bytes"), Ok(Value::Number(1073610752)));
        assert_eq!(size("1023 MByte"), Err(NoValue::Rounded));
        assert_eq!(size("7.9GiB"), Err(NoValue::Rounded));
        for garbled in [
            "1.024",
            "10,24",
            "1024 2048",
            "-1",
            "1e9",
            "18446744073709551616",
        ] {
            assert_eq!(size(garbled), Err(NoValue::Garbled), "{garbled}");
        }
    }

    #[test]
    fn every_tools_vendor_id_is_one_number() {
        for text in ["0x10de", "10deh", "4318", "0X10DE"] {
            assert_eq!(read(CL_DEVICE_VENDOR_ID, text), Ok(Value::Number(4318)));
        }
    }

    #[test]
    fn error_text_is_no_answer_for_any_property() {
        for property in Property::all() {
            let text = "<printDeviceInfo:12: get CL_DEVICE_NAME : error -30>";
            assert_eq!(parse(property, text), Err(NoValue::Unanswered));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_number_reads_back_in_each_spelling(n: u64) {
            for text in [format!("{n}"), format!("{n:#x}"), format!("{n:x}h"), format!("{n}MHz"), format!("{n} (1.5GiB)")] {
                prop_assert_eq!(number(&text), Ok(n), "{}", text);
            }
        }

        #[test]
        fn any_sizes_read_back_with_each_separator(sizes in prop::collection::vec(any::<u64>(), 1..5)) {
            for separator in ["x", " ", ", ", " / "] {
                prop_assert_eq!(numbers(&sizes.iter().join(separator)), Ok(sizes.clone()));
            }
        }
    }
}
