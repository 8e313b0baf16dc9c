//! The commands of one queue.

use super::command::Lane;
use super::{Ancestry, Command, Launch};
use crate::{Site, lock};
use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// With more independent commands in flight than this, the rest count as following each other.
pub(super) const MOST_LANES: usize = 32;

/// How a command relates to the others of an out-of-order queue.
#[derive(Clone, Copy, Default)]
pub struct Fence {
    pub waits_for_all: bool,
    pub holds_back_later: bool,
}

pub struct Timeline {
    in_order: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Each with the number of its last command.
    lanes: Vec<(Arc<Lane>, u64)>,
    /// What any command so far waits for.
    waited_for: Ancestry,
    /// What the next command of an out-of-order queue waits for, through barriers.
    floor: Ancestry,
}

fn new_lane(queue: u64) -> (Arc<Lane>, u64) {
    let lane = Lane {
        queue,
        ..Lane::default()
    };
    (Arc::new(lane), 0)
}

/// The oldest launch that has ended or was repeated, so that a loop does not hide those before it.
#[inline(never)]
fn least_telling(launches: &VecDeque<(u64, Launch)>, ended: u64) -> usize {
    let is_spent = |(index, (number, it)): (usize, &(u64, Launch))| {
        let is_repeat = |(_, later): &(u64, Launch)| {
            later.site == it.site
                && (Arc::ptr_eq(&later.kernel, &it.kernel) || later.kernel == it.kernel)
        };
        *number <= ended || launches.range(index + 1..).any(is_repeat)
    };
    launches
        .iter()
        .enumerate()
        .position(is_spent)
        .unwrap_or_default()
}

impl State {
    fn everything(&self) -> Ancestry {
        let mut everything = self.waited_for.clone();
        for (lane, last) in &self.lanes {
            if *last > lane.ended.load(Relaxed) {
                everything.reach(lane, *last);
            }
        }
        everything
    }

    /// A lane whose last command comes before one that waits for `waits`.
    fn lane_after(&mut self, waits: &Ancestry) -> usize {
        let free = |(lane, last): &(Arc<Lane>, u64)| {
            lane.ended.load(Relaxed) >= *last || waits.reaches(lane, *last)
        };
        self.lanes.iter().position(free).unwrap_or_else(|| {
            if self.lanes.len() < MOST_LANES {
                self.lanes.push(new_lane(self.lanes[0].0.queue));
            }
            self.lanes.len() - 1
        })
    }
}

impl Timeline {
    pub fn new(in_order: bool) -> Self {
        static QUEUES: AtomicU64 = AtomicU64::new(0);
        let lanes = vec![new_lane(QUEUES.fetch_add(1, Relaxed))];
        let state = Mutex::new(State {
            lanes,
            ..State::default()
        });
        Self { in_order, state }
    }

    /// Every command so far: what `clFinish` waits for.
    pub fn everything(&self) -> Ancestry {
        lock(&self.state).everything()
    }

    /// How many commands it has had.
    pub fn length(&self) -> u64 {
        lock(&self.state).lanes.iter().map(|(_, last)| last).sum()
    }

    pub fn flush(&self) {
        for (lane, last) in &lock(&self.state).lanes {
            lane.flushed.store(*last, Relaxed);
        }
    }

    /// What the next command will wait for, beside its wait list.
    pub fn next_waits_for(&self) -> Ancestry {
        match self.in_order {
            true => self.everything(),
            false => lock(&self.state).floor.clone(),
        }
    }

    /// Adds a command that has this wait list. A launch comes with its kernel and the time.
    #[inline]
    pub fn enqueue(
        &self,
        site: Site,
        wait_list: &Ancestry,
        fence: Fence,
        launch: Option<(&Arc<str>, Duration)>,
    ) -> Command {
        let mut state = lock(&self.state);
        let first = &state.lanes[0].0;
        let is_plain =
            self.in_order && wait_list.is_within(first) && state.waited_for.is_within(first);
        let (waits, index) = match is_plain {
            true => (None, 0),
            false => self.place(&mut state, wait_list, fence),
        };
        let (lane, last) = &mut state.lanes[index];
        *last += 1;
        let command = Command {
            site,
            lane: lane.clone(),
            number: *last,
            waits,
        };
        if fence.holds_back_later && !self.in_order {
            state.floor = command.ancestry();
        }
        drop(state);
        if let Some((kernel, now)) = launch {
            note_launch(&command, kernel, now);
        }
        command
    }

    /// What a new command waits for beside its lane, and that lane's index.
    #[inline(never)]
    fn place(
        &self,
        state: &mut State,
        wait_list: &Ancestry,
        fence: Fence,
    ) -> (Option<Arc<Ancestry>>, usize) {
        state.waited_for.merge(wait_list);
        let (mut waits, index) = if self.in_order {
            (state.waited_for.clone(), 0)
        } else {
            let mut waits = match fence.waits_for_all {
                true => state.everything(),
                false => state.floor.clone(),
            };
            waits.merge(wait_list);
            let index = state.lane_after(&waits);
            (waits, index)
        };
        waits.leave_out(&state.lanes[index].0);
        ((!waits.is_empty()).then(|| Arc::new(waits)), index)
    }
}

#[inline]
fn note_launch(command: &Command, kernel: &Arc<str>, since: Duration) {
    let mut launches = lock(&command.lane.launches);
    let mut name = None;
    if launches.len() == Launch::MOST_REMEMBERED {
        let is_repeat = |(_, it): &mut (u64, Launch)| {
            it.site == command.site && Arc::ptr_eq(&it.kernel, kernel)
        };
        let dropped = launches.pop_front_if(is_repeat).or_else(|| {
            let index = least_telling(&launches, command.lane.ended.load(Relaxed));
            launches.remove(index)
        });
        name = dropped.map(|(_, it)| it.kernel);
    }
    // In a loop, that spares the reference count.
    let name = name.filter(|it| Arc::ptr_eq(it, kernel));
    let launch = Launch {
        kernel: name.unwrap_or_else(|| kernel.clone()),
        site: command.site,
        since,
    };
    launches.push_back((command.number, launch));
}
