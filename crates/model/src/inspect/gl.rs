//! Sharing with OpenGL. clwhy does not see OpenGL's side, so it knows nothing of what a name stands for.

use super::common;
use crate::check::{Check, Checked, only_if};
use crate::rules::extensions::gl_sharing;
use crate::rules::general::{invalid_constant, list_count};
use crate::rules::memory::memory_flags;
use crate::rules::queries::query_size;
use clwhy_api::constants::*;
use clwhy_api::status::*;
use clwhy_api::{Address, args};

pub fn context_properties(check: &Check, list: Address) -> Checked {
    if gl_sharing::is_asked_for(check.memory().properties(list)) {
        check.devices().try_for_each(gl_sharing::check_offered)?;
    }
    let blames = [
        CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR,
        CL_INVALID_OPERATION,
        CL_INVALID_PROPERTY,
        CL_INVALID_VALUE,
    ];
    let refused = check.status().is_some_and(|it| blames.contains(&it)) && !check.is_explained();
    let value = |key| check.memory().property(list, key);
    Ok(gl_sharing::check_properties(value, refused)?)
}

pub fn create(check: &Check, flags: u64, parameter: &str, object: u32) -> Checked {
    gl_sharing::check_context(check.host, check.known_context()?)?;
    memory_flags::check(flags)?;
    gl_sharing::check_flags(flags)?;
    Ok(gl_sharing::check_object(parameter, object.into())?)
}

/// The three calls for textures take the same arguments.
pub fn texture(check: &Check, call: args::clCreateFromGLTexture) -> Checked {
    create(check, call.flags, "texture", call.texture)?;
    let blamed = check.refused_with(CL_INVALID_MIP_LEVEL);
    let offers = common::offers(check);
    check.require(gl_sharing::check_level(call.miplevel, blamed, offers));
    only_if(check.refused_with(CL_INVALID_VALUE))?;
    invalid_constant::check_value("target", &GL_TEXTURE_TARGETS, call.target.into())?;
    Ok(())
}

pub fn objects(check: &Check) -> Checked {
    for memory in check.all() {
        gl_sharing::check_context(check.host, check.known_context()?)?;
        gl_sharing::check_origin(memory, false)?;
    }
    Ok(())
}

pub fn fence(check: &Check, call: args::clCreateEventFromGLsyncKHR) -> Checked {
    gl_sharing::check_context(check.host, check.known_context()?)?;
    Ok(gl_sharing::check_object("sync", call.sync.0)?)
}

pub fn texture_info(check: &Check, call: args::clGetGLTextureInfo) -> Checked {
    gl_sharing::check_origin(check.operand(call.memobj)?, true)?;
    only_if(check.refused_with(CL_INVALID_VALUE))?;
    let (name, value) = (call.param_name, call.param_value);
    invalid_constant::check_value("param_name", &GL_TEXTURE_QUERIES, name.into())?;
    match value.is_null() {
        true => list_count::check_output(check.id, 0, value, call.param_value_size_ret)?,
        false => query_size::check(name, call.param_value_size, 4)?,
    }
    Ok(())
}

pub fn context_info(check: &Check, call: args::clGetGLContextInfoKHR) -> Checked {
    common::property_list(check)?;
    if check.refused_with(CL_INVALID_VALUE) {
        invalid_constant::check_value("param_name", &GL_CONTEXT_QUERIES, call.param_name.into())?;
        if !call.param_value.is_null() {
            query_size::check(call.param_name, call.param_value_size, 8)?;
        }
    }
    context_properties(check, call.properties)
}
