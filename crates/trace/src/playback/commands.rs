//! Joins each command to the times that come for it later.

use super::clock::DeviceClock;
use crate::objects::{Detail, Object};
use crate::observer::{Call, Command, Execution};
use clwhy_api::{CallId, Status};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// Further commands at one time share the lane that is free first.
const MOST_LANES: usize = 256;

#[derive(Default)]
pub struct Commands {
    /// By event, each with the times between which the driver took it.
    pending: FxHashMap<u64, (Command, [u64; 2])>,
    clocks: FxHashMap<u64, DeviceClock>,
}

pub fn command_of(call: &Call, queue: Option<Rc<Object>>, execution: Execution) -> Command {
    let mut objects = call.rows.used.iter().map(|it| &it.object);
    let subject = objects.find(|it| it.kernel_name().is_some() || it.as_memory().is_some());
    let sizes = |position| {
        let item = (call.id == CallId::clEnqueueNDRangeKernel).then(|| call.given_item(position));
        let words = item.flatten().map_or(&[][..], |it| it.words);
        std::array::from_fn(|index| words.get(index).copied().unwrap_or(0))
    };
    Command {
        call: call.id,
        thread: call.thread.clone(),
        depth: call.depth,
        place: call.place.clone(),
        enqueued: call.start,
        queue: queue.or_else(|| Some(call.used(*call.words().first()?)?.object.clone())),
        subject: subject.cloned(),
        bytes: bytes_of(call),
        work_sizes: [sizes(4), sizes(5)],
        arguments: subject.and_then(|it| Some(it.arguments()?.borrow().clone())),
        execution,
    }
}

/// How much a command reads, writes, copies, fills or maps.
pub fn bytes_of(call: &Call) -> Option<u64> {
    let mut objects = call.rows.used.iter().map(|it| &it.object);
    match call.id {
        CallId::clEnqueueNDRangeKernel | CallId::clEnqueueMemAdviseINTEL => None,
        CallId::clEnqueueUnmapMemObject => objects.find_map(|it| match it.detail {
            Detail::Mapping { written } => written,
            _ => None,
        }),
        _ => call.word("size").or_else(|| {
            let region = call.given_item(call.position("region")?)?.words;
            let element = match call.id.name().contains("Image") {
                true => objects.find_map(|it| it.as_memory()?.pixel_size)?,
                false => 1,
            };
            region.iter().copied().try_fold(element, u64::checked_mul)
        }),
    }
}

impl Commands {
    /// Returns an earlier command whose event this one has, and whose times never came.
    pub fn expect(&mut self, event: u64, command: Command, taken: [u64; 2]) -> Option<Command> {
        Some(self.pending.insert(event, (command, taken))?.0)
    }

    /// The times are when it was queued by the device's clock, how long it waited and how long it ran.
    pub fn end(&mut self, event: u64, status: i32, times: Option<[u64; 3]>) -> Option<Command> {
        let (mut command, [earliest, latest]) = self.pending.remove(&event)?;
        let queue = command.queue.as_ref().and_then(|it| it.as_queue());
        command.execution = match (times, queue) {
            _ if status < 0 => Execution::Failed(Status(status)),
            // Some drivers accept profiling and answer with zeros.
            (Some([queued, waited, ran]), Some(queue)) if queued > 0 && ran as i64 >= 0 => {
                let clock = self.clocks.entry(queue.device).or_default();
                let queued = clock.place(queued, earliest, latest);
                let start = queued.saturating_add((waited as i64).max(0) as u64);
                take_lane(&mut queue.lanes.borrow_mut(), queue.in_order, start, ran)
            }
            _ => Execution::Unknown,
        };
        Some(command)
    }

    /// Those whose times never came, in order.
    pub fn abandon(&mut self) -> Vec<Command> {
        let mut left = Vec::from_iter(self.pending.drain().map(|(_, it)| it.0));
        left.sort_by_key(|it| it.enqueued);
        left
    }
}

fn take_lane(lanes: &mut Vec<u64>, in_order: bool, start: u64, ran: u64) -> Execution {
    /// A correction of the device's clock can move a command onto the end of the one before.
    const SLACK: u64 = 5000;
    let slack = if in_order { SLACK } else { 0 };
    let free = (lanes.iter()).position(|end| *end <= start.saturating_add(slack));
    let lane = free.unwrap_or_else(|| {
        lanes.extend((lanes.len() < MOST_LANES).then_some(0));
        (0..lanes.len()).min_by_key(|it| lanes[*it]).unwrap_or(0)
    });
    let start = start.max(lanes[lane]);
    let end = start.saturating_add(ran);
    lanes[lane] = end;
    Execution::Ran { start, end, lane }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), ..Default::default() })]

        #[test]
        fn commands_keep_their_length_and_never_overlap_in_a_lane(
            commands in proptest::collection::vec((0..90_000u64, 0..30_000u64), 0..40),
            in_order: bool,
        ) {
            let (mut lanes, mut ends) = (Vec::new(), [0; MOST_LANES]);
            for (wanted, ran) in commands {
                let Execution::Ran { start, end, lane } = take_lane(&mut lanes, in_order, wanted, ran)
                else {
                    unreachable!()
                };
                prop_assert!(start >= ends[lane] && end - start == ran);
                prop_assert!(start == wanted || in_order && (wanted..=wanted + 5000).contains(&start));
                ends[lane] = end;
            }
        }
    }
}
