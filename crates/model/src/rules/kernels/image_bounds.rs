use super::incident::{Incident, tuple};
use super::report::LaunchReport;
use crate::rules::prelude::*;
use clwhy_launch::instrumented::Wrong;

page! {
    /// A kernel reads or writes a pixel outside an image.
    ///
    /// Only a read with a sampler that clamps or repeats may leave the image. A write, a read without a
    /// sampler and a read with `CLK_ADDRESS_NONE` are undefined there. Under clwhy they are skipped.
    ///
    /// Needs `--check-kernels`.
    "image-bounds", [], ["clEnqueueNDRangeKernel", "clEnqueueTask"],
    setup: "cl_kernel kernel = build_kernel(\"kernel void paint(write_only image2d_t out, int x) { write_imagef(out, (int2)(x, 0), 1); }\", \"paint\");\ncl_mem out = clCreateImage2D(context, 0, &(cl_image_format){CL_RGBA, CL_UNORM_INT8}, 8, 8, 0, NULL, NULL);\nclSetKernelArg(kernel, 0, sizeof out, &out);",
    wrong: "clSetKernelArg(kernel, 1, 4, &(cl_int){8});\nclEnqueueTask(queue, kernel, 0, NULL, NULL);",
    right: "clSetKernelArg(kernel, 1, 4, &(cl_int){7});\nclEnqueueTask(queue, kernel, 0, NULL, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ImageBounds(Incident<Pixel>);

pub fn check(report: &LaunchReport) -> Vec<ImageBounds> {
    report.gather(ImageBounds, |it| match it.wrong {
        Wrong::OutsideImage { at, extent } => Some(Pixel { at, extent }),
        _ => None,
    })
}

/// Unused dimensions are 0.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Pixel {
    pub at: [i32; 3],
    pub extent: [u32; 3],
}

impl Pixel {
    fn sizes(&self) -> Vec<u64> {
        let used = self.extent.into_iter().take_while(|size| *size > 0);
        used.map(u64::from).collect()
    }

    fn place(&self) -> String {
        format!("pixel {}", tuple(&self.at[..self.sizes().len()]))
    }
}

impl ImageBounds {
    fn advice(&self) -> String {
        let (launch, first) = (&self.0.launch, &self.0.first);
        let (source, sizes) = (&first.source, first.numbers.sizes());
        let is_larger = |&(axis, size): &(usize, &u64)| launch.range.global[axis] > *size;
        match sizes.iter().enumerate().find(is_larger) {
            Some(_) if sizes.len() == 2 && launch.range.global == [sizes[1], sizes[0], 1] => "width and height are likely swapped, in the global size or in the image".into(),
            Some((axis, size)) => format!("the global size is {} in dimension {axis}, likely rounded up from the image's {size}: guard the access, with get_image_width and get_image_height", launch.range.global[axis]),
            None if source.writes() => "a write is never clamped: test the coordinates first".into(),
            None => "clamp the coordinates, or read with a sampler that has CLK_ADDRESS_CLAMP_TO_EDGE and not CLK_ADDRESS_NONE".into(),
        }
    }
}

impl Rule for ImageBounds {
    fn describe(&self) -> Diagnosis {
        let first = &self.0.first;
        let (pixel, verb, name) = (&first.numbers, first.source.verb(), first.name());
        let what = format!(
            "{verb} outside the image {name}: {}, but it has {} pixels",
            pixel.place(),
            shape(&pixel.sizes())
        );
        let diagnosis = self.0.describe(what, |it| {
            let (verb, place) = (it.source.verb(), it.numbers.place());
            format!("{verb} {place} of {}", it.name())
        });
        diagnosis.note(first.source.skipped()).help(self.advice())
    }

    fn class(&self) -> FaultClass {
        FaultClass::Wrong
    }

    fn key(&self) -> u64 {
        self.0.key()
    }
}
