use super::{spell_channel, spell_format};
use crate::rules::prelude::*;
use clwhy_api::constants::*;
use clwhy_launch::Image;

page! {
    /// The device does not offer an image format, for this type of image and this access.
    ///
    /// Few formats are required, nearly all of them `CL_RGBA`. `clGetSupportedImageFormats` lists the rest.
    "image-format-unsupported", [CL_IMAGE_FORMAT_NOT_SUPPORTED, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR], ["clCreateImage*"],
    setup: "cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, 8, 8};",
    wrong: "cl_image_format format = {CL_BGRA, CL_FLOAT};\nclCreateImage(context, 0, &format, &shape, NULL, &status);",
    right: "cl_image_format format = {CL_RGBA, CL_FLOAT};\nclCreateImage(context, 0, &format, &shape, NULL, &status);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ImageFormatUnsupported {
    format: [u32; 2],
    mem_type: u32,
    access: u64,
    supported: Vec<[u32; 2]>,
}

pub fn check(
    format: [u32; 2],
    mem_type: u32,
    access: u64,
    supported: Vec<[u32; 2]>,
) -> Result<(), ImageFormatUnsupported> {
    fault_if(!supported.contains(&format), || ImageFormatUnsupported {
        format,
        mem_type,
        access,
        supported,
    })
}

impl Rule for ImageFormatUnsupported {
    fn describe(&self) -> Diagnosis {
        let names = |field: usize| {
            let same = |it: &&[u32; 2]| it[1 - field] == self.format[1 - field];
            let others = self.supported.iter().filter(same);
            list(others.map(|it| spell_channel(it[field])), "and")
        };
        let (orders, kinds) = (names(0), names(1));
        let [order, kind] = self.format.map(spell_channel);
        let (format, noun) = (spell_format(self.format), Image::noun(self.mem_type));
        let access = MEM_FLAGS.spell_flags(self.access);
        Diagnosis::new(format!(
            "is given the format {format}, which is not supported here for a {access} {noun}"
        ))
        .note(format!("the supported orders with {kind}: {orders}"))
        .note(format!("the supported types with {order}: {kinds}"))
        .help("choose from what clGetSupportedImageFormats lists; CL_RGBA is the safest order")
    }
}
