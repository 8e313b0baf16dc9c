//! The `clGet*Info` calls. A query cannot do harm, so these only explain a refusal.

use crate::objects::{Device, Event, Kernel, Program, Queue};
use crate::rules::arguments::argument_index;
use crate::rules::events::profiling_unavailable::ProfilingUnavailable;
use crate::rules::memory::wrong_memory_type::Wanted;
use crate::rules::queries::{query_name, query_size, query_unavailable::QueryUnavailable};
use crate::{Check, lock};
use clwhy_api::constants::{CL_COMPLETE, CL_QUEUE_PROFILING_ENABLE};
use clwhy_api::param::Meaning;
use clwhy_api::queries::*;
use clwhy_api::status::*;
use clwhy_api::{Address, CallId, Handle, Kind, Query, Version};

pub fn inspect(check: &Check) {
    if check.refused() && !check.is_explained() {
        explain(check);
    }
}

fn explain(check: &Check) -> Option<()> {
    let subject = Handle(check.words[0]);
    match check.id {
        CallId::clGetImageInfo => _ = check.memory("image", subject, Wanted::Image)?,
        CallId::clGetPipeInfo => _ = check.memory("pipe", subject, Wanted::Pipe)?,
        CallId::clGetKernelArgInfo => {
            let facts = &check.get::<Kernel>(subject)?.detail.facts;
            let index = check.words[1] as u32;
            check.ensure(argument_index::check(
                &facts.name,
                index,
                facts.argument_count(),
                None,
            ))?;
        }
        _ => {}
    }
    match check.status()? {
        CL_PROFILING_INFO_NOT_AVAILABLE => return profiling(check),
        CL_INVALID_PROGRAM_EXECUTABLE => {
            return super::programs::executable(check, check.get::<Program>(subject)?, None);
        }
        CL_KERNEL_ARG_INFO_NOT_AVAILABLE => check.raise(QueryUnavailable::ArgumentInfo),
        CL_INVALID_VALUE => return name_and_size(check),
        _ => {}
    }
    None
}

fn name_and_size(check: &Check) -> Option<()> {
    let position = check.id.spec().position(Meaning::QueryName)?;
    let (subject, [name, room, destination, ..]) = check.words.split_at(position) else {
        return None;
    };
    let (name, destination) = (*name as u32, Address(*destination));
    // Asking without a destination is the one way to tell a wrong name from too little room.
    match check.host.answer_size(check.id, subject, name) {
        Some(needed) if !destination.is_null() => {
            check.ensure(query_size::check(name, *room, needed))
        }
        Some(_) => None,
        None => {
            check.ensure(query_name::check(check.id, name))?;
            let query = Query::find(name);
            if let Some(fixed) = query
                .and_then(|it| it.answer.fixed())
                .filter(|_| !destination.is_null())
            {
                check.ensure(query_size::check(name, *room, fixed.0))?;
            }
            check.raise(QueryUnavailable::Name {
                name,
                version: version(check),
            });
            None
        }
    }
}

fn version(check: &Check) -> Option<Version> {
    let subject = check.subject()?;
    if subject.kind() == Kind::Platform {
        return Version::parse(&check.host.ask(subject.handle).text(CL_PLATFORM_VERSION)?);
    }
    match subject.typed::<Device>() {
        Some(device) => device.facts(check.host).target.version,
        None => check.context()?.devices(check.host).next()?.target.version,
    }
}

fn profiling(check: &Check) -> Option<()> {
    let event = check.subject()?.typed::<Event>()?;
    if event.gate.is_some() {
        check.raise(ProfilingUnavailable::UserEvent(event.named()));
        return None;
    }
    let queue = event.object.owner_as::<Queue>()?;
    let flags = *lock(&queue.flags);
    let fault = if flags? & CL_QUEUE_PROFILING_ENABLE == 0 {
        ProfilingUnavailable::Disabled(queue.named())
    } else {
        // The command may have ended since the driver refused.
        let state = check
            .host
            .ask(event.handle())
            .int(CL_EVENT_COMMAND_EXECUTION_STATUS)?;
        (state != CL_COMPLETE as i32 || !event.ancestry.has_ended()).then_some(())?;
        ProfilingUnavailable::Unfinished {
            event: event.named(),
            state,
        }
    };
    check.raise(fault);
    None
}
