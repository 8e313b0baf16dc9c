//! What dumping, editing and waiting need of the model.

use crate::rules::launch::command_failed::CommandFailed;
use crate::state::signature;
use crate::{Check, Fault, inspect};
use clwhy_api::{Handle, Status};
use clwhy_launch::signature::Parameter;
use std::time::Duration;

pub use crate::record::code::given_code;

/// The queue of a command, and whether the command can end without more from the program.
pub fn command_queue(check: &Check) -> Option<(Handle, bool)> {
    let queue = check.queue()?.handle();
    Some((queue, !check.awaited().awaits_user_event()))
}

/// Of the kernel that the call launches. It may wait for the front end.
pub fn parameters(check: &Check) -> Vec<Parameter> {
    let signature = (check.kernel()).and_then(|it| signature::best(check.host, it));
    signature.map_or_else(Vec::new, |it| it.parameters.clone())
}

/// The driver accepted the call, and the probe has seen its command end with an error.
pub fn report_failed_command(check: &Check, status: Status, running_time: Duration) {
    let Some(context) = check.context().filter(|it| it.broken_by.get().is_none()) else {
        return;
    };
    let fault = Fault::from(CommandFailed {
        kernel: check.kernel().map(|it| it.facts.name.to_string()),
        status,
        running_time,
        has_watchdog: inspect::has_watchdog(check) == Some(true),
    });
    let class = fault.class();
    let finding = check.host.raise(check.full_site(), fault, class);
    check.host.answer(finding, Some(status), true);
    _ = context.broken_by.set(finding);
}
