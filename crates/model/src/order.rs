//! What orders commands, and which of them the program has seen end.
//!
//! Each queue numbers its commands. A command's [`Ancestry`] is a vector clock: for each queue, the
//! number up to which all commands come before it, and the user events that it waits for, directly
//! or not. What has ended is dropped from it, so with one in-order queue it stays empty and free.
//! On an out-of-order queue only a marker or barrier that waits for everything stands for the
//! commands before it; the others are taken to be running until one of those ends.

use crate::{Site, lock};
use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

/// How many launches of a queue are remembered until they are seen to end.
const RECENT_LAUNCHES: usize = 4;

/// A user event: a gate that the program opens by giving it a status.
pub struct Gate {
    pub born: Site,
    pub setting: OnceLock<(i32, Site)>,
}

impl Gate {
    fn is_open(&self) -> bool {
        matches!(self.setting.get(), Some((0.., _)))
    }
}

#[derive(Clone)]
pub struct Launch {
    pub kernel: Arc<str>,
    pub site: Site,
}

/// How far a queue is known to have come.
#[derive(Default)]
struct Progress {
    ended: AtomicU64,
    launches: Mutex<VecDeque<(u64, Launch)>>,
}

#[derive(Clone, Default)]
pub struct Ancestry {
    queues: smallvec::SmallVec<[(Arc<Progress>, u64); 1]>,
    gates: Vec<Arc<Gate>>,
}

impl Ancestry {
    pub fn of_gate(gate: Arc<Gate>) -> Self {
        let gates = vec![gate];
        Self {
            gates,
            ..Self::default()
        }
    }

    pub fn merge(&mut self, other: &Self) {
        for (progress, number) in &other.queues {
            self.reach(progress, *number);
        }
        self.gates.extend(other.gates.iter().cloned());
        if !other.gates.is_empty() {
            self.gates.sort_by_key(Arc::as_ptr);
            self.gates.dedup_by_key(|gate| Arc::as_ptr(gate));
        }
        self.forget_the_ended();
    }

    fn reach(&mut self, progress: &Arc<Progress>, number: u64) {
        let mut queues = self.queues.iter_mut();
        match queues.find(|(known, _)| Arc::ptr_eq(known, progress)) {
            Some((_, reached)) => *reached = number.max(*reached),
            None => self.queues.push((progress.clone(), number)),
        }
    }

    /// Only the latest gates are kept: they serve to explain a wait, and any one of them does.
    fn forget_the_ended(&mut self) {
        const MOST_GATES: usize = 16;
        self.gates.retain(|gate| !gate.is_open());
        self.gates.truncate(MOST_GATES);
        self.queues
            .retain(|(progress, number)| *number > progress.ended.load(Relaxed));
    }

    /// The program has seen all of these commands end.
    pub fn observe_end(&self) {
        for (progress, number) in &self.queues {
            progress.ended.fetch_max(*number, Relaxed);
        }
    }

    pub fn has_ended(&self) -> bool {
        let mut queues = self.queues.iter();
        queues.all(|(progress, number)| progress.ended.load(Relaxed) >= *number)
    }

    /// The user events among these that have no status yet, or a failing one.
    pub fn closed_gates(&self) -> impl Iterator<Item = &Gate> {
        let gates = self.gates.iter().map(Arc::as_ref);
        gates.filter(|gate| !gate.is_open())
    }

    /// The latest launches among these that the program has not seen end, oldest first.
    pub fn running_launches(&self) -> Vec<Launch> {
        let mut running = Vec::new();
        for (progress, reached) in &self.queues {
            let open = progress.ended.load(Relaxed) + 1..=*reached;
            let launches = lock(&progress.launches);
            let launches = launches.iter().filter(|(number, _)| open.contains(number));
            running.extend(launches.map(|(_, launch)| launch.clone()));
        }
        running
    }
}

/// How a command relates to the others of an out-of-order queue.
#[derive(Clone, Copy, Default)]
pub struct Fence {
    pub waits_for_all: bool,
    pub holds_back_later: bool,
}

pub struct Timeline {
    in_order: bool,
    progress: Arc<Progress>,
    state: Mutex<TimelineState>,
}

#[derive(Default)]
struct TimelineState {
    issued: u64,
    /// What any command so far waits for.
    everything: Ancestry,
    /// What the next command of an out-of-order queue waits for, through barriers.
    floor: Ancestry,
}

impl Timeline {
    pub fn new(in_order: bool) -> Self {
        Self {
            in_order,
            progress: Arc::default(),
            state: Mutex::default(),
        }
    }

    /// Every command so far: what `clFinish` waits for.
    pub fn everything(&self) -> Ancestry {
        let state = lock(&self.state);
        let mut everything = state.everything.clone();
        everything.reach(&self.progress, state.issued);
        everything
    }

    /// What the next command will wait for, beside its wait list.
    pub fn next_waits_for(&self) -> Ancestry {
        match self.in_order {
            true => self.everything(),
            false => lock(&self.state).floor.clone(),
        }
    }

    /// Adds a command, and returns all that has ended once it has.
    pub fn enqueue(&self, waits: &Ancestry, fence: Fence, launch: Option<Launch>) -> Ancestry {
        let mut state = lock(&self.state);
        state.issued += 1;
        state.everything.merge(waits);
        let number = state.issued;
        let mut ancestry;
        if self.in_order || fence.waits_for_all {
            ancestry = state.everything.clone();
            ancestry.reach(&self.progress, number);
        } else {
            ancestry = state.floor.clone();
            ancestry.merge(waits);
        }
        if fence.holds_back_later && !self.in_order {
            state.floor = ancestry.clone();
        }
        drop(state);
        if let Some(launch) = launch {
            let mut launches = lock(&self.progress.launches);
            if launches.len() == RECENT_LAUNCHES {
                launches.pop_front();
            }
            launches.push_back((number, launch));
        }
        ancestry
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::StackId;
    use clwhy_api::CallId;

    const SITE: Site = Site {
        call: CallId::clEnqueueNDRangeKernel,
        stack: StackId(0),
    };

    fn launch(queue: &Timeline, kernel: &str, waits: &Ancestry) -> Ancestry {
        let launch = Launch {
            kernel: kernel.into(),
            site: SITE,
        };
        queue.enqueue(waits, Fence::default(), Some(launch))
    }

    fn running(queue: &Timeline) -> Vec<String> {
        let launches = queue.everything().running_launches();
        launches.iter().map(|it| it.kernel.to_string()).collect()
    }

    fn gate() -> Arc<Gate> {
        Arc::new(Gate {
            born: SITE,
            setting: OnceLock::new(),
        })
    }

    #[test]
    fn waiting_on_one_queue_ends_what_it_waited_for_on_another() {
        let (a, b) = (Timeline::new(true), Timeline::new(true));
        let first = launch(&a, "first", &Ancestry::default());
        launch(&a, "second", &Ancestry::default());
        launch(&b, "third", &first).observe_end();
        assert_eq!(running(&a), ["second"]);
        assert!(running(&b).is_empty());
    }

    #[test]
    fn an_out_of_order_command_does_not_stand_for_earlier_ones() {
        let queue = Timeline::new(false);
        launch(&queue, "first", &Ancestry::default());
        launch(&queue, "second", &Ancestry::default()).observe_end();
        assert!(running(&queue).contains(&"first".to_owned()));
        let marker = Fence {
            waits_for_all: true,
            holds_back_later: false,
        };
        queue
            .enqueue(&Ancestry::default(), marker, None)
            .observe_end();
        assert!(running(&queue).is_empty());
    }

    #[test]
    fn a_user_event_holds_back_later_commands_until_it_is_set() {
        let (queue, gate) = (Timeline::new(true), gate());
        launch(&queue, "gated", &Ancestry::of_gate(gate.clone()));
        assert_eq!(queue.next_waits_for().closed_gates().count(), 1);
        gate.setting.get_or_init(|| (0, SITE));
        assert_eq!(queue.next_waits_for().closed_gates().count(), 0);
    }

    #[test]
    fn only_a_barrier_passes_a_user_event_on_in_an_out_of_order_queue() {
        let queue = Timeline::new(false);
        launch(&queue, "gated", &Ancestry::of_gate(gate()));
        assert_eq!(queue.next_waits_for().closed_gates().count(), 0);
        let barrier = Fence {
            waits_for_all: true,
            holds_back_later: true,
        };
        queue.enqueue(&Ancestry::default(), barrier, None);
        assert_eq!(queue.next_waits_for().closed_gates().count(), 1);
    }
}
