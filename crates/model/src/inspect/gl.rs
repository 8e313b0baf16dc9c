//! Sharing with OpenGL. clwhy does not see OpenGL's side, so it knows nothing of what a name stands for.

use super::common;
use crate::Check;
use crate::rules::extensions::gl_sharing::{self, GlSharing};
use crate::rules::general::{invalid_constant, list_count};
use crate::rules::memory::memory_flags;
use crate::rules::queries::query_size;
use crate::state::objects::{Memory, Object};
use clwhy_api::constants::*;
use clwhy_api::param::Meaning;
use clwhy_api::status::*;
use clwhy_api::{Address, args};

const EXTENSION: &str = "cl_khr_gl_sharing";

pub fn context_properties(check: &Check, list: Address) -> Option<()> {
    if gl_sharing::is_asked_for(check.memory().properties(list))
        && let Some(device) = check.devices().find(|it| !it.offers(EXTENSION))
    {
        return check.ensure(Err(GlSharing::NotOffered(device.name.clone())));
    }
    let blamed = [
        CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR,
        CL_INVALID_OPERATION,
        CL_INVALID_PROPERTY,
        CL_INVALID_VALUE,
    ];
    let refused = check.status().is_some_and(|it| blamed.contains(&it)) && !check.is_explained();
    check.ensure(gl_sharing::check_properties(
        |key| check.memory().property(list, key),
        refused,
    ))
}

fn shared(check: &Check) -> Option<()> {
    let context = check.context()?;
    if context.shares_with_gl {
        return Some(());
    }
    check.ensure(Err(GlSharing::NotShared {
        context: context.named(),
        is_offered: context.offers(check.host, EXTENSION),
    }))
}

pub fn create(check: &Check, flags: u64, name: u32) -> Option<()> {
    shared(check)?;
    check.ensure(memory_flags::check(flags))?;
    check.ensure(gl_sharing::check_flags(flags))?;
    let spec = check.id.spec();
    let (parameter, _) = spec.params[spec.position(Meaning::Uint)?];
    check.ensure(if name == 0 {
        Err(GlSharing::NoObject(parameter.into()))
    } else {
        Ok(())
    })
}

/// The three calls for textures take the same arguments.
pub fn texture(check: &Check, call: args::clCreateFromGLTexture) -> Option<()> {
    create(check, call.flags, call.texture)?;
    // With mipmapped images, a level below 0 stands for all of them.
    let is_wrong = call.miplevel < 0 && !check.context()?.offers(check.host, "cl_khr_mipmap_image");
    if is_wrong || (call.miplevel != 0 && check.refused_with(CL_INVALID_MIP_LEVEL)) {
        check.raise(GlSharing::Level(call.miplevel));
    }
    check.refused_with(CL_INVALID_VALUE).then_some(())?;
    check.ensure(invalid_constant::check_value(
        "target",
        &GL_TEXTURE_TARGETS,
        call.target.into(),
    ))
}

pub fn objects(check: &Check) -> Option<()> {
    for memory in check
        .operands
        .objects
        .iter()
        .filter_map(Object::typed::<Memory>)
    {
        shared(check)?;
        check.ensure(gl_sharing::check_origin(memory, false))?;
    }
    Some(())
}

pub fn fence(check: &Check, call: args::clCreateEventFromGLsyncKHR) -> Option<()> {
    shared(check)?;
    check.ensure(if call.sync.is_null() {
        Err(GlSharing::NoObject("sync".into()))
    } else {
        Ok(())
    })
}

pub fn texture_info(check: &Check, call: args::clGetGLTextureInfo) -> Option<()> {
    check.ensure(gl_sharing::check_origin(
        check.get::<Memory>(call.memobj)?,
        true,
    ))?;
    check.refused_with(CL_INVALID_VALUE).then_some(())?;
    check.ensure(invalid_constant::check_value(
        "param_name",
        &GL_TEXTURE_QUERIES,
        call.param_name.into(),
    ))?;
    match call.param_value.is_null() {
        true => check.ensure(list_count::check_output(
            check.id,
            0,
            call.param_value,
            call.param_value_size_ret,
        )),
        false => check.ensure(query_size::check(call.param_name, call.param_value_size, 4)),
    }
}

pub fn context_info(check: &Check, call: args::clGetGLContextInfoKHR) -> Option<()> {
    common::property_list(check)?;
    if check.refused_with(CL_INVALID_VALUE) {
        check.ensure(invalid_constant::check_value(
            "param_name",
            &GL_CONTEXT_QUERIES,
            call.param_name.into(),
        ))?;
        if !call.param_value.is_null() {
            check.ensure(query_size::check(call.param_name, call.param_value_size, 8))?;
        }
    }
    context_properties(check, call.properties)
}
