//! Launches that tell the model nothing new.
//!
//! A streak is a run of repeated launches without events, and no other call but brief ones. On a
//! context's only queue, no command can come between two of them, so the record of a launch stands
//! for its later copies in the streak. A record is renewed every few milliseconds all the same,
//! since a late failure is judged by the ages of launches.

use super::Cache;
use super::repeat::{self, Moment, Repeat, has_no_events};
use crate::{Host, Model};
use clwhy_api::args;

/// Whether the launch is on record already. If so, it needs no check unless it is refused.
#[inline(always)]
pub fn continues_streak(
    model: &Model,
    cache: &Cache,
    host: &impl Host,
    call: args::clEnqueueNDRangeKernel,
) -> bool {
    let Some(streak) = model
        .streaks
        .current()
        .filter(|_| has_no_events(&call) && model.is_calm())
    else {
        return false;
    };
    let is_on_record = |it: &Repeat| {
        it.recorded == Some(Moment::now(model, streak, host))
            && it.is_fit()
            && it
                .kernel()
                .is_some_and(|kernel| it.memo.repeat(host, kernel))
    };
    repeat::key(model, cache, host, call).is_some_and(|key| cache.repeats.any(key, is_on_record))
}
