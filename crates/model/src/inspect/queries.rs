//! The `clGet*Info` calls. A query cannot do harm, so these only explain a refusal.

use super::{buffers, common, gl, programs};
use crate::rules::arguments::argument_index;
use crate::rules::events::profiling_unavailable::ProfilingUnavailable;
use crate::rules::general::invalid_constant;
use crate::rules::memory::wrong_memory_type::Wanted;
use crate::rules::queries::query_unavailable::QueryUnavailable;
use crate::rules::queries::{query_name, query_size, sub_group_input};
use crate::state::objects::{Device, Event, Kernel, Program, ProgramOrigin, Queue};
use crate::{Check, lock};
use clwhy_api::constants::*;
use clwhy_api::param::Meaning;
use clwhy_api::queries::*;
use clwhy_api::status::*;
use clwhy_api::{Address, CallId, Handle, Kind, Origin, Query, Version, args};

pub fn inspect(check: &Check) {
    if check.refused() && !check.is_explained() {
        explain(check);
    }
}

fn explain(check: &Check) -> Option<()> {
    let subject = Handle(check.words[0]);
    match check.id {
        CallId::clGetImageInfo => _ = buffers::memory(check, "image", subject, Wanted::Image)?,
        CallId::clGetPipeInfo => _ = buffers::memory(check, "pipe", subject, Wanted::Pipe)?,
        CallId::clGetGLTextureInfo => return gl::texture_info(check, check.words.into()),
        CallId::clGetGLContextInfoKHR => return gl::context_info(check, check.words.into()),
        CallId::clGetKernelSubGroupInfo | CallId::clGetKernelSubGroupInfoKHR => {
            return sub_groups(check, check.words.into());
        }
        CallId::clGetCommandQueueInfo
            if check.words[1] as u32 == CL_QUEUE_SIZE && !check.queue()?.on_device =>
        {
            return check.ensure(Err(QueryUnavailable::SizeOfHostQueue));
        }
        CallId::clGetKernelWorkGroupInfo
            if check.words[2] as u32 == CL_KERNEL_GLOBAL_WORK_SIZE
                && check.refused_with(CL_INVALID_VALUE) =>
        {
            let program = check.subject()?.owner_as::<Program>()?;
            let is_custom = check.devices().any(|it| {
                check.ask(it.handle).number(CL_DEVICE_TYPE) == Some(CL_DEVICE_TYPE_CUSTOM)
            });
            if program.origin != ProgramOrigin::BuiltIn && !is_custom {
                return check.ensure(Err(QueryUnavailable::NotBuiltIn));
            }
        }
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
            return programs::executable(check, check.get::<Program>(subject)?, None);
        }
        CL_KERNEL_ARG_INFO_NOT_AVAILABLE => check.raise(QueryUnavailable::ArgumentInfo),
        CL_INVALID_VALUE => return name_and_size(check),
        _ => {}
    }
    None
}

fn sub_groups(check: &Check, call: args::clGetKernelSubGroupInfo) -> Option<()> {
    check.refused_with(CL_INVALID_VALUE).then_some(())?;
    let name = call.param_name;
    check.ensure(invalid_constant::check_value(
        "param_name",
        &SUB_GROUP_QUERIES,
        name.into(),
    ))?;
    if sub_group_input::is_needed_by(name) {
        common::pointer(check, "input_value", call.input_value)?;
        check.ensure(sub_group_input::check(name, call.input_value_size))?;
    }
    (!call.param_value.is_null()).then_some(())?;
    check.ensure(query_size::check(name, call.param_value_size, 8))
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
            // Another vendor's query would be refused with any room.
            let query = Query::find(name).filter(|it| matches!(it.origin, Origin::Core(_)));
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
        return Version::parse(&check.ask(subject.handle).text(CL_PLATFORM_VERSION)?);
    }
    match subject.typed::<Device>() {
        Some(device) => device.facts(check.host).target.version,
        None => check.context()?.devices(check.host).next()?.target.version,
    }
}

fn profiling(check: &Check) -> Option<()> {
    let event = check.subject()?.typed::<Event>()?;
    if event.user_event.is_some() {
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
            .ask(event.handle())
            .int(CL_EVENT_COMMAND_EXECUTION_STATUS)?;
        (state != CL_COMPLETE as i32 || !event.clock.has_ended()).then_some(())?;
        ProfilingUnavailable::Unfinished {
            event: event.named(),
            state,
        }
    };
    check.raise(fault);
    None
}
