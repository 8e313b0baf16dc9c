//! The commands of one queue.

use super::chain::{Chain, RunningLaunch};
use super::clock::VectorClock;
use super::command::Command;
use super::trie::Stage;
use crate::{Site, lock};
use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// With more independent commands in flight than this, the rest count as following each other.
const MOST_CHAINS: usize = 1 << 16;
/// So many chains are tried in turn before a new one is made.
const MOST_TRIED: usize = 8;

/// How a command relates to the others of an out-of-order queue.
#[derive(Clone, Copy, Default)]
pub struct Fence {
    pub waits_for_all: bool,
    pub holds_back_later: bool,
}

pub struct Timeline {
    in_order: bool,
    state: Mutex<Chains>,
    ran_out: AtomicBool,
}

#[derive(Default)]
struct Chains {
    chains: Vec<ChainEnd>,
    /// The chain to try next.
    turn: usize,
    commands: u64,
    /// The chains that have had a command since the last flush.
    unflushed: Vec<usize>,
    /// The chains of an out-of-order queue whose last command is not in `waited_for`.
    ungathered: Vec<usize>,
    /// What any command so far waits for. An out-of-order queue gathers its own commands here too.
    waited_for: VectorClock,
    /// What the next command of an out-of-order queue waits for, through barriers.
    floor: VectorClock,
}

struct ChainEnd {
    chain: Arc<Chain>,
    /// The number of its last command.
    last: u64,
    is_flushed: bool,
    is_gathered: bool,
}

impl ChainEnd {
    /// A queue goes by the id of its first chain.
    fn new(index: usize, queue: Option<u64>) -> Self {
        static CHAINS: AtomicU64 = AtomicU64::new(0);
        let id = CHAINS.fetch_add(1, Relaxed);
        let chain = Chain {
            id,
            index,
            queue: queue.unwrap_or(id),
            ..Chain::default()
        };
        Self {
            chain: Arc::new(chain),
            last: 0,
            is_flushed: true,
            is_gathered: true,
        }
    }

    /// Whether its last command comes before one that waits for `waits`.
    fn is_free(&self, waits: &VectorClock) -> bool {
        self.chain.passed(Stage::MayHaveEnded) >= self.last
            || waits.reached(&self.chain) >= self.last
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
    let spent = launches.iter().enumerate().position(is_spent);
    spent.unwrap_or_default()
}

impl Chains {
    fn everything(&mut self) -> VectorClock {
        let is_open = |it: &ChainEnd| it.last > it.chain.passed(Stage::Ended);
        for index in self.ungathered.drain(..) {
            let end = &mut self.chains[index];
            end.is_gathered = true;
            if is_open(end) {
                self.waited_for.reach(&end.chain, end.last);
            }
        }
        let (mut everything, first) = (self.waited_for.clone(), &self.chains[0]);
        if is_open(first) {
            everything.reach(&first.chain, first.last);
        }
        everything
    }

    /// A chain for a command that waits for `waits`. None if there are too many.
    fn chain_after(&mut self, waits: &VectorClock) -> Option<usize> {
        let (count, queue) = (self.chains.len(), self.chains[0].chain.queue);
        let awaited = waits.head().filter(|it| it.chain.queue == queue);
        let in_turn = (0..count.min(MOST_TRIED)).map(|_| {
            self.turn = (self.turn + 1) % count;
            self.turn
        });
        let mut tried = awaited.map(|it| it.chain.index).into_iter().chain(in_turn);
        let free = tried.find(|it| self.chains[*it].is_free(waits));
        if free.is_some() || count == MOST_CHAINS {
            return free;
        }
        self.chains.push(ChainEnd::new(count, Some(queue)));
        Some(count)
    }
}

impl Timeline {
    pub fn new(in_order: bool) -> Self {
        let state = Mutex::new(Chains {
            chains: vec![ChainEnd::new(0, None)],
            ..Chains::default()
        });
        Self {
            in_order,
            state,
            ran_out: AtomicBool::new(false),
        }
    }

    /// Every command so far: what `clFinish` waits for.
    pub fn everything(&self) -> VectorClock {
        lock(&self.state).everything()
    }

    /// How many commands it has had.
    pub fn length(&self) -> u64 {
        lock(&self.state).commands
    }

    /// Whether a command has come to count as following another, for want of a chain, since this
    /// was last asked.
    #[inline]
    pub fn has_run_out(&self) -> bool {
        self.ran_out.load(Relaxed) && self.ran_out.swap(false, Relaxed)
    }

    pub fn flush(&self) {
        let state = &mut *lock(&self.state);
        for index in state.unflushed.drain(..) {
            let end = &mut state.chains[index];
            end.is_flushed = true;
            end.chain.flushed.store(end.last, Relaxed);
        }
    }

    /// What the next command will wait for, beside its wait list.
    pub fn next_waits_for(&self) -> VectorClock {
        match self.in_order {
            true => self.everything(),
            false => lock(&self.state).floor.clone(),
        }
    }

    /// Adds a command that has this wait list. A launch comes with its kernel and the time.
    #[inline(always)]
    pub fn enqueue(
        &self,
        site: Site,
        wait_list: &VectorClock,
        fence: Fence,
        launch: Option<(&Arc<str>, Duration)>,
    ) -> Command {
        let mut state = lock(&self.state);
        let first = &state.chains[0].chain;
        let is_plain =
            self.in_order && wait_list.is_within(first) && state.waited_for.is_within(first);
        let (waits, index) = match is_plain {
            true => (None, 0),
            false => self.place(&mut state, wait_list, fence),
        };
        state.commands += 1;
        if std::mem::take(&mut state.chains[index].is_flushed) {
            state.unflushed.push(index);
        }
        let end = &mut state.chains[index];
        end.last += 1;
        let command = Command {
            site,
            chain: end.chain.clone(),
            number: end.last,
            waits,
        };
        if fence.holds_back_later && !self.in_order {
            state.floor = command.clock();
        }
        drop(state);
        if let Some((kernel, now)) = launch {
            note_launch(&command, kernel, now);
        }
        command
    }

    /// Adds a command that waits only for its queue.
    #[cfg(test)]
    pub fn any_command(&self) -> Command {
        self.enqueue(Site::ANY, &VectorClock::default(), Fence::default(), None)
    }

    /// What a new command waits for beside its chain, and that chain's index.
    #[inline(never)]
    fn place(
        &self,
        state: &mut Chains,
        wait_list: &VectorClock,
        fence: Fence,
    ) -> (Option<Arc<VectorClock>>, usize) {
        state.waited_for.merge(wait_list);
        let (mut waits, index) = if self.in_order {
            (state.waited_for.clone(), 0)
        } else {
            let mut waits = match fence.waits_for_all {
                true => state.everything(),
                false => state.floor.clone(),
            };
            waits.merge(wait_list);
            let index = state.chain_after(&waits).unwrap_or_else(|| {
                self.ran_out.store(true, Relaxed);
                state.turn
            });
            if std::mem::take(&mut state.chains[index].is_gathered) {
                state.ungathered.push(index);
            }
            (waits, index)
        };
        waits.leave_out(&state.chains[index].chain);
        ((!waits.is_empty()).then(|| Arc::new(waits)), index)
    }
}

#[inline]
fn note_launch(command: &Command, kernel: &Arc<str>, since: Duration) {
    let mut launches = lock(&command.chain.launches);
    let is_repeat =
        |(_, it): &(u64, RunningLaunch)| it.site == command.site && Arc::ptr_eq(&it.kernel, kernel);
    if launches.len() == RunningLaunch::MOST_REMEMBERED {
        // A loop's launches take turns, and each finds its earlier self in front.
        if let Some(oldest) = launches.front_mut().filter(|it| is_repeat(it)) {
            (oldest.0, oldest.1.since) = (command.number, since);
            return launches.rotate_left(1);
        }
        let index = least_telling(&launches, command.chain.ended.load(Relaxed));
        launches.remove(index);
    }
    let (kernel, site) = (kernel.clone(), command.site);
    launches.push_back((
        command.number,
        RunningLaunch {
            kernel,
            site,
            since,
        },
    ));
}
