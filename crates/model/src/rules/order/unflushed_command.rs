use crate::ThreadId;
use crate::rules::prelude::*;
use crate::state::order::{UnflushedDependency, VectorClock, Wait, WaitKind};
use crate::state::polls::Loop;

page! {
    /// The program depends on a command whose queue it has not flushed.
    ///
    /// A driver may keep a command from the device until its own queue is flushed: by `clFlush`,
    /// `clFinish`, `clReleaseCommandQueue`, a blocking command, or `clWaitForEvents` on one of its
    /// events. A wait on another queue, a query of the status and a callback flush nothing, and on
    /// such a driver they wait for ever.
    ///
    /// It is a note if another thread enqueued the command, since that thread may yet flush it, and
    /// for a loop that sees the end within a few queries. A loop that a wait follows is in order.
    "unflushed-command", [], ["clEnqueue*", "clWaitForEvents", "clFinish", "clGetEventInfo", "clSetEventCallback"],
    setup: "cl_command_queue other = clCreateCommandQueue(context, device, 0, NULL);\ncl_mem buffer = clCreateBuffer(context, 0, 64, NULL, NULL);\ncl_event filled;\nclEnqueueFillBuffer(queue, buffer, \"x\", 1, 0, 64, 0, NULL, &filled);",
    wrong: "clEnqueueReadBuffer(other, buffer, CL_TRUE, 0, 64, host, 1, &filled, NULL);",
    right: "clFlush(queue);\nclEnqueueReadBuffer(other, buffer, CL_TRUE, 0, 64, host, 1, &filled, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UnflushedCommand {
    dependency: UnflushedDependency,
    reliance: Reliance,
    by_another_thread: bool,
}

/// The host has waited for all of these, and the driver has been kind enough to run them.
/// `origin` is the call and the thread that waited.
pub fn check_wait(
    awaited: &VectorClock,
    origin: impl Fn() -> (Site, ThreadId),
) -> [Option<UnflushedCommand>; 2] {
    let of_wait_list = awaited.unflushed_dependency(usize::MAX).map(|it| {
        let (site, thread) = origin();
        UnflushedCommand::new(it, Reliance::WaitList(site), thread)
    });
    let of_callback = awaited.unflushed_completer().map(|mut it| {
        let (site, thread) = origin();
        let callback = std::mem::replace(&mut it.dependent, site);
        UnflushedCommand::new(it, Reliance::UserEvent(callback), thread)
    });
    [of_wait_list, of_callback]
}

/// Of a wait that does not end.
pub fn check_stall(wait: &Wait) -> Result<(), UnflushedCommand> {
    fault_if_some(wait.unflushed.clone(), |dependency| UnflushedCommand {
        reliance: match wait.kind() {
            WaitKind::Polls if dependency.dependent == wait.site => Reliance::Polling,
            WaitKind::MayAwaitCallback if dependency.dependent == wait.site => Reliance::Callback,
            _ => Reliance::WaitList(wait.site),
        },
        dependency,
        by_another_thread: false,
    })
}

impl UnflushedCommand {
    fn new(dependency: UnflushedDependency, reliance: Reliance, thread: ThreadId) -> Self {
        Self {
            by_another_thread: dependency.thread != thread,
            dependency,
            reliance,
        }
    }

    /// Of a loop that has seen the command end, and that no wait has followed.
    pub(crate) fn of_loop(it: &Loop) -> Self {
        let reliance = match it.was_brief {
            true => Reliance::BriefPolling,
            false => Reliance::Polling,
        };
        Self::new(it.dependency.clone(), reliance, it.thread)
    }

    /// The call to change.
    pub fn site(&self) -> Site {
        self.dependency.dependent
    }

    pub fn repeat_key(&self) -> impl std::hash::Hash + use<> {
        // Each later wait behind the user event rests on the same callback.
        let dependent = match self.reliance {
            Reliance::UserEvent(callback) => callback,
            _ => self.site(),
        };
        let sites = (self.dependency.command, dependent);
        let reliance = std::mem::discriminant(&self.reliance);
        (sites, reliance, self.by_another_thread)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Reliance {
    /// A command of another queue waits for it, and the host for that, at this call.
    WaitList(Site),
    Polling,
    Callback,
    /// The loop may have had a bound.
    BriefPolling,
    /// The host waits for a user event that is completed by the callback which was set here.
    UserEvent(Site),
}

impl Rule for UnflushedCommand {
    fn describe(&self) -> Diagnosis {
        let name = match &self.dependency.kernel {
            Some(kernel) => format!("a launch of `{kernel}`"),
            None => a(self.dependency.command.call.name()),
        };
        let polls = format!("polls the status of {name} whose queue was not flushed");
        let (message, help) = match self.reliance {
            Reliance::WaitList(_) => (
                format!("waits for the event of {name} on another queue, which was not flushed"),
                "call clFlush on the queue that the event comes from, before the host waits",
            ),
            Reliance::Polling => (
                format!("{polls}, and likely waits for its end"),
                "call clFlush on the queue before the loop, or wait with clWaitForEvents",
            ),
            Reliance::BriefPolling => (
                format!("{polls}, and may wait for its end"),
                "unless the loop has a bound, call clFlush on the queue before it",
            ),
            Reliance::UserEvent(_) => (
                format!(
                    "waits for a user event that is likely completed by the callback of {name}, whose queue was not flushed"
                ),
                "call clFlush on the command's queue before the host waits",
            ),
            Reliance::Callback => (
                format!(
                    "sets a callback on {name} whose queue was not flushed, and the program likely waits for it"
                ),
                "call clFlush on the queue after enqueueing the command",
            ),
        };
        let other = "another thread enqueued it, and may flush it later";
        let diagnosis = Diagnosis::new(message)
            .at(self.dependency.command, "enqueued here, with no clFlush or blocking call on its queue since")
            .note("a driver need not start a command before its queue is flushed, and then the program hangs")
            .note_if(self.by_another_thread, other)
            .help(help);
        match self.reliance {
            Reliance::WaitList(wait) if wait != self.dependency.dependent => {
                diagnosis.at(wait, "the host waits here, which does not flush that queue")
            }
            Reliance::UserEvent(callback) => {
                diagnosis.at(callback, "the callback is set here, which flushes nothing")
            }
            _ => diagnosis,
        }
    }

    fn class(&self) -> FaultClass {
        match self.by_another_thread || self.reliance == Reliance::BriefPolling {
            true => FaultClass::Harmless,
            false => FaultClass::Likely,
        }
    }

    fn key(&self) -> u64 {
        (self.class() == FaultClass::Harmless).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::state::order::{Fence, Timeline};

    #[test]
    fn a_wait_for_another_queues_command_needs_that_queue_flushed() {
        let [first, second] = [true; 2].map(Timeline::new);
        let event = first.any_command().clock();
        event.note_dependent(Site::ANY, Site::ANY);
        let awaited = second.enqueue(Site::ANY, &event, Fence::default(), None);
        let is_fine = || check_wait(&awaited.clock(), || (Site::ANY, 0))[0].is_none();
        assert!(!is_fine());
        first.flush();
        assert!(is_fine());
    }
}
