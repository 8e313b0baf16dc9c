//! What is left to say when the arguments show no fault and the driver still refuses.

use super::{common, late_failure, shortage};
use crate::check::{Check, Checked, Stop};
use crate::rules::general::{
    invalid_constant, property_list, unexplained_error, unsupported_feature,
};
use crate::rules::handles::device_not_in_context;
use crate::rules::launch::kernel_fault::KernelFault;
use crate::rules::resources::shortage::Need;
use crate::rules::setup::context_failed;
use clwhy_api::Status;
use clwhy_api::status::CL_INVALID_DEVICE;

pub fn unexplained(check: &Check, status: Option<Status>) {
    check.require(find_cause(check, status));
}

fn find_cause(check: &Check, status: Option<Status>) -> Checked {
    common::on_any_device(check, |it| {
        unsupported_feature::check(check.host, check.id, it)
    })?;
    let is_late = |test: fn(&Check, Status) -> bool| status.is_some_and(|it| test(check, it));
    if is_late(late_failure::follows_earlier) {
        return Err(Stop::Reported);
    }
    let ran_out = status.is_none_or(Status::is_resource_error);
    if !ran_out {
        unknown_values(check)?;
    }
    let inquiry = ran_out.then(|| shortage::inquire(check)).flatten();
    // Of a call that asks for no new memory, a running kernel is the likelier cause.
    let cause = inquiry.as_ref().and_then(|it| it.cause.clone());
    let asks_for_memory = inquiry
        .as_ref()
        .is_some_and(|it| !matches!(it.shortage.need, Need::Unknown));
    if !(cause.is_some() && asks_for_memory) && is_late(late_failure::blame_launches) {
        return Err(Stop::Reported);
    }
    if let Some(cause) = cause {
        shortage::raise(check, cause);
        return Err(Stop::Reported);
    }
    context_failed::check(check.host, check)?;
    let running = match check.context() {
        Some(context) if ran_out => KernelFault::distinct(&context.running_launches()),
        _ => Vec::new(),
    };
    let named = |handle| check.object(handle).map(|it| it.named());
    let shortage = inquiry.map(|it| it.shortage.clone());
    unexplained_error::check(check, check.host, named, shortage, running)?;
    Ok(())
}

/// Constants that clwhy does not know may be a vendor's, and devices may be close kin, so they are
/// blamed only now.
fn unknown_values(check: &Check) -> Checked {
    for (parameter, word) in check.id.spec().params.iter().zip(check.words) {
        invalid_constant::check_parameter(*parameter, *word, common::offers(check))?;
    }
    if let Some((list, at)) = common::given_list(check) {
        property_list::check_known(list, check.memory().properties(at), common::offers(check))?;
    }
    if check.refused_with(CL_INVALID_DEVICE) {
        device_not_in_context::check_refused(check.host, check)?;
    }
    Ok(())
}
