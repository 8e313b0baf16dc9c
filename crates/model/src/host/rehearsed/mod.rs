//! The rehearsed device, and its answers to queries.

mod features;
mod narrowing;

use crate::text::bytes;
use clwhy_api::queries::*;
use clwhy_api::{Origin, Query};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
pub enum Fact {
    Numbers(Vec<u64>),
    Text(String),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RehearsedDevice {
    /// By query. None for the real device with less memory.
    dump: Option<BTreeMap<u32, Fact>>,
    memory_limit: Option<u64>,
}

/// The answers that bound a program. Of each, the lower is the tighter.
pub const LIMITS: [u32; 23] = [
    CL_DEVICE_GLOBAL_MEM_SIZE,
    CL_DEVICE_MAX_MEM_ALLOC_SIZE,
    CL_DEVICE_LOCAL_MEM_SIZE,
    CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE,
    CL_DEVICE_MAX_CONSTANT_ARGS,
    CL_DEVICE_MAX_WORK_GROUP_SIZE,
    CL_DEVICE_MAX_WORK_ITEM_SIZES,
    CL_DEVICE_MAX_COMPUTE_UNITS,
    CL_DEVICE_IMAGE_SUPPORT,
    CL_DEVICE_IMAGE2D_MAX_WIDTH,
    CL_DEVICE_IMAGE2D_MAX_HEIGHT,
    CL_DEVICE_IMAGE3D_MAX_WIDTH,
    CL_DEVICE_IMAGE3D_MAX_HEIGHT,
    CL_DEVICE_IMAGE3D_MAX_DEPTH,
    CL_DEVICE_IMAGE_MAX_BUFFER_SIZE,
    CL_DEVICE_IMAGE_MAX_ARRAY_SIZE,
    CL_DEVICE_MAX_READ_IMAGE_ARGS,
    CL_DEVICE_MAX_WRITE_IMAGE_ARGS,
    CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS,
    CL_DEVICE_MAX_SAMPLERS,
    CL_DEVICE_MAX_PARAMETER_SIZE,
    CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE,
    CL_DEVICE_PRINTF_BUFFER_SIZE,
];

/// The real device's answer to these must not be taken for the rehearsed one's.
fn tells_identity(query: u32) -> bool {
    let of_vendor = |it: &Query| matches!(it.origin, Origin::Extension(name) if name.ends_with("_device_attribute_query"));
    matches!(
        query,
        CL_DEVICE_NAME
            | CL_DEVICE_VENDOR
            | CL_DEVICE_VENDOR_ID
            | CL_DEVICE_TYPE
            | CL_DEVICE_HOST_UNIFIED_MEMORY
            | CL_DEVICE_LOCAL_MEM_TYPE
    ) || Query::find(query).is_some_and(of_vendor)
}

/// AMD states only its preferred size as the device's limit, and takes more from a kernel that
/// requires it. Where a tool omits the true limit, the largest side has the same value.
pub fn largest_required_group(number: impl Fn(u32) -> Option<u64>) -> Option<u64> {
    const AMD: u64 = 0x1002;
    let of_amd =
        || number(CL_DEVICE_MAX_WORK_GROUP_SIZE_AMD).or(number(CL_DEVICE_MAX_WORK_ITEM_SIZES));
    let is_amd = number(CL_DEVICE_VENDOR_ID) == Some(AMD);
    number(CL_DEVICE_MAX_WORK_GROUP_SIZE).max(is_amd.then(of_amd).flatten())
}

/// An answer is one number of 32 bits, or any count of 64.
pub fn decode(answer: &[u8]) -> Vec<u64> {
    match answer.try_into() {
        Ok(short) => vec![u32::from_ne_bytes(short).into()],
        Err(_) => {
            let words = answer.as_chunks().0.iter();
            words.copied().map(u64::from_ne_bytes).collect()
        }
    }
}

pub fn encode(numbers: &[u64]) -> Vec<u8> {
    numbers.iter().flat_map(|it| it.to_ne_bytes()).collect()
}

/// Changes each number of an answer, and keeps its width.
pub fn amend(answer: &[u8], change: impl Fn(usize, u64) -> u64) -> Vec<u8> {
    let numbers = decode(answer).into_iter().enumerate();
    let numbers: Vec<_> = numbers.map(|(index, it)| change(index, it)).collect();
    match u32::try_from(numbers.first().copied().unwrap_or_default()) {
        _ if answer.len() != 4 => encode(&numbers),
        Ok(short) => short.to_ne_bytes().into(),
        Err(_) => answer.into(),
    }
}

impl RehearsedDevice {
    /// None if there is nothing to rehearse. The memory limit takes the place of the dump's.
    pub fn new(dump: Option<BTreeMap<u32, Fact>>, memory_limit: Option<u64>) -> Option<Self> {
        (dump.is_some() || memory_limit.is_some()).then_some(Self { dump, memory_limit })
    }

    pub fn has_dump(&self) -> bool {
        self.dump.is_some()
    }

    fn fact(&self, query: u32) -> Option<&Fact> {
        self.dump.as_ref()?.get(&query)
    }

    pub fn text(&self, query: u32) -> Option<&str> {
        match self.fact(query)? {
            Fact::Text(text) => Some(text),
            Fact::Numbers(_) => None,
        }
    }

    /// What is stated of the device. Tools print 0 for a limit that the driver does not know.
    pub fn numbers(&self, query: u32) -> Option<&[u64]> {
        if query == CL_DEVICE_GLOBAL_MEM_SIZE && self.memory_limit.is_some() {
            return Some(self.memory_limit.as_slice());
        }
        let Fact::Numbers(numbers) = self.fact(query)? else {
            return None;
        };
        let is_void = numbers.contains(&0) && query != CL_DEVICE_IMAGE_SUPPORT;
        (!is_void && !numbers.is_empty()).then_some(numbers)
    }

    pub fn number(&self, query: u32) -> Option<u64> {
        self.numbers(query)?.first().copied()
    }

    /// For the finding of a call that was refused in this device's name.
    pub fn remark(&self) -> String {
        let name = self.text(CL_DEVICE_NAME).map(|it| format!("\"{it}\""));
        let name = name.unwrap_or_else(|| "the device".into());
        let memory = (self.memory_limit).map(|it| format!(" with {} of memory", bytes(it)));
        let memory = memory.unwrap_or_default();
        format!("this is a rehearsal of {name}{memory}")
    }

    /// The most work-items in a group of a kernel with this `reqd_work_group_size`, which may be zeros.
    pub fn kernel_limit(&self, required: &[u64]) -> Option<u64> {
        let stated = self.number(CL_DEVICE_MAX_WORK_GROUP_SIZE)?;
        let items = required.iter().copied().reduce(u64::saturating_mul);
        let largest = self.largest_required_group().unwrap_or(stated);
        Some(items.unwrap_or(0).min(largest).max(stated))
    }

    fn largest_required_group(&self) -> Option<u64> {
        largest_required_group(|query| self.number(query))
    }

    /// The bound that another of the device's limits puts on this answer.
    pub fn ceiling(&self, query: u32) -> Option<u64> {
        match query {
            CL_DEVICE_MAX_MEM_ALLOC_SIZE | CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => {
                self.number(CL_DEVICE_GLOBAL_MEM_SIZE)
            }
            CL_DEVICE_MAX_WORK_GROUP_SIZE_AMD => self.largest_required_group(),
            // A device may state sides that no group of its own can reach.
            CL_DEVICE_MAX_WORK_ITEM_SIZES if self.numbers(query).is_some() => None,
            CL_DEVICE_MAX_WORK_ITEM_SIZES
            | CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE
            | CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_AMD
            | CL_KERNEL_WORK_GROUP_SIZE
            | CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => {
                self.number(CL_DEVICE_MAX_WORK_GROUP_SIZE)
            }
            _ => None,
        }
    }

    /// The answer as the rules are to see it.
    pub(crate) fn answer(
        &self,
        query: u32,
        real: impl FnOnce() -> Option<Vec<u8>>,
    ) -> Option<Vec<u8>> {
        let is_limit = LIMITS.contains(&query) || query == CL_DEVICE_MEM_BASE_ADDR_ALIGN;
        if !is_limit && self.dump.is_some() && tells_identity(query) {
            return self.fact(query).map(|fact| match fact {
                Fact::Numbers(numbers) => encode(numbers),
                Fact::Text(text) => text.clone().into_bytes(),
            });
        }
        if self.narrows(query) {
            return Some(self.narrowed(query, real()?));
        }
        let ceiling = self.ceiling(query);
        let mut numbers = match self.numbers(query).filter(|_| is_limit) {
            Some(stated) => stated.to_vec(),
            None if ceiling.is_some() => decode(&real()?),
            None => return real(),
        };
        for number in &mut numbers {
            *number = ceiling.unwrap_or(u64::MAX).min(*number);
        }
        Some(encode(&numbers))
    }
}
