//! Launches that tell the model nothing new.
//!
//! A streak is a run of repeated launches without events, and no other call but routine ones. On a
//! context's only queue, no command can come between two of them, so the record of a launch stands
//! for its later copies in the streak. A record is renewed every few milliseconds all the same,
//! since a late failure is judged by the ages of launches.

use super::repeat::{self, Repeat};
use super::{Check, Model};
use crate::Host;
use crate::objects::Cache;
use clwhy_api::args;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// In binary digits of nanoseconds: about 4 ms.
const RENEWAL: u32 = 22;

/// Odd while a streak lasts.
#[derive(Default)]
pub struct Streaks(AtomicU64);

/// While this stays the same, so does all that a launch's record follows from.
#[derive(Clone, Copy, PartialEq)]
pub struct Moment {
    streak: u64,
    latest_serial: u64,
    period: u64,
}

impl Streaks {
    #[inline]
    fn current(&self) -> Option<u64> {
        Some(self.0.load(Relaxed)).filter(|it| it % 2 == 1)
    }

    #[inline]
    fn join(&self) -> u64 {
        (self.current()).unwrap_or_else(|| self.0.fetch_or(1, Relaxed) | 1)
    }

    #[inline]
    pub(super) fn end(&self) {
        if let Some(streak) = self.current() {
            _ = (self.0).compare_exchange(streak, streak + 1, Relaxed, Relaxed);
        }
    }
}

#[inline(always)]
fn has_no_events(call: &args::clEnqueueNDRangeKernel) -> bool {
    call.event.is_null() && call.num_events_in_wait_list == 0 && call.event_wait_list.is_null()
}

impl Model {
    #[inline(always)]
    fn moment(&self, streak: u64, host: &(impl Host + ?Sized)) -> Moment {
        Moment {
            streak,
            latest_serial: self.objects.latest_serial(),
            period: (host.now().as_nanos() >> RENEWAL) as u64,
        }
    }

    /// Whether the launch is on record already. If so, it needs no [`Check`] unless it is refused.
    #[inline(always)]
    pub fn continues_streak(
        &self,
        cache: &Cache,
        host: &impl Host,
        call: args::clEnqueueNDRangeKernel,
    ) -> Option<()> {
        let streak = self.streaks.current()?;
        (has_no_events(&call) && self.is_calm()).then_some(())?;
        let key = repeat::key(self, cache, host, call)?;
        cache.repeats.with(key, |it| {
            (it.recorded == Some(self.moment(streak, host)) && it.is_fit()).then_some(())?;
            it.echo.resound(host, it.kernel()?)
        })
    }
}

impl Check<'_> {
    /// For a repeated launch that is about to be recorded. None if it cannot be part of a streak.
    #[inline]
    pub(super) fn join_streak(&self, repeat: &Repeat) -> Option<Moment> {
        let may_join = has_no_events(&self.words.into())
            && self.context()?.hazards.has_one_lane()
            && !self.model.host_memory.follows_launch(&repeat.touches);
        may_join.then(|| self.model.moment(self.model.streaks.join(), self.host))
    }
}
