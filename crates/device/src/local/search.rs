//! The search for the largest buffer or the total, in a child process.
//!
//! Nothing above the stated global memory is tried: past it, drivers that succeed do so by taking
//! the host's memory.

use super::listing::DeviceLocator;
use super::tester::{BufferTester, Obstacle};
use crate::driver::{Job, Reporter};
use crate::resources::host_room;
use clwhy_model::HostRoom;
use clwhy_model::host::LiftExtras;
use serde::{Deserialize, Serialize};
use std::cell::Cell;

/// The smallest buffer tried, and the finest step.
const MIB: u64 = 1 << 20;
/// The total is made of buffers no larger than this.
const LARGEST_PIECE: u64 = 1 << 30;

#[derive(Clone, Serialize, Deserialize)]
pub struct MemorySearch {
    pub locator: DeviceLocator,
    pub goal: Goal,
    pub stated_buffer: u64,
    pub stated_total: u64,
    pub shares_host_memory: bool,
    pub is_cpu: bool,
    pub extras: LiftExtras,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Goal {
    LargestBuffer,
    Total,
    /// One buffer of nearly all that is free, soon found, in which copies work too.
    NearlyAll,
}

#[derive(Serialize, Deserialize)]
pub enum SearchEvent {
    /// This many bytes were written and checked. It replaces any earlier figure.
    Reached(u64),
    Ended(SearchEnd),
}

/// What kept a figure from being higher.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum SearchEnd {
    StatedTotal,
    /// Half of this room on the host.
    Margin(HostRoom),
    /// At this many bytes.
    Obstacle(u64, Obstacle),
    NotStarted(String),
}

impl Job for MemorySearch {
    const NAME: &'static str = "probe-memory";
    type Event = SearchEvent;

    fn run(self, reporter: &Reporter<SearchEvent>) {
        clwhy_sys::machine::volunteer_for_oom_kill();
        let bound = self.search(reporter).unwrap_or_else(SearchEnd::NotStarted);
        reporter.send(SearchEvent::Ended(bound));
    }
}

impl MemorySearch {
    fn search(&self, reporter: &Reporter<SearchEvent>) -> Result<SearchEnd, String> {
        reporter.step("setting up");
        let device = self.locator.open()?;
        let attempt = Cell::new(MIB);
        let heartbeat = || reporter.step(format!("trying {} bytes", attempt.get()));
        let set_up = |host_floor| {
            BufferTester::new(device, &self.extras, host_floor, &heartbeat)
                .map_err(|failure| failure.to_string())
        };

        // The room is measured once the driver and its compiler have taken their own share.
        if let Err(obstacle) = set_up(0)?.fill(MIB).map(drop) {
            return Ok(SearchEnd::Obstacle(MIB, obstacle));
        }
        let room = host_room().ok_or("the host's free memory is unknown")?;
        // Any driver may keep a copy on the host, and other processes go on allocating.
        let set_up = || set_up(room.left / 3);
        // The host's memory is known to be free, so there a sample is enough to test the addresses.
        let is_sampled = self.goal == Goal::NearlyAll && self.is_cpu;
        let set_up = || {
            let mut tester = set_up()?;
            tester.stride = if is_sampled { 16 } else { 1 };
            Ok::<_, String>(tester)
        };
        let mut tester = set_up()?;
        let allowed = if is_sampled { room.left } else { room.left / 2 };
        let (ceiling, at_ceiling) = match allowed / MIB * MIB {
            allowed if self.shares_host_memory && allowed < self.stated_total => {
                (allowed, SearchEnd::Margin(room))
            }
            _ => (self.stated_total, SearchEnd::StatedTotal),
        };
        if ceiling < MIB {
            return Ok(at_ceiling);
        }
        let begin = |bytes| {
            attempt.set(bytes);
            heartbeat();
        };
        let reached = |bytes| reporter.send(SearchEvent::Reached(bytes));
        let one_buffer = |size| {
            begin(size);
            let outcome = tester.fill(size).and_then(|it| match self.goal {
                Goal::NearlyAll => tester.try_copies(it),
                _ => Ok(()),
            });
            // A failure can leave the context unusable, and then every later size would fail.
            if outcome.is_err()
                && tester.fill(MIB).is_err()
                && let Ok(fresh) = set_up()
            {
                tester = fresh;
            }
            outcome.map(|()| reached(size))
        };
        let obstacle = match self.goal {
            Goal::LargestBuffer => largest(self.stated_buffer, ceiling, one_buffer),
            Goal::NearlyAll => downwards(self.stated_buffer, ceiling, one_buffer),
            Goal::Total => {
                let mut held = Vec::new();
                let mut obstacle = total(self.stated_buffer, ceiling, |so_far, piece| {
                    begin(so_far + piece);
                    held.push(tester.fill(piece)?);
                    reached(so_far + piece);
                    Ok(())
                });
                // Later buffers may have been laid over earlier ones.
                let is_intact = |filled: &&_| tester.check(filled) != Err(Obstacle::Corrupt);
                let intact: u64 = held.iter().filter(is_intact).map(|it| it.size).sum();
                let all = held.iter().map(|filled| filled.size).sum();
                if intact < all {
                    reached(intact);
                    obstacle = Some((all, Obstacle::Corrupt));
                }
                obstacle
            }
        };
        Ok(obstacle.map_or(at_ceiling, |(bytes, it)| SearchEnd::Obstacle(bytes, it)))
    }
}

/// A thousandth of the range, so that a search takes about ten steps on any device.
fn resolution(ceiling: u64) -> u64 {
    (ceiling / 1024 / MIB).max(1) * MIB
}

/// Tries sizes up to `ceiling`, the likeliest first. Gives the smallest that failed, and why.
fn largest<E>(
    stated: u64,
    ceiling: u64,
    mut attempt: impl FnMut(u64) -> Result<(), E>,
) -> Option<(u64, E)> {
    let stated = stated.clamp(MIB, ceiling);
    let (mut works, mut fails) = (0, None);
    for size in [stated, stated.saturating_add(MIB).min(ceiling), ceiling] {
        if size > works && fails.is_none() {
            match attempt(size) {
                Ok(()) => works = size,
                Err(why) => fails = Some((size, why)),
            }
        }
    }
    let mut fails = fails?;
    while fails.0 - works > resolution(ceiling) {
        let size = works + ((fails.0 - works) / 2 / MIB).max(1) * MIB;
        match attempt(size) {
            Ok(()) => works = size,
            Err(why) => fails = (size, why),
        }
    }
    Some(fails)
}

/// Tries sizes from just below `ceiling` down to `stated`, until one works. A refusal is quick, and a
/// success is not. Wrong data ends it, since that driver cannot be trusted with any.
fn downwards(
    stated: u64,
    ceiling: u64,
    mut attempt: impl FnMut(u64) -> Result<(), Obstacle>,
) -> Option<(u64, Obstacle)> {
    let sizes = (1..64).rev().map(|parts| ceiling / 64 * parts / MIB * MIB);
    let mut last = None;
    for size in sizes.take_while(|it| *it > stated) {
        match attempt(size) {
            Ok(()) => return last,
            Err(Obstacle::Corrupt) => return Some((size, Obstacle::Corrupt)),
            Err(obstacle) => last = Some((size, obstacle)),
        }
    }
    last
}

/// Adds pieces up to `ceiling`, smaller ones after each failure. Gives the last total that failed.
fn total<E>(
    stated: u64,
    ceiling: u64,
    mut add: impl FnMut(u64, u64) -> Result<(), E>,
) -> Option<(u64, E)> {
    let (mut so_far, mut piece) = (0, stated.clamp(2 * MIB, LARGEST_PIECE));
    while so_far < ceiling {
        let left = ceiling - so_far;
        // Never leave a remainder too small to be a piece.
        let size = match left.checked_sub(piece) {
            Some(1..MIB) => left - MIB,
            _ => piece.min(left),
        };
        match add(so_far, size) {
            Ok(()) => so_far += size,
            Err(why) if size <= resolution(ceiling).max(2 * MIB) => {
                return Some((so_far + size, why));
            }
            Err(_) => piece = (size / 2).max(2 * MIB),
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    const SIZES: std::ops::Range<u64> = MIB..1 << 38;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_largest_buffer_is_found_in_few_steps_below_the_ceiling(stated in SIZES, ceiling in SIZES, real in SIZES) {
            let mut tried = Vec::new();
            let failed = largest(stated, ceiling, |size| {
                tried.push(size);
                if size <= real { Ok(()) } else { Err(()) }
            });
            let found = tried.iter().copied().filter(|&size| size <= real).max().unwrap_or(0);
            prop_assert!(tried.len() <= 15 && tried.iter().all(|size| (MIB..=ceiling).contains(size)));
            prop_assert!(real.min(ceiling) - found <= resolution(ceiling));
            prop_assert_eq!(failed.is_some(), real < ceiling);
        }

        #[test]
        fn going_down_comes_near_the_real_limit_with_one_success_at_most(stated in SIZES, ceiling in SIZES, real in SIZES) {
            let (mut passed, refusal) = (Vec::new(), Obstacle::HostLow(HostRoom { bound: clwhy_model::HostBound::Machine, limit: 0, left: 0 }));
            downwards(stated, ceiling, |size| (size <= real).then(|| passed.push(size)).ok_or(refusal.clone()));
            prop_assert!(passed.len() <= 1 && passed.iter().all(|it| *it > stated && *it < ceiling));
            prop_assert!(passed.pop().unwrap_or(stated) + ceiling / 64 + 2 * MIB >= real.min(ceiling));
        }

        #[test]
        fn a_limit_that_is_enforced_as_stated_is_found_to_the_byte_in_two_steps(stated in SIZES) {
            let mut tried = Vec::new();
            largest(stated, stated * 4, |size| {
                tried.push(size);
                if size <= stated { Ok(()) } else { Err(()) }
            });
            prop_assert_eq!(tried, [stated, stated + MIB]);
        }

        #[test]
        fn the_total_comes_close_to_the_real_one_and_never_passes_the_ceiling(stated in 64 * MIB..1 << 38, ceiling in SIZES, real in SIZES) {
            let mut held = 0;
            let failed = total(stated, ceiling, |so_far, piece| {
                assert!(so_far == held && held + piece <= ceiling && (MIB..=stated).contains(&piece));
                (held + piece <= real).then(|| held += piece).ok_or(())
            });
            prop_assert!(real.min(ceiling) - held <= resolution(ceiling).max(2 * MIB));
            prop_assert_eq!(failed.is_some(), real < ceiling);
        }
    }
}
