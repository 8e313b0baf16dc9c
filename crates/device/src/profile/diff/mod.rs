//! Pairs the devices of two profiles and finds what differs. The field names are stored JSON.

mod compare;
mod risk;
mod text;

use super::property::Property;
use super::stored::StoredValue;
use super::{Device, Profile, Value};
use clwhy_api::queries::*;
use compare::compare;
use itertools::{Itertools, iproduct};
use serde::Serialize;
use std::cmp::Reverse;

#[derive(Serialize)]
pub struct Diff {
    version: u32,
    pairs: Vec<DevicePair>,
    /// Devices with no counterpart.
    only_in_a: Vec<Side>,
    only_in_b: Vec<Side>,
}

#[derive(Serialize)]
struct Side {
    /// Counts from 1, as in the table.
    device: usize,
    name: Option<String>,
    #[serde(skip)]
    title: String,
}

#[derive(Serialize)]
struct DevicePair {
    a: Side,
    b: Side,
    /// What can break a program comes first.
    differences: Vec<Difference>,
    /// Properties that only the other side gives.
    not_in_a: Vec<Absence>,
    not_in_b: Vec<Absence>,
    same: usize,
}

#[derive(Serialize)]
struct Difference {
    property: &'static str,
    a: StoredValue,
    b: StoredValue,
    /// A program that runs on A may fail on B for this.
    breaks_on_b: bool,
    breaks_on_a: bool,
    /// For a list, the members that one side has and the other has not.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    only_in_a: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    only_in_b: Vec<String>,
    #[serde(skip)]
    spelt: [String; 2],
}

#[derive(Serialize)]
struct Absence {
    property: &'static str,
    /// The version or extension that the device lacks; none if only the dump leaves it out.
    needs: Option<String>,
}

impl Diff {
    pub fn new(a: &Profile, b: &Profile) -> Self {
        let (a, b) = (&a.devices, &b.devices);
        let paired = pair_up(a, b);
        let (in_a, in_b): (Vec<_>, Vec<_>) = paired.iter().copied().unzip();
        let left_over = |devices: &[Device], taken: Vec<usize>| {
            let indices = (0..devices.len()).filter(|index| !taken.contains(index));
            indices.map(|index| Side::new(devices, index)).collect()
        };
        let pair = |(i, j)| DevicePair::new(a, i, b, j);
        Self {
            version: 1,
            only_in_a: left_over(a, in_a),
            only_in_b: left_over(b, in_b),
            pairs: paired.into_iter().map(pair).collect(),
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
    let candidates = iproduct!(0..a.len(), 0..b.len()).map(|(i, j)| {
        let is_same = |code| a[i].get(code).is_some() && a[i].get(code) == b[j].get(code);
        (Reverse(traits.map(is_same)), i, j)
    });
    let (mut free_a, mut free_b) = (vec![true; a.len()], vec![true; b.len()]);
    let mut pairs = Vec::new();
    for (Reverse([same_name, same_type, ..]), i, j) in candidates.sorted() {
        if free_a[i] && free_b[j] && (same_name || same_type || pairs.is_empty()) {
            (free_a[i], free_b[j]) = (false, false);
            pairs.push((i, j));
        }
    }
    pairs.sort_unstable();
    pairs
}

impl DevicePair {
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
        let rank = |it: &&Property| risk::of(it.code()).map_or(usize::MAX, |(_, rank)| rank);
        for property in Property::all().sorted_by_key(rank) {
            match (a.get(property.code()), b.get(property.code())) {
                (Some(one), Some(other)) => match compare(property, [a, b], [one, other]) {
                    Some(difference) => pair.differences.push(difference),
                    None => pair.same += 1,
                },
                (Some(value), None) => pair.not_in_b.extend(Absence::new(property, value, b)),
                (None, Some(value)) => pair.not_in_a.extend(Absence::new(property, value, a)),
                (None, None) => {}
            }
        }
        let rank = |it: &Difference| (!it.breaks_on_b, !(it.breaks_on_b || it.breaks_on_a));
        pair.differences.sort_by_key(rank);
        pair
    }
}

impl Absence {
    /// None where the device has no such feature and the other side says the same of its own.
    fn new(property: &Property, others: &Value, device: &Device) -> Option<Self> {
        let is_of_device = !property.is_of_platform();
        let needs = device.lacks(property).filter(|_| is_of_device);
        (needs.is_none() || !others.is_nothing()).then(|| Self {
            property: property.name(),
            needs: needs.map(|origin| origin.to_string()),
        })
    }
}
