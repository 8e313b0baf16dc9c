//! Short numbers for the places that allocate, so that a block's entry fits one word.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub const BITS: u32 = 14;
const WAYS: usize = 4;

/// Return addresses. A slot is filled once, and slot 0 never.
static SITES: [AtomicU64; 1 << BITS] = [const { AtomicU64::new(0) }; 1 << BITS];

#[inline(always)]
fn first_slot(return_address: u64) -> usize {
    (return_address.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - BITS)) as usize
}

/// None for a site that is new, or that found its first slot taken.
#[inline(always)]
pub fn known_number(return_address: u64) -> Option<u64> {
    let first = first_slot(return_address);
    (SITES[first].load(Relaxed) == return_address).then_some(first as u64)
}

/// 0 if there is no room.
#[inline(always)]
pub fn number(return_address: u64) -> u64 {
    let first = first_slot(return_address);
    for index in (first..first + WAYS).filter(|index| (1..SITES.len()).contains(index)) {
        let (slot, known) = (&SITES[index], SITES[index].load(Relaxed));
        let claim = || {
            slot.compare_exchange(0, return_address, Relaxed, Relaxed)
                .is_ok()
        };
        if known == return_address || known == 0 && claim() {
            return index as u64;
        }
    }
    0
}

pub fn return_address(number: u64) -> u64 {
    SITES
        .get(number as usize)
        .map_or(0, |slot| slot.load(Relaxed))
}
