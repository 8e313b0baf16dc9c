use super::given::{GivenArgument, GivenValue};
use super::{blame_flag, forbidden_by, key};
use crate::rules::prelude::*;
use clwhy_api::constants::*;
use clwhy_launch::signature::{AccessQualifier, Takes};

page! {
    /// An image's flags forbid what the kernel's parameter does with it.
    ///
    /// `CL_MEM_READ_ONLY` and `CL_MEM_WRITE_ONLY` are the kernel's view, not the host's.
    "image-access", [CL_INVALID_ARG_VALUE], ["clSetKernelArg"],
    setup: "cl_kernel kernel = build_kernel(\"kernel void draw(write_only image2d_t out) {}\", \"draw\");\ncl_image_format format = {CL_RGBA, CL_UNORM_INT8};\ncl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, 8, 8};",
    wrong: "cl_mem out = clCreateImage(context, CL_MEM_READ_ONLY, &format, &shape, NULL, NULL);\nclSetKernelArg(kernel, 0, sizeof out, &out);",
    right: "cl_mem out = clCreateImage(context, CL_MEM_WRITE_ONLY, &format, &shape, NULL, NULL);\nclSetKernelArg(kernel, 0, sizeof out, &out);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ImageAccess {
    argument: Argument,
    born: Site,
    flag: u64,
}

pub fn check(argument: &Argument, given: &GivenArgument) -> Result<(), ImageAccess> {
    let (Some(Takes::Image { access, .. }), GivenValue::Object(image)) =
        (argument.takes(), &given.value)
    else {
        return Ok(());
    };
    let forbidden = match access {
        AccessQualifier::Read => CL_MEM_WRITE_ONLY,
        AccessQualifier::Write => CL_MEM_READ_ONLY,
        AccessQualifier::ReadWrite => CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY,
    };
    let flag = image.memory.map_or(0, |(_, flags)| flags & forbidden);
    fault_if(flag != 0, || ImageAccess {
        argument: argument.clone(),
        born: image.named.born,
        flag,
    })
}

impl Rule for ImageAccess {
    fn describe(&self) -> Diagnosis {
        let flag = MEM_FLAGS.spell_flags(self.flag);
        let (verb, argument) = (forbidden_by(self.flag), &self.argument);
        let message = format!("gives a {flag} image for {argument}, which the kernel {verb}");
        blame_flag(Diagnosis::new(message), "image", self.born, self.flag)
    }

    fn key(&self) -> u64 {
        key(&self.argument)
    }
}
