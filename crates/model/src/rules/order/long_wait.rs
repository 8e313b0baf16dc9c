use crate::rules::prelude::*;
use crate::rules::process::suspect_kernel::SuspectKernel;
use crate::{Wait, WaitKind};
use std::time::Duration;

page! {
    /// A call has blocked for long. This tells what it is waiting for, while it still does.
    ///
    /// It is a note that is always shown, once for each place: after 3 seconds if a user event or
    /// a command that was not flushed holds the call back, after 60 for a build, and otherwise
    /// after 10.
    "long-wait", [], ["cl*"],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum LongWait {
    Commands {
        wait: Box<Wait>,
        seconds: u64,
    },
    /// The call is not known to wait for an earlier command.
    Driver {
        call: CallId,
        seconds: u64,
    },
    Instrumented(SuspectKernel),
}

fn builds(call: CallId) -> bool {
    use CallId::*;
    matches!(call, clBuildProgram | clCompileProgram | clLinkProgram)
}

fn patience_with(call: CallId) -> u64 {
    if builds(call) { 60 } else { 10 }
}

pub fn check(wait: Wait, waited: Duration) -> Result<(), LongWait> {
    let patience = match wait.kind() {
        // It is not known to be a wait at all.
        WaitKind::MayAwaitCallback => return Ok(()),
        _ if wait.needs_program() => 3,
        _ => patience_with(wait.site.call),
    };
    let (wait, seconds) = (Box::new(wait), waited.as_secs());
    fault_if(seconds >= patience, || LongWait::Commands { wait, seconds })
}

/// Of a call that is not known to wait for an earlier command.
pub fn check_call(call: CallId, waited: Duration) -> Result<(), LongWait> {
    let (seconds, patience) = (waited.as_secs(), patience_with(call));
    fault_if(seconds >= patience, || LongWait::Driver { call, seconds })
}

/// Points to the launches that the call waits for.
pub fn with_launches(diagnosis: Diagnosis, wait: &Wait) -> Diagnosis {
    let remark = |kernel| format!("this launch of `{kernel}` has not been seen to end");
    diagnosis.at_each(wait.launches.iter().map(|it| (it.site, remark(&it.kernel))))
}

fn for_commands(wait: &Wait, seconds: u64) -> Diagnosis {
    let (what, help) = match (wait.user_events.len(), &wait.unflushed, wait.commands) {
        (0, None, 0) => (
            "the driver, with no earlier command in its way".into(),
            None,
        ),
        (0, None, commands) => {
            let endless = "if the work should be over by now, look for an endless loop in a kernel, or a barrier that only some work-items reach";
            let what = match wait.has_more {
                true => format!("more than {commands} earlier commands"),
                false => counted(commands, "earlier command"),
            };
            (what, wait.launches.first().map(|_| endless))
        }
        (0, Some(_), _) => (
            "a command whose queue was not flushed".into(),
            Some("call clFlush on that queue before this call"),
        ),
        (count, ..) => (
            format!("{} with no status yet", counted(count as u64, "user event")),
            Some("only clSetUserEventStatus, from another thread or a callback, can end the wait"),
        ),
    };
    let verb = match wait.kind() {
        WaitKind::Polls => "polling",
        _ => "waiting",
    };
    let mut diagnosis =
        Diagnosis::new(format!("has been {verb} for {seconds} seconds, for {what}"));
    diagnosis.help = help.map(Into::into);
    for event in &wait.user_events {
        diagnosis = event.point_to(diagnosis);
    }
    let remark = "its queue was not flushed when the wait began";
    let unflushed = wait.unflushed.as_ref().map(|it| (it.command, remark));
    with_launches(diagnosis.at_each(unflushed), wait)
}

impl Rule for LongWait {
    const CLASS: FaultClass = FaultClass::Harmless;

    fn describe(&self) -> Diagnosis {
        let diagnosis = match self {
            Self::Instrumented(suspect) => {
                let waiting = Diagnosis::new("is still waiting for an instrumented kernel");
                return suspect.blame(waiting).help("the checks make a kernel slower, most of all with --deep; if it does not end, stop the program and run it again, and this kernel is left unchecked");
            }
            Self::Commands { wait, seconds } => for_commands(wait, *seconds),
            Self::Driver { call, seconds } if builds(*call) => Diagnosis::new(format!(
                "has been waiting for {seconds} seconds, for the driver's compiler"
            )),
            Self::Driver { seconds, .. } => Diagnosis::new(format!(
                "has been in the driver for {seconds} seconds, and is not known to wait for an earlier command"
            ))
            .note("the driver may be moving data, compiling a kernel, draining a queue, or running one of the program's callbacks"),
        };
        diagnosis.cause(Cause::Unknown)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_build_is_given_longer_than_other_calls() {
        let is_long = |call, seconds| check_call(call, Duration::from_secs(seconds)).is_err();
        assert!(is_long(CallId::clFinish, 10) && !is_long(CallId::clFinish, 9));
        assert!(is_long(CallId::clBuildProgram, 60) && !is_long(CallId::clBuildProgram, 59));
    }
}
