use super::incident::{FaultyAccess, Incident};
use super::report::LaunchReport;
use crate::rules::prelude::*;
use clwhy_api::constants::*;
use clwhy_launch::instrumented::Wrong;

page! {
    /// A kernel reads or writes an image with a function for another channel type.
    ///
    /// `read_imagef` and `write_imagef` are for normalized and floating-point channels, the `i` forms
    /// for `CL_SIGNED_INT*` and the `ui` forms for `CL_UNSIGNED_INT*`. None of them converts from the
    /// others' types, so the values are undefined.
    ///
    /// Needs `--check-kernels`.
    "image-function", [], ["clEnqueueNDRangeKernel", "clEnqueueTask"],
    setup: "cl_kernel kernel = build_kernel(\"kernel void paint(write_only image2d_t out, int x) { write_imagef(out, (int2)(x, 0), 1); }\", \"paint\");\nclSetKernelArg(kernel, 1, 4, &(cl_int){0});",
    wrong: "cl_mem out = clCreateImage2D(context, 0, &(cl_image_format){CL_RGBA, CL_UNSIGNED_INT8}, 8, 8, 0, NULL, NULL);\nclSetKernelArg(kernel, 0, sizeof out, &out);\nclEnqueueTask(queue, kernel, 0, NULL, NULL);",
    right: "cl_mem out = clCreateImage2D(context, 0, &(cl_image_format){CL_RGBA, CL_UNORM_INT8}, 8, 8, 0, NULL, NULL);\nclSetKernelArg(kernel, 0, sizeof out, &out);\nclEnqueueTask(queue, kernel, 0, NULL, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ImageFunction(Incident<()>);

pub fn check(report: &LaunchReport) -> Vec<ImageFunction> {
    report.gather(ImageFunction, |it| match it.wrong {
        Wrong::ImageType => Some(()),
        _ => None,
    })
}

fn channel_type(access: &FaultyAccess<()>) -> u32 {
    let image = access.target.memory().and_then(|it| it.image);
    image.map_or(0, |it| it.format[1])
}

impl Rule for ImageFunction {
    fn describe(&self) -> Diagnosis {
        let first = &self.0.first;
        let spelled = |access: &FaultyAccess<()>| CHANNEL_TYPES.spell(channel_type(access).into());
        let function = first.source.site.built_in.as_deref().unwrap_or_default();
        let (verb, name) = (first.source.verb(), first.name());
        let what = format!(
            "{verb} the image {name} with {function}, which does not suit its channel type, {}",
            spelled(first)
        );
        let detail = |it: &_| format!("is undefined for {}", spelled(it));
        let diagnosis = self.0.describe(what, detail);
        let suffix = match channel_type(first) {
            CL_SIGNED_INT8..=CL_SIGNED_INT32 => "i",
            CL_UNSIGNED_INT8..=CL_UNSIGNED_INT32 => "ui",
            _ => "f",
        };
        let action = match first.source.writes() {
            true => "write",
            false => "read",
        };
        diagnosis.help(format!("use {action}_image{suffix} and convert the value, or create the image with a format for {function}"))
    }

    fn class(&self) -> FaultClass {
        FaultClass::Wrong
    }

    fn key(&self) -> u64 {
        self.0.key()
    }
}
