//! What is left to say when the arguments show no fault and the driver still refuses.

use super::{features, late_failure, leftovers, shortage};
use crate::Check;
use crate::ids::Named;
use crate::rules::general::unexplained_error::UnexplainedError;
use crate::rules::launch::kernel_fault::KernelFault;
use crate::rules::resources::shortage::Need;
use crate::rules::setup::context_failed::ContextFailed;
use crate::state::objects::{Device, Object};
use clwhy_api::param::Meaning;
use clwhy_api::{Address, CallId, Effect, Handle, Status};

pub fn unexplained(check: &Check, status: Option<Status>) {
    let is_late = |test: fn(&Check, Status) -> bool| status.is_some_and(|it| test(check, it));
    if features::after_refusal(check).is_none()
        || is_late(late_failure::follows_earlier)
        || leftovers::explain(check).is_none()
    {
        return;
    }
    let ran_out = status.is_none_or(Status::is_resource_error);
    let inquiry = ran_out.then(|| shortage::inquire(check)).flatten();
    // Of a call that asks for no new memory, a running kernel is the likelier cause.
    let cause = inquiry.as_ref().and_then(|it| it.cause.clone());
    let asks_for_memory = inquiry
        .as_ref()
        .is_some_and(|it| !matches!(it.shortage.need, Need::Unknown));
    if !(cause.is_some() && asks_for_memory) && is_late(late_failure::blame_launches) {
        return;
    }
    if let Some(cause) = cause {
        return shortage::raise(check, cause);
    }
    if matches!(
        check.id,
        CallId::clCreateContext | CallId::clCreateContextFromType
    ) && status.is_some_and(ContextFailed::is_plausible)
    {
        let devices = check
            .operands
            .objects
            .iter()
            .filter_map(Object::typed::<Device>);
        let devices = devices.map(|device| device.facts(check.host).name.clone());
        return check.raise(ContextFailed {
            devices: devices.collect(),
        });
    }
    let params = check.id.spec().params.iter().zip(check.words);
    let arguments =
        params.map(|(&(name, meaning), &word)| format!("{name} = {}", spell(check, meaning, word)));
    let is_query = check.id.spec().effect == Effect::Answers;
    let running = match ran_out {
        true => late_failure::running_in_context(check),
        false => Vec::new(),
    };
    check.raise(UnexplainedError {
        arguments: arguments.collect(),
        status,
        is_query,
        shortage: inquiry.map(|it| it.shortage.clone()),
        running: KernelFault::distinct(&running),
    });
}

/// An argument with what it points to or stands for.
fn spell(check: &Check, meaning: Meaning, word: u64) -> String {
    const LONGEST_TEXT: usize = 200;
    let address = Address(word);
    let sizes = |count| {
        let sizes: Vec<_> = check
            .memory()
            .words(address, count)
            .map(|it| it.to_string())
            .collect();
        format!("{{{}}}", sizes.join(", "))
    };
    match meaning {
        _ if word == 0 => clwhy_api::spell_argument(meaning, word),
        Meaning::Object(_) => match check.object(Handle(word)).map(|it| it.named()) {
            Some(Named {
                what,
                size: Some(size),
                ..
            }) => format!("{what} of {size} bytes"),
            Some(named) => named.what,
            None => clwhy_api::spell_argument(meaning, word),
        },
        Meaning::Text => format!(
            "{:?}",
            check
                .memory()
                .text(address)
                .chars()
                .take(LONGEST_TEXT)
                .collect::<String>()
        ),
        Meaning::Triple => sizes(3),
        Meaning::WorkSizes => sizes(u64::from(check.words[2] as u32).min(3)),
        _ => clwhy_api::spell_argument(meaning, word),
    }
}
