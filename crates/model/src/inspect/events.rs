//! Events.

use super::common;
use crate::check::{Check, Checked};
use crate::rules::events::user_event_status;
use crate::rules::general::invalid_constant;
use clwhy_api::constants::EXECUTION_STATES;
use clwhy_api::{Family, args};

pub fn set_status(check: &Check, call: args::clSetUserEventStatus) -> Checked {
    let event = check.operand(call.event)?;
    Ok(user_event_status::check(event, call.execution_status)?)
}

pub fn callback(check: &Check, call: args::clSetEventCallback) -> Checked {
    check.require(common::pointer(check, "pfn_notify", call.pfn_notify));
    // The list ends with `CL_QUEUED`, which no callback can wait for.
    static STATES: Family = Family(EXECUTION_STATES.0.split_at(3).0);
    let state = u64::from(call.command_exec_callback_type as u32);
    invalid_constant::check_value("command_exec_callback_type", &STATES, state)?;
    Ok(())
}
