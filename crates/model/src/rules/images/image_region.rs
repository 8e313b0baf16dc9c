use crate::geometry::Span;
use crate::rules::prelude::*;
use crate::state::objects::{Memory, Ref};
use clwhy_launch::Image;

page! {
    /// An origin and a region do not lie within their image.
    ///
    /// Both count pixels, and both have three elements. In a dimension that the image lacks, the origin
    /// is 0 and the region is 1.
    "image-region", [CL_INVALID_VALUE], ["clEnqueue*Image", "clEnqueueCopyImageToBuffer"],
    setup: "cl_image_format format = {CL_RGBA, CL_UNORM_INT8};\ncl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, 8, 8};\ncl_mem image = clCreateImage(context, 0, &format, &shape, NULL, NULL);\nsize_t zero[3] = {0};",
    wrong: "size_t region[3] = {8, 8};\nclEnqueueWriteImage(queue, image, CL_TRUE, zero, region, 0, 0, host, 0, NULL, NULL);",
    right: "size_t region[3] = {8, 8, 1};\nclEnqueueWriteImage(queue, image, CL_TRUE, zero, region, 0, 0, host, 0, NULL, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ImageRegion {
    born: Site,
    image: Image,
    origin_name: String,
    origin: [u64; 3],
    region: [u64; 3],
    axis: usize,
}

pub fn check(
    memory: Ref<Memory>,
    image: &Image,
    origin_name: &str,
    origin: [u64; 3],
    region: [u64; 3],
) -> Result<(), ImageRegion> {
    let wrong = |axis: &usize| {
        region[*axis] == 0 || !Span::new(origin[*axis], region[*axis]).fits_in(image.extent[*axis])
    };
    match (0..3).find(wrong) {
        Some(axis) => Err(ImageRegion {
            born: memory.object.born,
            image: *image,
            origin_name: origin_name.into(),
            origin,
            region,
            axis,
        }),
        None => Ok(()),
    }
}

impl Rule for ImageRegion {
    fn describe(&self) -> Diagnosis {
        let Self {
            image,
            origin_name,
            origin,
            region,
            axis,
            ..
        } = self;
        let (noun, size) = (Image::noun(image.mem_type), shape(image.sizes()));
        let (start, length, limit) = (origin[*axis], region[*axis], image.extent[*axis]);
        let diagnosis = Diagnosis::new(format!(
            "is given {origin_name} {} and region {} for a {noun} of {size}",
            braces(*origin),
            braces(*region)
        ))
        .at(self.born, format!("created here, with {size} pixels"));
        match Image::axes(image.mem_type).get(*axis) {
            None => diagnosis
                .label(format!(
                    "{origin_name}[{axis}] must be 0 and region[{axis}] must be 1"
                ))
                .help(format!(
                    "a {noun} has the size 1, not 0, in each dimension that it lacks"
                )),
            Some(_) if length == 0 => diagnosis
                .label(format!("region[{axis}] is 0"))
                .help("each side of a region is at least 1"),
            Some(name) => {
                let in_bytes = *axis == 0
                    && image.pixel_size > 1
                    && length.is_multiple_of(image.pixel_size)
                    && length / image.pixel_size <= limit;
                let help = if in_bytes {
                    format!(
                        "an image's region counts pixels, not bytes: {length} bytes are {} pixels",
                        length / image.pixel_size
                    )
                } else if region[0] == image.extent[1]
                    && region[1] == image.extent[0]
                    && region[0] != region[1]
                {
                    "width and height are likely swapped: the width comes first".into()
                } else {
                    "a region is a size from the origin on, not the far corner".into()
                };
                let end = Span::new(start, length).end();
                diagnosis.label(format!("{origin_name}[{axis}] {start} + region[{axis}] {length} is {end}, past the {name} of {limit}")).help(help)
            }
        }
    }

    fn class(&self) -> FaultClass {
        if self.region[self.axis] == 0 {
            FaultClass::Forbidden
        } else {
            FaultClass::Wrong
        }
    }
}
