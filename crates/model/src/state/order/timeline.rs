//! The commands of one queue.

use super::ancestry::Ancestry;
use super::command::Command;
use super::lane::{Lane, RunningLaunch};
use super::trie::Stage;
use crate::{Site, lock};
use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// With more independent commands in flight than this, the rest count as following each other.
const MOST_LANES: usize = 1 << 16;
/// So many lanes are tried in turn before a new one is made.
const MOST_TRIED: usize = 8;

/// How a command relates to the others of an out-of-order queue.
#[derive(Clone, Copy, Default)]
pub struct Fence {
    pub waits_for_all: bool,
    pub holds_back_later: bool,
}

pub struct Timeline {
    in_order: bool,
    state: Mutex<State>,
    ran_out: AtomicBool,
}

#[derive(Default)]
struct State {
    lanes: Vec<Track>,
    /// The lane to try next.
    turn: usize,
    commands: u64,
    /// The lanes that have had a command since the last flush.
    unflushed: Vec<usize>,
    /// The lanes of an out-of-order queue whose last command is not in `waited_for`.
    ungathered: Vec<usize>,
    /// What any command so far waits for. An out-of-order queue gathers its own commands here too.
    waited_for: Ancestry,
    /// What the next command of an out-of-order queue waits for, through barriers.
    floor: Ancestry,
}

struct Track {
    lane: Arc<Lane>,
    /// The number of its last command.
    last: u64,
    is_flushed: bool,
    is_gathered: bool,
}

impl Track {
    /// A queue goes by the id of its first lane.
    fn new(index: usize, queue: Option<u64>) -> Self {
        static LANES: AtomicU64 = AtomicU64::new(0);
        let id = LANES.fetch_add(1, Relaxed);
        let lane = Lane {
            id,
            index,
            queue: queue.unwrap_or(id),
            ..Lane::default()
        };
        Self {
            lane: Arc::new(lane),
            last: 0,
            is_flushed: true,
            is_gathered: true,
        }
    }

    /// Whether its last command comes before one that waits for `waits`.
    fn is_free(&self, waits: &Ancestry) -> bool {
        self.lane.passed(Stage::MayHaveEnded) >= self.last || waits.reached(&self.lane) >= self.last
    }
}

/// The oldest launch that has ended or was repeated, so that a loop does not hide those before it.
#[inline(never)]
fn least_telling(launches: &VecDeque<(u64, RunningLaunch)>, ended: u64) -> usize {
    let is_spent = |(index, (number, it)): (usize, &(u64, RunningLaunch))| {
        let is_repeat = |(_, later): &(u64, RunningLaunch)| {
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
    fn everything(&mut self) -> Ancestry {
        let is_open = |it: &Track| it.last > it.lane.passed(Stage::Ended);
        for index in self.ungathered.drain(..) {
            let track = &mut self.lanes[index];
            track.is_gathered = true;
            if is_open(track) {
                self.waited_for.reach(&track.lane, track.last);
            }
        }
        let (mut everything, first) = (self.waited_for.clone(), &self.lanes[0]);
        if is_open(first) {
            everything.reach(&first.lane, first.last);
        }
        everything
    }

    /// A lane for a command that waits for `waits`. None if there are too many.
    fn lane_after(&mut self, waits: &Ancestry) -> Option<usize> {
        let (count, queue) = (self.lanes.len(), self.lanes[0].lane.queue);
        let awaited = waits.head().filter(|it| it.lane.queue == queue);
        let in_turn = (0..count.min(MOST_TRIED)).map(|_| {
            self.turn = (self.turn + 1) % count;
            self.turn
        });
        let mut tried = awaited.map(|it| it.lane.index).into_iter().chain(in_turn);
        tried.find(|it| self.lanes[*it].is_free(waits)).or_else(|| {
            (count < MOST_LANES).then(|| self.lanes.push(Track::new(count, Some(queue))))?;
            Some(count)
        })
    }
}

impl Timeline {
    pub fn new(in_order: bool) -> Self {
        let state = Mutex::new(State {
            lanes: vec![Track::new(0, None)],
            ..State::default()
        });
        Self {
            in_order,
            state,
            ran_out: AtomicBool::new(false),
        }
    }

    /// Every command so far: what `clFinish` waits for.
    pub fn everything(&self) -> Ancestry {
        lock(&self.state).everything()
    }

    /// How many commands it has had.
    pub fn length(&self) -> u64 {
        lock(&self.state).commands
    }

    /// Whether a command has come to count as following another, for want of a lane, since this
    /// was last asked.
    #[inline]
    pub fn has_run_out(&self) -> bool {
        self.ran_out.load(Relaxed) && self.ran_out.swap(false, Relaxed)
    }

    pub fn flush(&self) {
        let state = &mut *lock(&self.state);
        for index in state.unflushed.drain(..) {
            let track = &mut state.lanes[index];
            track.is_flushed = true;
            track.lane.flushed.store(track.last, Relaxed);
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
        let first = &state.lanes[0].lane;
        let is_plain =
            self.in_order && wait_list.is_within(first) && state.waited_for.is_within(first);
        let (waits, index) = match is_plain {
            true => (None, 0),
            false => self.place(&mut state, wait_list, fence),
        };
        state.commands += 1;
        if std::mem::take(&mut state.lanes[index].is_flushed) {
            state.unflushed.push(index);
        }
        let track = &mut state.lanes[index];
        track.last += 1;
        let command = Command {
            site,
            lane: track.lane.clone(),
            number: track.last,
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
            let index = state.lane_after(&waits).unwrap_or_else(|| {
                self.ran_out.store(true, Relaxed);
                state.turn
            });
            if std::mem::take(&mut state.lanes[index].is_gathered) {
                state.ungathered.push(index);
            }
            (waits, index)
        };
        waits.leave_out(&state.lanes[index].lane);
        ((!waits.is_empty()).then(|| Arc::new(waits)), index)
    }
}

#[inline]
fn note_launch(command: &Command, kernel: &Arc<str>, since: Duration) {
    let mut launches = lock(&command.lane.launches);
    let mut name = None;
    if launches.len() == RunningLaunch::MOST_REMEMBERED {
        let is_repeat = |(_, it): &mut (u64, RunningLaunch)| {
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
    let launch = RunningLaunch {
        kernel: name.unwrap_or_else(|| kernel.clone()),
        site: command.site,
        since,
    };
    launches.push_back((command.number, launch));
}
