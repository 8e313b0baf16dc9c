//! Events, and the calls that wait for them.

use super::common;
use crate::Check;
use crate::rules::events::failed_event::FailedEvent;
use crate::rules::events::user_event_status;
use crate::rules::general::invalid_constant;
use crate::state::objects::Event;
use clwhy_api::args;
use clwhy_api::constants::EXECUTION_STATES;
use clwhy_api::status::CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;

pub fn waits(check: &Check) {
    if check.refused_with(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) {
        let awaited = check.awaited();
        let mut gates = awaited.incomplete_user_events();
        if let Some(&(status, set)) = gates.find_map(|user_event| user_event.setting.get()) {
            check.raise(FailedEvent { status, set });
        }
    }
}

pub fn set_status(check: &Check, call: args::clSetUserEventStatus) -> Option<()> {
    let event = check.get::<Event>(call.event)?;
    check.ensure(user_event_status::check(event, call.execution_status))
}

pub fn callback(check: &Check, call: args::clSetEventCallback) -> Option<()> {
    common::pointer(check, "pfn_notify", call.pfn_notify);
    // The list ends with `CL_QUEUED`, which no callback can wait for.
    static STATES: clwhy_api::Family = clwhy_api::Family(EXECUTION_STATES.0.split_at(3).0);
    let state = u64::from(call.command_exec_callback_type as u32);
    check.ensure(invalid_constant::check_value(
        "command_exec_callback_type",
        &STATES,
        state,
    ))
}
