use crate::Wait;
use crate::rules::prelude::*;

page! {
    /// A call has blocked for long. This tells what it is waiting for, while it still does.
    ///
    /// It is a note that is always shown, once for each place: after 3 seconds if a user event or
    /// a command that was not flushed holds the call back, and otherwise after 10.
    "long-wait", [], ["clFinish", "clWaitForEvents", "clEnqueue*"],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LongWait {
    pub wait: Wait,
    pub seconds: u64,
}

/// Points to the launches that the call waits for.
pub fn with_launches(diagnosis: Diagnosis, wait: &Wait) -> Diagnosis {
    wait.launches.iter().fold(diagnosis, |diagnosis, launch| {
        let remark = format!(
            "this launch of `{}` has not been seen to end",
            launch.kernel
        );
        diagnosis.at(launch.site, remark)
    })
}

impl Rule for LongWait {
    fn describe(&self) -> Diagnosis {
        let wait = &self.wait;
        let commands = counted(wait.commands, "earlier command");
        let (what, help) = match (wait.user_events.len(), &wait.unflushed, wait.commands) {
            (0, None, 0) => ("its own command".into(), None),
            (0, None, _) => {
                let endless = "if the work should be over by now, look for an endless loop in a kernel, or a barrier that only some work-items reach";
                (commands, wait.launches.first().map(|_| endless))
            }
            (0, Some(_), _) => (
                "a command of another queue that was not flushed".into(),
                Some("call clFlush on that queue before this call"),
            ),
            (count, ..) => (
                format!("{} with no status yet", counted(count as u64, "user event")),
                Some(
                    "only clSetUserEventStatus, from another thread or a callback, can end the wait",
                ),
            ),
        };
        let seconds = counted(self.seconds, "second");
        let mut diagnosis = Diagnosis::new(format!("has been waiting for {seconds}, for {what}"))
            .cause(Cause::Unknown);
        diagnosis.help = help.map(Into::into);
        for event in &wait.user_events {
            diagnosis = event.point_to(diagnosis);
        }
        if let Some(loan) = &wait.unflushed {
            diagnosis = diagnosis.at(
                loan.command,
                "its queue was not flushed when the wait began",
            );
        }
        with_launches(diagnosis, wait)
    }

    fn stance(&self) -> Stance {
        Stance::Harmless
    }
}
