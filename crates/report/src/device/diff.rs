//! Pairs the devices of two profiles and finds what differs. The field names are stored JSON.

use super::property::{Property, Shape};
use super::risk::{self, Risk};
use super::{Device, Profile, Value};
use clwhy_api::Version;
use clwhy_api::constants::CL_FP_SOFT_FLOAT;
use clwhy_api::queries::*;
use serde::Serialize;
use std::cmp::{Ordering, Reverse};
use std::collections::HashSet;

#[derive(Serialize)]
pub struct Diff {
    version: u32,
    pub(super) pairs: Vec<Pair>,
    /// Devices with no counterpart.
    pub(super) only_in_a: Vec<Side>,
    pub(super) only_in_b: Vec<Side>,
}

#[derive(Serialize)]
pub(super) struct Side {
    /// Counts from 1, as in the table.
    pub device: usize,
    name: Option<String>,
    #[serde(skip)]
    pub title: String,
}

#[derive(Serialize)]
pub(super) struct Pair {
    pub a: Side,
    pub b: Side,
    /// What can break a program comes first.
    pub differences: Vec<Difference>,
    /// Properties that only the other side gives.
    pub not_in_a: Vec<Gap>,
    pub not_in_b: Vec<Gap>,
    pub same: usize,
}

#[derive(Serialize)]
pub(super) struct Difference {
    pub property: &'static str,
    a: serde_json::Value,
    b: serde_json::Value,
    /// A program that runs on A may fail on B for this.
    pub breaks_on_b: bool,
    pub breaks_on_a: bool,
    /// For a list, the members that one side has and the other has not.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub only_in_a: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub only_in_b: Vec<String>,
    #[serde(skip)]
    pub spelt: [String; 2],
}

#[derive(Serialize)]
pub(super) struct Gap {
    pub property: &'static str,
    /// The version or extension that the device lacks; none if only the dump leaves it out.
    pub needs: Option<String>,
}

impl Diff {
    pub fn new(a: &Profile, b: &Profile) -> Self {
        let (a, b) = (&a.devices, &b.devices);
        let paired = pair_up(a, b);
        let left_over = |devices: &[Device], is_paired: &dyn Fn(usize) -> bool| {
            let indices = (0..devices.len()).filter(|&index| !is_paired(index));
            indices.map(|index| Side::new(devices, index)).collect()
        };
        Self {
            version: 1,
            only_in_a: left_over(a, &|index| paired.iter().any(|pair| pair.0 == index)),
            only_in_b: left_over(b, &|index| paired.iter().any(|pair| pair.1 == index)),
            pairs: paired.iter().map(|&(i, j)| Pair::new(a, i, b, j)).collect(),
        }
    }
}

impl Side {
    fn new(devices: &[Device], index: usize) -> Self {
        Self {
            device: index + 1,
            name: devices[index].text(CL_DEVICE_NAME).map(str::to_owned),
            title: devices[index].title(),
        }
    }
}

/// The most alike first. Devices of different types pair only when nothing else does.
fn pair_up(a: &[Device], b: &[Device]) -> Vec<(usize, usize)> {
    let traits = [
        CL_DEVICE_NAME,
        CL_DEVICE_TYPE,
        CL_DEVICE_BOARD_NAME_AMD,
        CL_DEVICE_VENDOR,
        CL_DEVICE_VENDOR_ID,
        CL_PLATFORM_NAME,
        CL_DEVICE_GLOBAL_MEM_SIZE,
    ];
    let mut candidates = Vec::new();
    for (i, one) in a.iter().enumerate() {
        for (j, other) in b.iter().enumerate() {
            let likeness =
                traits.map(|code| one.get(code).is_some() && one.get(code) == other.get(code));
            candidates.push((Reverse(likeness), i, j));
        }
    }
    candidates.sort_unstable();
    let (mut free_a, mut free_b) = (vec![true; a.len()], vec![true; b.len()]);
    let mut pairs = Vec::new();
    for (Reverse([same_name, same_type, ..]), i, j) in candidates {
        if free_a[i] && free_b[j] && (same_name || same_type || pairs.is_empty()) {
            (free_a[i], free_b[j]) = (false, false);
            pairs.push((i, j));
        }
    }
    pairs.sort_unstable();
    pairs
}

impl Pair {
    fn new(all_a: &[Device], i: usize, all_b: &[Device], j: usize) -> Self {
        let mut pair = Self {
            a: Side::new(all_a, i),
            b: Side::new(all_b, j),
            differences: Vec::new(),
            not_in_a: Vec::new(),
            not_in_b: Vec::new(),
            same: 0,
        };
        let (a, b) = (&all_a[i], &all_b[j]);
        let mut properties: Vec<_> = Property::all().collect();
        properties
            .sort_by_key(|property| risk::of(property.code()).map_or(usize::MAX, |(_, rank)| rank));
        for property in properties {
            match (a.get(property.code()), b.get(property.code())) {
                (Some(one), Some(other)) => match compare(property, [a, b], [one, other]) {
                    Some(difference) => pair.differences.push(difference),
                    None => pair.same += 1,
                },
                (Some(value), None) => pair.not_in_b.extend(Gap::new(property, value, b)),
                (None, Some(value)) => pair.not_in_a.extend(Gap::new(property, value, a)),
                (None, None) => {}
            }
        }
        pair.differences.sort_by_key(|difference| {
            (
                !difference.breaks_on_b,
                !(difference.breaks_on_b || difference.breaks_on_a),
            )
        });
        pair
    }
}

impl Gap {
    /// None where the device has no such feature and the other side says the same of its own.
    fn new(property: &Property, others: &Value, device: &Device) -> Option<Self> {
        let needs = device
            .lacks(property)
            .filter(|_| !property.is_of_platform());
        (needs.is_none() || !others.is_nothing()).then(|| Self {
            property: property.name(),
            needs: needs.map(|origin| origin.to_string()),
        })
    }
}

fn compare(property: &Property, devices: [&Device; 2], [a, b]: [&Value; 2]) -> Option<Difference> {
    let (only_in_a, only_in_b) = (
        surplus(property, devices[0], a, b),
        surplus(property, devices[1], b, a),
    );
    let (b_has_less, a_has_less) = match (a, b) {
        _ if !only_in_a.is_empty() || !only_in_b.is_empty() => {
            // Emulation in software is the one flag that a program cannot miss.
            let emulated = property.flag_names(CL_FP_SOFT_FLOAT);
            let is_fp = property.name().ends_with("FP_CONFIG");
            let counts = |name: &String| !(is_fp && emulated.contains(&name.as_str()));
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
            (
                orders.contains(&Ordering::Greater),
                orders.contains(&Ordering::Less),
            )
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
        a: a.to_json(property),
        b: b.to_json(property),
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
        (
            Value::Flags { set, .. },
            Value::Flags {
                set: others,
                unstated,
            },
        ) => {
            let names = property.flag_names(set & !others & !unstated);
            names.into_iter().map(str::to_owned).collect()
        }
        (Value::Numbers(own), Value::Numbers(others))
            if property.code() == CL_DEVICE_SUB_GROUP_SIZES_INTEL =>
        {
            let others: HashSet<_> = others.iter().collect();
            own.iter()
                .filter(|size| !others.contains(size))
                .map(u64::to_string)
                .collect()
        }
        (Value::Names(own), Value::Names(others)) => {
            let whole = |entry: &String| entry.to_lowercase();
            let name = |entry: &String| {
                entry
                    .rsplit_once(' ')
                    .map_or(&**entry, |(name, _)| name)
                    .to_lowercase()
            };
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
            let absent = own
                .iter()
                .filter(|entry| !others_whole.contains(&whole(entry)));
            absent.filter(counts).cloned().collect()
        }
        _ => Vec::new(),
    }
}

/// Pasting changes the spaces within a text, and sometimes the case.
fn same_words(one: &str, other: &str) -> bool {
    let words = |text: &str| {
        text.split_whitespace()
            .map(str::to_lowercase)
            .collect::<Vec<_>>()
    };
    words(one) == words(other)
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
