//! What is left to say when the arguments show no fault and the driver still refuses.

use crate::Check;
use crate::objects::{Device, Object};
use crate::rules::general::unexplained_error::UnexplainedError;
use crate::rules::general::unsupported_feature::{self, Feature};
use crate::rules::launch::kernel_fault::KernelFault;
use crate::rules::setup::context_failed::ContextFailed;
use clwhy_api::param::Meaning;
use clwhy_api::status::*;
use clwhy_api::{Address, CallId, Effect, Handle, Status};

pub fn unexplained(check: &Check, status: Option<Status>) {
    if unsupported(check).is_none() || status.is_some_and(|status| late_failure(check, status)) {
        return;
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
    check.raise(UnexplainedError {
        arguments: arguments.collect(),
        status,
        is_query,
    });
}

fn unsupported(check: &Check) -> Option<()> {
    let named = check
        .operands
        .objects
        .iter()
        .find_map(Object::typed::<Device>);
    let device = (named.map(|device| device.facts(check.host)))
        .or_else(|| check.queue()?.device(check.host))
        .or_else(|| check.context()?.devices(check.host).next());
    let Some(device) = device else {
        return Some(());
    };
    let ask = check.host.ask(device.handle);
    let has = |feature: Feature| match feature.is_text() {
        true => ask
            .text(feature.query())
            .is_some_and(|text| !text.is_empty()),
        false => ask
            .number(feature.query())
            .is_some_and(|it| it & feature.mask() != 0),
    };
    check.ensure(unsupported_feature::check(check.id, device, has))
}

/// A kernel's fault surfaces at whichever call next hears from the device.
fn late_failure(check: &Check, status: Status) -> bool {
    let launches_now = matches!(
        check.id,
        CallId::clEnqueueNDRangeKernel | CallId::clEnqueueTask
    );
    let telling = matches!(
        status,
        CL_OUT_OF_RESOURCES
            | CL_INVALID_COMMAND_QUEUE
            | CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
            | NVIDIA_KERNEL_FAULT
    );
    let Some(context) = check.context() else {
        return false;
    };
    if let Some(cause) = context
        .broken_by
        .get()
        .filter(|_| telling || status.is_resource_error())
    {
        check.follow(*cause);
        return true;
    }
    // A launch that lacks registers or memory is refused with the same code.
    if !telling || (launches_now && status == CL_OUT_OF_RESOURCES) {
        return false;
    }
    let launches = check.awaited().running_launches();
    if launches.is_empty() {
        return false;
    }
    let launches = launches.iter().map(|it| (it.kernel.to_string(), it.site));
    check.raise(KernelFault::new(launches));
    if let Some(cause) = check.root() {
        context.broken_by.get_or_init(|| cause);
    }
    true
}

/// An argument with what it points to or stands for.
fn spell(check: &Check, meaning: Meaning, word: u64) -> String {
    const LONGEST_TEXT: usize = 200;
    let address = Address(word);
    let sizes = |count| {
        let sizes: Vec<_> = check
            .host
            .words(address, count)
            .map(|it| it.to_string())
            .collect();
        format!("{{{}}}", sizes.join(", "))
    };
    match meaning {
        _ if word == 0 => meaning.spell(word),
        Meaning::Object(_) => match check
            .model
            .objects
            .get(check.cache, Handle(word))
            .map(|it| it.named())
        {
            Some(crate::objects::Named {
                what,
                size: Some(size),
                ..
            }) => format!("{what} of {size} bytes"),
            Some(named) => named.what,
            None => meaning.spell(word),
        },
        Meaning::Text => format!(
            "{:?}",
            check
                .host
                .text(address)
                .chars()
                .take(LONGEST_TEXT)
                .collect::<String>()
        ),
        Meaning::Triple => sizes(3),
        Meaning::WorkSizes => sizes(u64::from(check.words[2] as u32).min(3)),
        _ => meaning.spell(word),
    }
}
