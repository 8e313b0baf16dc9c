//! Whether a pointer into a freed block still means that block. A driver for a CPU gives the
//! addresses back to `malloc` or to the system, and so they may belong to ordinary memory by now.

use crate::Check;
use crate::state::host_memory::FreedBlock;
use clwhy_api::Address;
use clwhy_api::constants::CL_DEVICE_SVM_FINE_GRAIN_SYSTEM;
use clwhy_api::queries::{
    CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL, CL_DEVICE_SVM_CAPABILITIES,
};

/// `malloc` may map a block of this size apart, and unmap it when it is freed.
const MAPPED_APART: u64 = 128 << 10;

/// What a call does with a pointer.
#[derive(Clone, Copy)]
pub enum Use {
    /// Copies so many bytes, which may be any memory of the host's.
    Copy(u64),
    /// Has the device follow it.
    OnDevice,
}

#[derive(PartialEq)]
pub enum Means {
    TheBlock,
    LikelyTheBlock,
    OtherMemory,
}

pub fn judge(check: &Check, freed: &FreedBlock, pointer: Address, usage: Use) -> Means {
    let (block, host) = (freed.block, check.host);
    let likely_if = |holds| match holds && pointer == block.start {
        true => Means::LikelyTheBlock,
        false => Means::OtherMemory,
    };
    if !check.model.sees_all() {
        return Means::OtherMemory;
    }
    if freed.was_on_heap && freed.is_kept {
        return Means::TheBlock;
    }
    if let Some(owner) = host.heap_block(pointer) {
        let room = owner.size - (pointer.0 - owner.start.0);
        return likely_if(match usage {
            Use::Copy(size) => room < size && size <= block.size,
            Use::OnDevice => room < block.size,
        });
    }
    let takes_host_memory = || matches!(usage, Use::Copy(_)) || shares_all_memory(check);
    let is_free_heap = freed.was_on_heap && block.size < MAPPED_APART;
    match is_free_heap || !host.is_mapped(pointer) || !takes_host_memory() {
        true => Means::TheBlock,
        false => likely_if(freed.was_on_heap || freed.is_kept),
    }
}

fn shares_all_memory(check: &Check) -> bool {
    let shares_all = |device| {
        let offered = |query| check.ask(device).number(query).unwrap_or_default();
        offered(CL_DEVICE_SVM_CAPABILITIES) & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM != 0
            || offered(CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL) != 0
    };
    (check.context()).is_none_or(|it| it.devices(check.host).any(|it| shares_all(it.handle)))
}
