use super::spell_format;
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
        let [order, kind] = self.format;
        let supported = || self.supported.iter();
        let orders = supported().filter(|it| it[1] == kind);
        let orders = orders.map(|it| CHANNEL_ORDERS.spell(it[0].into()));
        let kinds = supported().filter(|it| it[0] == order);
        let kinds = kinds.map(|it| CHANNEL_TYPES.spell(it[1].into()));
        let noun = Image::noun(self.mem_type);
        let access = MEM_FLAGS.spell_flags(self.access);
        Diagnosis::new(format!(
            "is given the format {}, which is not supported here for a {access} {noun}",
            spell_format(self.format)
        ))
        .note(format!(
            "the supported orders with {}: {}",
            CHANNEL_TYPES.spell(kind.into()),
            list(orders, "and")
        ))
        .note(format!(
            "the supported types with {}: {}",
            CHANNEL_ORDERS.spell(order.into()),
            list(kinds, "and")
        ))
        .help("choose from what clGetSupportedImageFormats lists; CL_RGBA is the safest order")
    }
}
