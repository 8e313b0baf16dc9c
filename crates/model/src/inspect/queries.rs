//! The `clGet*Info` calls. A query cannot do harm, so these only explain a refusal.

use super::{buffers, builds, common, gl};
use crate::check::{Check, Checked, OrStop, only_if};
use crate::rules::arguments::argument_index;
use crate::rules::events::profiling_unavailable;
use crate::rules::general::invalid_constant;
use crate::rules::memory::wrong_memory_type::MemoryType;
use crate::rules::queries::{query_name, query_size, query_unavailable, sub_group_input};
use crate::state::objects::Kernel;
use clwhy_api::constants::*;
use clwhy_api::param::Meaning;
use clwhy_api::queries::*;
use clwhy_api::status::*;
use clwhy_api::{Address, CallId, Handle, Origin, Query, args};

pub fn explain(check: &Check) -> Checked {
    only_if(check.refused() && !check.is_explained())?;
    let (subject, status) = (Handle(check.words[0]), check.refusal_status()?);
    let number = |position: usize| check.words[position] as u32;
    match check.id {
        CallId::clGetImageInfo => _ = buffers::memory(check, "image", subject, MemoryType::Image)?,
        CallId::clGetPipeInfo => _ = buffers::memory(check, "pipe", subject, MemoryType::Pipe)?,
        CallId::clGetGLTextureInfo => return gl::texture_info(check, check.words.into()),
        CallId::clGetGLContextInfoKHR => return gl::context_info(check, check.words.into()),
        CallId::clGetKernelSubGroupInfo | CallId::clGetKernelSubGroupInfoKHR => {
            return sub_groups(check, check.words.into());
        }
        CallId::clGetCommandQueueInfo if number(1) == CL_QUEUE_SIZE => {
            query_unavailable::check_queue_size(check.subject_as()?)?;
        }
        CallId::clGetKernelWorkGroupInfo
            if number(2) == CL_KERNEL_GLOBAL_WORK_SIZE && status == CL_INVALID_VALUE =>
        {
            let program = check
                .subject()
                .and_then(|it| it.owner_as())
                .or_unreadable()?;
            query_unavailable::check_global_size(check.host, program, check.devices())?;
        }
        CallId::clGetMemObjectInfo if number(1) == CL_MEM_DEVICE_ADDRESS_EXT => {
            query_unavailable::check_device_address(status)?;
        }
        CallId::clGetKernelArgInfo => {
            let facts = &check.operand::<Kernel>(subject)?.detail.facts;
            argument_index::check(&facts.name, number(1), facts.argument_count(), None)?;
        }
        _ => {}
    }
    match status {
        CL_PROFILING_INFO_NOT_AVAILABLE => {
            profiling_unavailable::check(check.host, check.subject_as()?)?
        }
        CL_INVALID_PROGRAM_EXECUTABLE => builds::executable(check, check.operand(subject)?, None)?,
        CL_INVALID_VALUE => name_and_size(check)?,
        _ => query_unavailable::check_argument_info(status)?,
    }
    Ok(())
}

fn sub_groups(check: &Check, call: args::clGetKernelSubGroupInfo) -> Checked {
    only_if(check.refused_with(CL_INVALID_VALUE))?;
    let name = call.param_name;
    invalid_constant::check_value("param_name", &SUB_GROUP_QUERIES, name.into())?;
    if sub_group_input::is_needed_by(name) {
        common::pointer(check, "input_value", call.input_value)?;
        sub_group_input::check(name, call.input_value_size)?;
    }
    only_if(!call.param_value.is_null())?;
    Ok(query_size::check(name, call.param_value_size, 8)?)
}

fn name_and_size(check: &Check) -> Checked {
    let position = check.id.spec().position(Meaning::QueryName);
    let (subject, rest) = check.words.split_at(position.or_not_applicable()?);
    let (name, room, destination) = (rest[0] as u32, rest[1], Address(rest[2]));
    // Asking without a destination is the one way to tell a wrong name from too little room.
    let size = check.host.answer_size(check.id, subject, name);
    let is_narrowed = check.host.rehearsed().is_some_and(|it| it.narrows(name));
    let narrowed = size
        .filter(|_| is_narrowed)
        .and_then(|_| check.ask(Handle(subject[0])).bytes(name));
    let size = narrowed.map(|it| it.len() as u64).or(size);
    if size.is_none() {
        query_name::check(check.id, name)?;
    }
    // Another vendor's query would be refused with any room.
    let query = Query::find(name).filter(|it| matches!(it.origin, Origin::Core(_)));
    let fixed = query.and_then(|it| Some(it.answer.fixed()?.0));
    if let Some(needed) = size.or(fixed).filter(|_| !destination.is_null()) {
        query_size::check(name, room, needed)?;
    }
    Ok(query_unavailable::check(check.host, check, name, size)?)
}
