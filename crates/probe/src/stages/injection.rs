//! Counts the calls of each site, and fails those that the clwhy process names.
//!
//! Only that process can tell which line a stack stands for, so it is asked once about each.

use crate::os;
use crate::runtime::{CallInProgress, PerProcess, Process, Refuser, outcome_of, refuse};
use clwhy_api::param::Meaning;
use clwhy_api::status::CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
use clwhy_api::{Address, CallId, Effect, Functions, Handle, Kind, Status, Words};
use clwhy_channel::Injection;
use clwhy_model::host::{CallOrigin, ProgramMemory};
use clwhy_model::injection;
use clwhy_model::rules::sweep::resource_error;
use clwhy_model::{FindingId, Passage, Site, lock};
use rustc_hash::FxHashMap;
use std::sync::Mutex;

/// A program that retries for ever must not be handed events for ever.
const MOST_FAILED_EVENTS: usize = 4096;

pub struct Injector {
    settings: Injection,
    state: Mutex<InjectionState>,
}

#[derive(Default)]
struct InjectionState {
    slots: FxHashMap<Site, usize>,
    /// The function that has failed in this process.
    failed: Option<CallId>,
    failed_events: FxHashMap<u64, FindingId>,
}

pub static INJECTOR: PerProcess<Injector> = PerProcess::new();

/// Returns the calls that it must see.
pub fn start(injection: Option<&Injection>) -> &'static [CallId] {
    INJECTOR.set(injection.map(|it| Injector {
        settings: it.clone(),
        state: Mutex::default(),
    }));
    injection.map_or(&[], |_| CallId::ALL)
}

impl Injector {
    /// What the call returns, if it is not to reach the driver.
    pub fn intercept(
        &self,
        call: &CallInProgress,
        passage: &mut Passage,
        words: &Words,
    ) -> Option<u64> {
        let error = resource_error(call.id).filter(|_| !call.is_called_by_driver())?;
        let (status, cause) = match self.is_due(call) {
            true => (error, None),
            // Drivers differ on a command behind a failed event, and some never end it.
            false => (
                CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
                Some(self.failure_awaited(call, words)?),
            ),
        };
        call.refuser.set(Refuser::Injection);
        let returned = refuse(call.id, words, status);
        if self.settings.scribbles {
            scribble(call.id, words);
        }
        call.entry.finish(call.id, status);
        let event = self.hand_out_failed_event(call, words, status);
        let root = passage.fail_on_purpose(outcome_of(call.id, words, returned), cause);
        lock(&self.state).failed_events.extend(event.zip(root));
        Some(returned)
    }

    fn is_due(&self, call: &CallInProgress) -> bool {
        let process = call.thread.process;
        let site = Site {
            call: call.id,
            stack: call.full_stack(),
        };
        let mut state = lock(&self.state);
        let next = state.slots.len();
        let slot = *state.slots.entry(site).or_insert(next);
        let is_named = slot == next && process.link.is_to_fail(site, slot);
        if is_named && state.failed.replace(call.id).is_none() {
            os::on_exit(exiting);
        }
        let fails = is_named || (self.settings.persistent && state.failed == Some(call.id));
        match process.shared.sites.site(slot) {
            Some(tally) => tally.note_call(fails),
            None => process.shared.note_loss(),
        }
        fails
    }

    fn failure_awaited(&self, call: &CallInProgress, words: &Words) -> Option<FindingId> {
        let (mut listed, state) = (call.wait_list(words)?, lock(&self.state));
        listed.find_map(|event| state.failed_events.get(&event.0).copied())
    }

    fn hand_out_failed_event(
        &self,
        call: &CallInProgress,
        words: &Words,
        status: Status,
    ) -> Option<u64> {
        let variable = words[call.id.spec().position(Meaning::EventOut)?];
        // A failed call need not touch the variable, so a program may count on the event in it.
        let held = call.word(Address(variable))?;
        let is_in_use = call.live_context(Kind::Event, held).is_some();
        if is_in_use || lock(&self.state).failed_events.len() >= MOST_FAILED_EVENTS {
            return None;
        }
        let context = call.live_context(Kind::Queue, words[0])?;
        let driver = call.driver();
        // SAFETY: the context is that of a live queue, the event is new, and the program gave this
        // variable for the call to write to.
        unsafe {
            let event = driver.clCreateUserEvent(context).ok()?;
            let _ = driver.clSetUserEventStatus(event, status.0);
            // It is never freed, so its handle is never reused.
            let _ = driver.clRetainEvent(event);
            (variable as *mut Handle).write_unaligned(event);
            Some(event.0)
        }
    }

    pub fn count_what_is_left(&self, process: &Process) {
        let state = lock(&self.state);
        let born = injection::unreleased(&process.model);
        let slots = born.iter().filter_map(|site| state.slots.get(site));
        let tallies = slots.filter_map(|slot| process.shared.sites.site(*slot));
        tallies.for_each(|tally| tally.note_left());
    }
}

/// A read's bytes show as text and as numbers of any type; a query's make small sizes.
fn scribble(call: CallId, words: &Words) {
    let fill = |address: u64, byte, size: u64| {
        if address != 0 {
            // SAFETY: the program gave this memory for the call to write to.
            unsafe { (address as *mut u8).write_bytes(byte, size as usize) };
        }
    };
    match (call.spec().effect, &words[..call.spec().params.len()]) {
        (Effect::Answers, &[.., size, value, size_out]) => {
            fill(value, 1, size);
            fill(size_out, 1, 2);
        }
        _ if call == CallId::clEnqueueReadBuffer => fill(words[5], b'A', words[4]),
        _ => {}
    }
}

/// Runs before the handlers and destructors that were registered up to the failure.
fn exiting(status: i32) {
    if let Some(process) = Process::started() {
        process.shared.sites.note_exiting(status as u8);
    }
}
