//! Whether two values of a property differ, and in which direction that can break a program.

use super::Difference;
use super::risk::{self, Risk};
use crate::profile::property::{Property, Shape};
use crate::profile::stored::StoredValue;
use crate::profile::{Device, Value};
use clwhy_api::Version;
use clwhy_api::constants::CL_FP_SOFT_FLOAT;
use clwhy_api::queries::*;
use std::cmp::Ordering::{self, Greater, Less};
use std::collections::HashSet;

pub(super) fn compare(
    property: &Property,
    devices: [&Device; 2],
    [a, b]: [&Value; 2],
) -> Option<Difference> {
    let only_in_a = surplus(property, devices[0], a, b);
    let only_in_b = surplus(property, devices[1], b, a);
    let (b_has_less, a_has_less) = match (a, b) {
        _ if !only_in_a.is_empty() || !only_in_b.is_empty() => {
            // Emulation in software is the one flag that a program cannot miss.
            let emulated = property.flag_names(CL_FP_SOFT_FLOAT);
            let is_fp = property.name().ends_with("FP_CONFIG");
            let counts = |name: &String| !(is_fp && emulated.contains(name));
            (only_in_a.iter().any(counts), only_in_b.iter().any(counts))
        }
        (Value::Names(_) | Value::Flags { .. }, _) if property.code() != CL_DEVICE_TYPE => {
            return None;
        }
        (Value::Numbers(_), _) if property.code() == CL_DEVICE_SUB_GROUP_SIZES_INTEL => {
            return None;
        }
        (Value::Text(one), Value::Text(other)) if same_words(one, other) => return None,
        _ if a == b => return None,
        _ => {
            let orders = orders(property, a, b);
            (orders.contains(&Greater), orders.contains(&Less))
        }
    };
    let (breaks_on_b, breaks_on_a) = match risk::of(property.code()) {
        None => (false, false),
        Some((Risk::Less, _)) => (b_has_less, a_has_less),
        // An alignment of zero means that the feature is missing, which its extension tells.
        Some((Risk::More, _)) if [a, b].contains(&&Value::Number(0)) => (false, false),
        Some((Risk::More, _)) => (a_has_less, b_has_less),
        Some((Risk::Either, _)) => (true, true),
    };
    Some(Difference {
        property: property.name(),
        a: StoredValue::new(a, property),
        b: StoredValue::new(b, property),
        breaks_on_b,
        breaks_on_a,
        only_in_a,
        only_in_b,
        spelt: [a, b].map(|value| value.spell(property).join(", ")),
    })
}

/// The members of `own` that `other` is known to lack, less those that another property reports.
fn surplus(property: &Property, device: &Device, own: &Value, other: &Value) -> Vec<String> {
    match (own, other) {
        _ if property.code() == CL_DEVICE_TYPE => Vec::new(),
        (Value::Flags { set, .. }, Value::Flags { set: its, unstated }) => {
            property.flag_names(set & !its & !unstated)
        }
        (Value::Numbers(own), Value::Numbers(others))
            if property.code() == CL_DEVICE_SUB_GROUP_SIZES_INTEL =>
        {
            let others: HashSet<_> = others.iter().collect();
            let absent = own.iter().filter(|size| !others.contains(size));
            absent.map(u64::to_string).collect()
        }
        (Value::Names(own), Value::Names(others)) => {
            let whole = |entry: &String| entry.to_lowercase();
            let name = |it: &String| it.rsplit_once(' ').map_or(&**it, |it| it.0).to_lowercase();
            let others_whole: HashSet<_> = others.iter().map(whole).collect();
            let others_names: HashSet<_> = others.iter().map(name).collect();
            let extensions = device.names(CL_DEVICE_EXTENSIONS).unwrap_or_default();
            let counts = |entry: &&String| match property.code() {
                // Drivers give a feature's version at whim.
                CL_DEVICE_OPENCL_C_FEATURES => !others_names.contains(&name(entry)),
                CL_DEVICE_OPENCL_C_ALL_VERSIONS => true,
                CL_PLATFORM_EXTENSIONS => extensions.binary_search(entry).is_err(),
                CL_DEVICE_ILS_WITH_VERSION => device.get(CL_DEVICE_IL_VERSION).is_none(),
                _ if property.shape == Shape::NamedVersions => others_names.contains(&name(entry)),
                _ => true,
            };
            let absent = own.iter().filter(|it| !others_whole.contains(&whole(it)));
            absent.filter(counts).cloned().collect()
        }
        _ => Vec::new(),
    }
}

/// Pasting changes the spaces within a text, and sometimes the case.
fn same_words(one: &str, other: &str) -> bool {
    let (one, other) = (one.to_lowercase(), other.to_lowercase());
    one.split_whitespace().eq(other.split_whitespace())
}

/// How A stands to B, in each dimension that the value has.
fn orders(property: &Property, a: &Value, b: &Value) -> Vec<Ordering> {
    match (a, b) {
        (Value::Bool(a), Value::Bool(b)) => vec![a.cmp(b)],
        (Value::Number(a), Value::Number(b)) => vec![a.cmp(b)],
        (Value::Numbers(a), Value::Numbers(b)) => a.iter().zip(b).map(|(a, b)| a.cmp(b)).collect(),
        (Value::Text(a), Value::Text(b)) if property.code() == CL_DEVICE_PROFILE => {
            vec![same_words(a, "FULL_PROFILE").cmp(&same_words(b, "FULL_PROFILE"))]
        }
        (Value::Text(a), Value::Text(b)) => {
            let version = |text: &str| match property.shape {
                Shape::Version => Version::parse(text.rsplit_once('.')?.0),
                _ => Version::parse(text),
            };
            Vec::from_iter(version(a).zip(version(b)).map(|(a, b)| a.cmp(&b)))
        }
        _ => Vec::new(),
    }
}
