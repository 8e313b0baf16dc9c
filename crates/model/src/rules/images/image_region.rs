use crate::geometry::Span;
use crate::rules::prelude::*;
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
    fault_if_some((0..3).find(wrong), |axis| ImageRegion {
        born: memory.object.born,
        image: *image,
        origin_name: origin_name.into(),
        origin,
        region,
        axis,
    })
}

impl ImageRegion {
    /// For a region that ends past the image.
    fn help(&self) -> String {
        let ([width, height, _], extent) = (self.region, self.image.extent);
        let each = self.image.pixel_size;
        if self.axis == 0 && each > 1 && width.is_multiple_of(each) && width / each <= extent[0] {
            let pixels = width / each;
            format!("an image's region counts pixels, not bytes: {width} bytes are {pixels} pixels")
        } else if [height, width] == extent[..2] && width != height {
            "width and height are likely swapped: the width comes first".into()
        } else {
            "a region is a size from the origin on, not the far corner".into()
        }
    }
}

impl Rule for ImageRegion {
    fn describe(&self) -> Diagnosis {
        let (image, origin_name, axis) = (&self.image, &self.origin_name, self.axis);
        let (noun, size) = (Image::noun(image.mem_type), shape(image.sizes()));
        let (start, length, limit) = (self.origin[axis], self.region[axis], image.extent[axis]);
        let (label, help) = match Image::axes(image.mem_type).get(axis) {
            None => (
                format!("{origin_name}[{axis}] must be 0 and region[{axis}] must be 1"),
                format!("a {noun} has the size 1, not 0, in each dimension that it lacks"),
            ),
            Some(_) if length == 0 => (
                format!("region[{axis}] is 0"),
                "each side of a region is at least 1".into(),
            ),
            Some(name) => {
                let end = Span::new(start, length).end();
                let sum = format!("{origin_name}[{axis}] {start} + region[{axis}] {length}");
                let label = format!("{sum} is {end}, past the {name} of {limit}");
                (label, self.help())
            }
        };
        let (origin, region) = (braces(self.origin), braces(self.region));
        Diagnosis::new(format!(
            "is given {origin_name} {origin} and region {region} for a {noun} of {size}"
        ))
        .at(self.born, format!("created here, with {size} pixels"))
        .label(label)
        .help(help)
    }

    fn class(&self) -> FaultClass {
        match self.region[self.axis] {
            0 => FaultClass::Forbidden,
            _ => FaultClass::Wrong,
        }
    }
}
