//! The sums behind one row of a table.

use crate::observer::{Call, CallEnd, Command, Execution};
use clwhy_channel::trace::work_items;
use rustc_hash::FxHashMap;
use serde::Serialize;
use std::rc::Rc;

/// Times are in nanoseconds.
#[derive(Clone, Default, Serialize)]
pub struct Row {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub device: Option<String>,
    pub count: u64,
    pub failed: u64,
    /// How many of them the times are of.
    pub timed: u64,
    /// How many were left out of a sample, and are in `total` with the mean of their like.
    pub estimated: u64,
    pub total: Option<u64>,
    pub mean: Option<u64>,
    pub min: Option<u64>,
    pub max: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes_per_second: Option<f64>,
}

#[derive(Clone, Default)]
pub struct Sums {
    /// Without what is worked out from the strata.
    row: Row,
    all: Stratum,
    /// Commands by their stack and the magnitude of their size, as the probe samples them. The mean
    /// of all would weigh a flood of short ones no more than the few of them that were timed.
    strata: FxHashMap<(usize, u32), Stratum>,
}

#[derive(Clone, Copy, Default)]
struct Stratum {
    timed: u64,
    time: u128,
    skipped: u64,
    /// Of the timed and the skipped.
    bytes: u128,
}

impl Stratum {
    fn add_time(&mut self, time: u64) {
        self.timed += 1;
        self.time += u128::from(time);
    }

    /// How long so many would take that are like these.
    fn time_of(&self, count: u64) -> Option<u128> {
        (self.time.saturating_mul(count.into())).checked_div(self.timed.into())
    }
}

impl Sums {
    pub fn count(&self) -> u64 {
        self.row.count
    }

    fn add_time(&mut self, time: u64) {
        self.all.add_time(time);
        self.row.min = Some(self.row.min.map_or(time, |it| it.min(time)));
        self.row.max = self.row.max.max(Some(time));
    }

    pub fn add_call(&mut self, call: &Call) {
        self.row.count += 1;
        self.row.failed += u64::from(!call.has_succeeded());
        if call.exit == CallEnd::Returned {
            self.add_time(call.duration());
        }
    }

    pub fn add_command(&mut self, command: &Command) {
        self.row.count += 1;
        if let Some(bytes) = command.bytes {
            self.row.bytes = Some(self.row.bytes.unwrap_or(0).saturating_add(bytes));
        }
        let size = (command.bytes).unwrap_or_else(|| work_items(command.work_sizes[0]));
        let kind = (Rc::as_ptr(&command.place).addr(), size.leading_zeros());
        let stratum = self.strata.entry(kind).or_default();
        match command.execution {
            Execution::Ran { start, end, .. } => {
                stratum.add_time(end - start);
                stratum.bytes += u128::from(command.bytes.unwrap_or(0));
                self.add_time(end - start);
            }
            Execution::Skipped => {
                stratum.skipped += 1;
                stratum.bytes += u128::from(command.bytes.unwrap_or(0));
                self.all.skipped += 1;
            }
            Execution::Failed(_) => self.row.failed += 1,
            Execution::Unknown => {}
        }
    }

    pub fn row(&self, name: &str, device: Option<&str>) -> Row {
        let Stratum { timed, skipped, .. } = self.all;
        let estimate = |it: &Stratum| it.time_of(it.skipped).or(self.all.time_of(it.skipped));
        let estimates = self.strata.values().filter_map(estimate);
        let total = estimates.fold(self.all.time, u128::saturating_add);
        let total = (timed > 0).then(|| u64::try_from(total).unwrap_or(u64::MAX));
        let moving = self.strata.values().filter(|it| it.bytes > 0);
        let (bytes, time) = moving.fold((0.0, 0.0), |(bytes, time), it| {
            let more = it.time as f64 + estimate(it).unwrap_or(0) as f64;
            (bytes + it.bytes as f64, time + more)
        });
        Row {
            name: name.into(),
            device: device.map(Into::into),
            timed,
            estimated: if timed > 0 { skipped } else { 0 },
            total,
            mean: total.map(|it| it / (timed + skipped)),
            bytes_per_second: (time > 0.0).then(|| bytes / time * 1e9),
            ..self.row.clone()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::observer::Thread;
    use clwhy_api::CallId;

    #[test]
    fn untimed_commands_last_as_long_as_the_timed_ones_of_their_size() {
        let mut command = Command {
            call: CallId::clEnqueueReadBuffer,
            thread: Rc::new(Thread::new(Rc::default(), 1, String::new())),
            depth: 0,
            place: Rc::default(),
            enqueued: 0,
            queue: None,
            subject: None,
            bytes: None,
            work_sizes: Default::default(),
            arguments: None,
            execution: Execution::Skipped,
        };
        let ran = |end| Execution::Ran {
            start: 0,
            end,
            lane: 0,
        };
        let mut sums = Sums::default();
        for (count, bytes, execution) in [
            (1, 4, ran(2)),
            (99, 4, Execution::Skipped),
            (1, 1600, ran(800)),
        ] {
            (command.bytes, command.execution) = (Some(bytes), execution);
            (0..count).for_each(|_| sums.add_command(&command));
        }
        let row = sums.row("", None);
        assert_eq!((row.total, row.bytes_per_second), (Some(1000), Some(2e9)));
        assert_eq!((row.timed, row.estimated, row.mean), (2, 99, Some(9)));
    }
}
