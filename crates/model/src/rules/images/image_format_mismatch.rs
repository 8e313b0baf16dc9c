use super::spell_format;
use crate::rules::prelude::*;

page! {
    /// An image is copied to one of another format. A copy converts nothing.
    "image-format-mismatch", [CL_IMAGE_FORMAT_MISMATCH], ["clEnqueueCopyImage"],
    setup: "cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, 8, 8};\ncl_image_format bytes = {CL_RGBA, CL_UNORM_INT8}, floats = {CL_RGBA, CL_FLOAT};\ncl_mem from = clCreateImage(context, CL_MEM_COPY_HOST_PTR, &bytes, &shape, host, NULL);\nsize_t zero[3] = {0}, all[3] = {8, 8, 1};",
    wrong: "cl_mem to = clCreateImage(context, 0, &floats, &shape, NULL, NULL);\nclEnqueueCopyImage(queue, from, to, zero, zero, all, 0, NULL, NULL);",
    right: "cl_mem to = clCreateImage(context, 0, &bytes, &shape, NULL, NULL);\nclEnqueueCopyImage(queue, from, to, zero, zero, all, 0, NULL, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ImageFormatMismatch([([u32; 2], Site); 2]);

pub fn check(source: Ref<Memory>, target: Ref<Memory>) -> Result<(), ImageFormatMismatch> {
    match (source.image(), target.image()) {
        (Some(from), Some(to)) if from.format != to.format => Err(ImageFormatMismatch([
            (from.format, source.object.born),
            (to.format, target.object.born),
        ])),
        _ => Ok(()),
    }
}

impl Rule for ImageFormatMismatch {
    fn describe(&self) -> Diagnosis {
        let [(from, source), (to, target)] = self.0;
        let (from, to) = (spell_format(from), spell_format(to));
        let message = format!("copies an image of format {from} to one of format {to}");
        Diagnosis::new(message)
            .at(source, "the source was created here")
            .at(target, "the destination was created here")
            .help("give both images the same format, or convert the pixels in a kernel")
    }
}
