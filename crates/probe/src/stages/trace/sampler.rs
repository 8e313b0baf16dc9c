//! Chooses the commands to time, where timing all would slow the program.
//!
//! On NVIDIA's driver a timed launch takes about 11 microseconds more than an untimed one, so what
//! is [`SHARED`] costs 2% of a thread's time. Each kind of command has an allowance of its own
//! besides, so that a rare one is always timed, however many others surround it.

use clwhy_model::StackId;
use rustc_hash::FxHashMap;

const MOST_KINDS: usize = 1 << 14;
const SHARED: RateLimit = RateLimit {
    at_once: 1000,
    each_second: 2000,
};
const OWN: RateLimit = RateLimit {
    at_once: 100,
    each_second: 10,
};

struct RateLimit {
    at_once: u64,
    each_second: u64,
}

impl RateLimit {
    /// `spent` is the time up to which it has been used, in nanoseconds.
    #[inline(always)]
    fn take(&self, spent: &mut u64, now: u64) -> bool {
        let interval = 1_000_000_000 / self.each_second;
        let then = now.max(*spent) + interval;
        let is_allowed = then <= now + self.at_once * interval;
        if is_allowed {
            *spent = then;
        }
        is_allowed
    }
}

/// A stack, a kernel's identity or 0, and the magnitude of the size.
type CommandKind = (StackId, u64, u32);

#[derive(Default)]
pub struct CommandSampler {
    shared: u64,
    own: FxHashMap<CommandKind, u64>,
}

impl CommandSampler {
    pub fn takes(&mut self, kind: CommandKind, now: u64) -> bool {
        if self.own.len() >= MOST_KINDS {
            self.own.clear();
        }
        SHARED.take(&mut self.shared, now) | OWN.take(self.own.entry(kind).or_default(), now)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many of each kind are timed in 2 seconds, with a command each `pause` nanoseconds.
    fn timed<const KINDS: usize>(pause: u64, kind_of: impl Fn(u64) -> usize) -> [u64; KINDS] {
        let (mut sampler, mut timed) = (CommandSampler::default(), [0; KINDS]);
        for step in 0..2_000_000_000 / pause {
            let kind = kind_of(step);
            timed[kind] += u64::from(sampler.takes((StackId(1), kind as u64, 0), step * pause));
        }
        timed
    }

    #[test]
    fn commands_at_a_modest_rate_are_all_timed() {
        assert_eq!(timed(500_000, |_| 0), [4000]);
    }

    #[test]
    fn a_flood_of_one_kernel_is_thinned_and_takes_nothing_from_a_rare_one() {
        let [flood, rare] = timed(5000, |step| usize::from(step % 4000 == 7));
        assert!(
            (4900..5100).contains(&flood) && rare == 100,
            "{flood} {rare}"
        );
    }

    #[test]
    fn a_loop_of_many_kernels_costs_little_more_than_one_of_a_single_kernel() {
        let timed = timed::<40>(5000, |step| step as usize % 40);
        assert!(timed.iter().all(|it| *it > 110) && timed.iter().sum::<u64>() < 9000);
    }
}
