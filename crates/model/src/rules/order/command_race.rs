use super::overlap;
use super::reported_access::{self, ReportedAccess, UNSEEN_CALLS};
use crate::rules::prelude::*;
use crate::state::races::PendingAccess;
use crate::state::races::ViewKind;

page! {
    /// Two commands touch the same bytes, one of them writes, and nothing orders them.
    ///
    /// Only an in-order queue runs its commands one after the other. Between queues, or on an
    /// out-of-order one, order comes from a wait list, a barrier, or a wait on the host. `clFlush`
    /// and `clReleaseCommandQueue` wait for nothing.
    ///
    /// Between two transfers this is an error. What a kernel touches is inferred from its source,
    /// so that is a warning, or a note where the two may well touch different bytes.
    "command-race", [], ["clEnqueue*"],
    setup: "cl_command_queue other = clCreateCommandQueue(context, device, 0, NULL);\ncl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 64, host, NULL);\ncl_event filled;\nclEnqueueFillBuffer(queue, buffer, \"x\", 1, 0, 64, 0, NULL, &filled);\nclFlush(queue);",
    wrong: "clEnqueueReadBuffer(other, buffer, CL_TRUE, 0, 64, host, 0, NULL, NULL);",
    right: "clEnqueueReadBuffer(other, buffer, CL_TRUE, 0, 64, host, 1, &filled, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CommandRace {
    /// In the order in which they were enqueued.
    accesses: [ReportedAccess; 2],
    same_queue: bool,
    sees_all: bool,
}

/// Of two accesses that nothing orders. The fault is built only if it is new, and is then told
/// whether the model sees all that can order commands.
#[inline]
pub fn check(
    earlier: &PendingAccess,
    later: &PendingAccess,
) -> Option<impl FnOnce(bool) -> CommandRace> {
    let races = !earlier.is_map() && earlier.may_disturb(later) && earlier.shares_bytes_with(later);
    races.then_some(move |sees_all| CommandRace {
        accesses: [earlier.into(), later.into()],
        same_queue: earlier.command.shares_queue_with(&later.command),
        sees_all,
    })
}

impl CommandRace {
    fn only_atomics(&self) -> bool {
        let is_atomic = |it: &ReportedAccess| Some(it.argument()?.usage.as_ref()?.only_atomics);
        self.accesses.iter().all(|it| is_atomic(it) == Some(true))
    }

    /// Whether a byte that one writes is one that the other touches. None if that is open.
    fn collides(&self) -> Option<bool> {
        let [a, b] = &self.accesses;
        match (a.writes(), b.writes()) {
            _ if a.is_idle() || b.is_idle() || self.only_atomics() => Some(false),
            (Some(false), Some(false)) => Some(false),
            (Some(_), Some(_)) => overlap::is_seen_to_collide(a, b).then_some(true),
            _ => None,
        }
    }
}

impl Rule for CommandRace {
    fn describe(&self) -> Diagnosis {
        let [earlier, later] = &self.accesses;
        let (name, verb) = (earlier.name(), earlier.verb());
        let claim = match self.class() {
            FaultClass::Wrong => "races",
            FaultClass::Likely => "likely races",
            _ => "may race",
        };
        let (why, help) = match self.same_queue {
            true => (
                "the queue is out-of-order, and no event, barrier or wait orders the two",
                "pass the earlier command's event in this wait list, or put clEnqueueBarrierWithWaitList between them",
            ),
            false => (
                "they are on different queues, and no event or wait orders the two",
                "pass the earlier command's event in this wait list and clFlush its queue, or clFinish that queue first",
            ),
        };
        let open =
            self.collides().is_none() && self.accesses.iter().all(|it| it.writes().is_some());
        let (act, earlier_act) = (later.act(), earlier.act());
        let message = format!("{act}, and {claim} with an earlier {name} that {verb} there");
        let diagnosis = Diagnosis::new(message)
            .label("can run before or during the earlier command")
            .at(earlier.site, format!("the earlier command {earlier_act}"))
            .note(why);
        let mut evidence = Vec::from_iter(earlier.evidence().into_iter().chain(later.evidence()));
        evidence.dedup();
        let diagnosis = reported_access::with_memory(diagnosis, &self.accesses)
            .notes(evidence)
            .note_if(open, "the source does not show whether they touch the same bytes; if they do not, all is well")
            .note_if(!self.sees_all, UNSEEN_CALLS)
            .help(help);
        // A SYCL runtime orders the commands on its buffers, and knows which of them only read.
        match earlier.place.view.kind {
            ViewKind::Block(_) | ViewKind::Host => diagnosis.in_sycl("make this command depend on the earlier one's event, or put both in one queue with sycl::property::queue::in_order"),
            _ => diagnosis,
        }
    }

    fn class(&self) -> FaultClass {
        match self.accesses.iter().any(|it| it.argument().is_some()) {
            _ if !self.sees_all || self.collides().is_none() => FaultClass::Harmless,
            true => FaultClass::Likely,
            false => FaultClass::Wrong,
        }
    }

    fn key(&self) -> u64 {
        (self.class() == FaultClass::Harmless).into()
    }

    fn uses(&mut self) -> Vec<&mut ArgumentUse> {
        reported_access::uses(&mut self.accesses)
    }

    fn verdict(&self) -> Option<FaultClass> {
        (self.collides() != Some(false)).then(|| self.class())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::{Extent, Span};
    use crate::state::order::Timeline;
    use crate::state::races::{Role, StoragePart};

    #[test]
    fn two_accesses_race_only_if_they_share_a_byte_and_one_writes() {
        let access = |role, offset| PendingAccess {
            command: Timeline::new(true).any_command(),
            place: StoragePart::in_host(Address(0), Extent::Bytes(Span::new(offset, 4))).unwrap(),
            role,
        };
        let races = |role, offset| check(&access(Role::Reads, 0), &access(role, offset)).is_some();
        assert!(races(Role::Writes, 3) && !races(Role::Writes, 4) && !races(Role::Reads, 0));
    }
}
