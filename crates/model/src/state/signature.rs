//! Where a kernel's signature comes from: the driver if it tells, else the front end in the clwhy
//! process, else a private copy of the kernel that is built with argument info.

use super::kernel_facts::KernelFacts;
use super::objects::{Kernel, Ref};
use crate::argument::Argument;
use crate::host::{Driver, Sources};
use crate::sync::once;
use clwhy_api::Handle;
use clwhy_api::constants::*;
use clwhy_api::queries::*;
use clwhy_launch::signature::{AccessQualifier, Parameter, Signature, Takes, built_in_size};

/// The argument, if all about it can be known without compiling anything.
pub fn argument_at_hand(host: &dyn Sources, kernel: Ref<Kernel>, index: u32) -> Option<Argument> {
    let described = Argument::of(&kernel.facts.name, index, from_driver(host, kernel));
    // A driver names a typedef or a struct, but does not give its size.
    let is_sized = |it: &Takes| !matches!(it, Takes::Value { size: None, .. });
    if described.takes().is_some_and(is_sized) || kernel.facts.builds.is_empty() {
        return Some(described);
    }
    let from_source = kernel.facts.from_source.get()?.as_ref();
    let read = from_source.map(|it| Argument::of(&kernel.facts.name, index, Some(it)));
    read.or(Some(described))
}

pub fn argument(host: &dyn Sources, kernel: Ref<Kernel>, index: u32) -> Argument {
    argument_at_hand(host, kernel, index).unwrap_or_else(|| {
        let signature = from_source(host, kernel).or(from_driver(host, kernel));
        Argument::of(&kernel.facts.name, index, signature)
    })
}

pub fn best<'a>(host: &dyn Sources, kernel: Ref<'a, Kernel>) -> Option<&'a Signature> {
    from_driver(host, kernel).or_else(|| from_source(host, kernel))
}

/// A signature that is beyond doubt, if it can be had without another build.
pub fn without_rebuilding(host: &dyn Sources, kernel: Ref<Kernel>) -> Option<Signature> {
    let read = || read_source(host, &kernel.facts);
    let signature = from_driver(host, kernel).cloned().or_else(read);
    signature.filter(|it| it.certain)
}

fn read_source(host: &dyn Sources, facts: &KernelFacts) -> Option<Signature> {
    (facts.live_builds()).find_map(|build| host.signature(&build, &facts.name))
}

fn from_driver<'a>(host: &dyn Sources, kernel: Ref<'a, Kernel>) -> Option<&'a Signature> {
    let facts = &kernel.detail.facts;
    let find = || ask(host, kernel.handle(), &facts.name, facts.argument_count());
    once(&facts.from_driver, find).as_ref()
}

fn from_source<'a>(host: &dyn Sources, kernel: Ref<'a, Kernel>) -> Option<&'a Signature> {
    let facts = &kernel.detail.facts;
    let find = || {
        let agrees = |it: &Signature| it.parameters.len() == facts.argument_count() as usize;
        let read = read_source(host, facts).filter(agrees);
        if read.as_ref().is_some_and(|it| it.certain) || from_driver(host, kernel).is_some() {
            return read;
        }
        let mut described = None;
        if let (Some(build), 1) = (facts.live_builds().next(), facts.builds.len()) {
            let mut describe =
                |handle| described = ask(host, handle, &facts.name, facts.argument_count());
            host.with_argument_info(&build, &facts.name, &mut describe);
        }
        described.or(read)
    };
    once(&facts.from_source, find).as_ref()
}

pub fn ask(host: &dyn Driver, kernel: Handle, name: &str, count: u32) -> Option<Signature> {
    let parameter = |index| {
        let argument = host.ask(kernel).argument(index);
        let type_name = argument.text(CL_KERNEL_ARG_TYPE_NAME);
        let type_name = type_name.filter(|it| !it.is_empty())?;
        Some(describe(
            argument.text(CL_KERNEL_ARG_NAME)?,
            &type_name,
            argument.number(CL_KERNEL_ARG_ADDRESS_QUALIFIER)? as u32,
            argument.number(CL_KERNEL_ARG_ACCESS_QUALIFIER)? as u32,
            argument.number(CL_KERNEL_ARG_TYPE_QUALIFIER)?,
        ))
    };
    let parameters: Vec<Option<Parameter>> = (0..count).map(parameter).collect::<Option<_>>()?;
    let parameters = parameters.into_iter().collect::<Option<_>>()?;
    Some(Signature {
        name: name.into(),
        line: None,
        parameters,
        certain: true,
    })
}

/// None for a typedef of an image, whose type the driver's words do not tell.
fn describe(
    name: String,
    type_name: &str,
    space: u32,
    access: u32,
    qualifiers: u64,
) -> Option<Parameter> {
    const CONST: u64 = 1 << 0;
    const PIPE: u64 = 1 << 3;
    let pointer = |space: &str, takes| {
        let is_const = qualifiers & CONST != 0 && space != "constant";
        let constant = if is_const { "const " } else { "" };
        let spaced = type_name.replace('*', " *").replace("  ", " ");
        (format!("{space} {constant}{spaced}"), takes)
    };
    let (access, keyword) = match access {
        CL_KERNEL_ARG_ACCESS_READ_ONLY => (Some(AccessQualifier::Read), "read_only"),
        CL_KERNEL_ARG_ACCESS_WRITE_ONLY => (Some(AccessQualifier::Write), "write_only"),
        CL_KERNEL_ARG_ACCESS_READ_WRITE => (Some(AccessQualifier::ReadWrite), "read_write"),
        _ => (None, ""),
    };
    let (declared, takes) = match (space, image_type(type_name), access) {
        _ if qualifiers & PIPE != 0 => (format!("{keyword} pipe {type_name}"), Takes::Pipe),
        (_, Some(mem_type), Some(access)) => (
            format!("{keyword} {type_name}"),
            Takes::Image { mem_type, access },
        ),
        (_, Some(_), None) => return None,
        (_, None, Some(_)) if !type_name.ends_with('*') => return None,
        _ if type_name == "sampler_t" => (type_name.into(), Takes::Sampler),
        _ if type_name == "queue_t" => (type_name.into(), Takes::DeviceQueue),
        (CL_KERNEL_ARG_ADDRESS_GLOBAL, ..) => pointer("global", Takes::Buffer),
        (CL_KERNEL_ARG_ADDRESS_CONSTANT, ..) => pointer("constant", Takes::Buffer),
        (CL_KERNEL_ARG_ADDRESS_LOCAL, ..) => pointer("local", Takes::Local),
        _ => {
            let (size, resolved) = (built_in_size(type_name), type_name.into());
            (type_name.into(), Takes::Value { size, resolved })
        }
    };
    Some(Parameter {
        name,
        declared,
        takes,
    })
}

fn image_type(type_name: &str) -> Option<u32> {
    Some(match type_name {
        "image1d_t" => CL_MEM_OBJECT_IMAGE1D,
        "image1d_buffer_t" => CL_MEM_OBJECT_IMAGE1D_BUFFER,
        "image1d_array_t" => CL_MEM_OBJECT_IMAGE1D_ARRAY,
        "image2d_t" | "image2d_depth_t" => CL_MEM_OBJECT_IMAGE2D,
        "image2d_array_t" | "image2d_array_depth_t" => CL_MEM_OBJECT_IMAGE2D_ARRAY,
        "image3d_t" => CL_MEM_OBJECT_IMAGE3D,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_drivers_words_become_a_declaration() {
        let (global, none) = (CL_KERNEL_ARG_ADDRESS_GLOBAL, CL_KERNEL_ARG_ACCESS_NONE);
        let parameter = describe("in".into(), "float*", global, none, 1).unwrap();
        assert_eq!(parameter.declared, "global const float *");
        assert_eq!(parameter.takes, Takes::Buffer);
        let read_only = CL_KERNEL_ARG_ACCESS_READ_ONLY;
        assert_eq!(describe("in".into(), "picture", global, read_only, 0), None);
    }
}
