//! What the caller left open about a device's share. The figures were measured on an H100.
//!
//! One thread copies to or from pinned memory at a tenth of the bus's rate, so staging takes many. Their
//! windows should together stay in the host's cache, and pinning them takes 4 ms for each lane.

use super::Job;
use crate::arg::Access;
use std::num::NonZero;

/// What a window moves in all, in both directions.
const WINDOW_BYTES: usize = 4 << 20;
/// Of the widest slice. Below this the driver's time for each command sets the pace.
const SMALLEST_TRANSFER: usize = 2 << 20;
/// One to upload, one to compute and one to download.
const FEWEST_LANES: usize = 3;
const MOST_LANES: usize = 12;
/// The bytes that one lane moves in the time that it takes to open one.
const LANE_COST: usize = 16 << 20;
/// For less, the driver's own slow staging is done sooner than memory is pinned.
const SMALLEST_STAGED: usize = 256 << 20;

pub struct Tuning {
    pub is_staged: bool,
    pub lanes: usize,
    pub window_len: usize,
}

impl Tuning {
    /// For a share of `len` elements.
    pub fn new(job: &Job, len: usize, shares_host_memory: bool) -> Self {
        let (settings, mut widest, mut moved) = (job.settings, 1, 0usize);
        for (slice, access) in &job.slices {
            let ways = if *access == Access::Both { 2 } else { 1 };
            widest = widest.max(slice.size);
            moved = moved.saturating_add(ways * slice.size);
        }
        let window_len = (WINDOW_BYTES / moved).max(SMALLEST_TRANSFER / widest);
        let bytes = moved.saturating_mul(len);
        let pays_to_stage = !shares_host_memory && bytes >= SMALLEST_STAGED;
        let is_staged = settings.is_staged.unwrap_or(pays_to_stage);
        let lanes = || match is_staged {
            true => staging_lanes(bytes),
            false => FEWEST_LANES,
        };
        Self {
            is_staged,
            lanes: settings.lanes.unwrap_or_else(lanes),
            window_len: settings.window_len.unwrap_or(window_len),
        }
    }
}

/// The square root is where opening lanes and moving bytes take least time together.
fn staging_lanes(bytes: usize) -> usize {
    let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
    // The driver has threads too.
    let lanes = (bytes / LANE_COST).isqrt().min(cores - cores / 4);
    lanes.clamp(FEWEST_LANES, MOST_LANES)
}
