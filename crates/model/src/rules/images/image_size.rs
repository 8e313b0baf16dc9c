use crate::rules::prelude::*;
use clwhy_api::constants::*;
use clwhy_api::queries::*;
use clwhy_launch::Image;

page! {
    /// An image is wider, higher or deeper than the device allows.
    "image-size", [CL_INVALID_IMAGE_SIZE, CL_INVALID_IMAGE_DESCRIPTOR], ["clCreateImage*", "clEnqueue*Image", "clEnqueueCopyImageToBuffer", "clEnqueueNDRangeKernel", "clEnqueueTask", "clGetKernelSuggestedLocalWorkSize*"],
    setup: "cl_image_format format = {CL_RGBA, CL_UNORM_INT8};",
    wrong: "cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, 1000000, 1};\nclCreateImage(context, 0, &format, &shape, NULL, &status);",
    right: "cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, 1000, 1000};\nclCreateImage(context, 0, &format, &shape, NULL, &status);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ImageSize {
    mem_type: u32,
    axis: String,
    size: u64,
    query: u32,
    limit: u64,
    device: String,
}

pub fn check_device(
    mem_type: u32,
    extent: [u64; 3],
    device: &DeviceFacts,
) -> Result<(), ImageSize> {
    check(mem_type, extent, &device.name, |query| device.number(query))
}

pub fn check(
    mem_type: u32,
    extent: [u64; 3],
    device: &str,
    ask: impl Fn(u32) -> Option<u64>,
) -> Result<(), ImageSize> {
    for (axis, size) in Image::axes(mem_type).iter().zip(extent) {
        let query = match (mem_type, *axis) {
            (CL_MEM_OBJECT_IMAGE1D_BUFFER, _) => CL_DEVICE_IMAGE_MAX_BUFFER_SIZE,
            (CL_MEM_OBJECT_IMAGE3D, "width") => CL_DEVICE_IMAGE3D_MAX_WIDTH,
            (CL_MEM_OBJECT_IMAGE3D, "height") => CL_DEVICE_IMAGE3D_MAX_HEIGHT,
            (_, "depth") => CL_DEVICE_IMAGE3D_MAX_DEPTH,
            (_, "width") => CL_DEVICE_IMAGE2D_MAX_WIDTH,
            (_, "height") => CL_DEVICE_IMAGE2D_MAX_HEIGHT,
            _ => CL_DEVICE_IMAGE_MAX_ARRAY_SIZE,
        };
        let exceeded = ask(query).filter(|limit| size > *limit);
        fault_if_some(exceeded, |limit| ImageSize {
            mem_type,
            axis: (*axis).into(),
            size,
            query,
            limit,
            device: device.into(),
        })?;
    }
    Ok(())
}

impl Rule for ImageSize {
    fn describe(&self) -> Diagnosis {
        let (axis, size, limit, device) = (&self.axis, self.size, self.limit, &self.device);
        let query = query_name(self.query, "the limit");
        Diagnosis::new(format!("needs a {} with an image_{axis} of {size}, above the device's {limit}", Image::noun(self.mem_type)))
            .label(format!("{query} of \"{device}\" is {limit}"))
            .help("sizes count pixels, not bytes; split a larger picture into tiles, or keep it in a buffer")
    }
}
