use super::{spell_format, yuv_image};
use crate::rules::prelude::*;
use clwhy_api::additions::ADDED_CHANNELS;
use clwhy_api::constants::*;
use clwhy_launch::Image;

page! {
    /// An image's channel order and channel type do not go together, or are no order or type at all.
    ///
    /// Three channels exist only in the packed types. There is no image with three bytes or three
    /// floats to a pixel, unless `clGetSupportedImageFormats` lists it. A format that it lists is never
    /// a fault.
    "image-format", [CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, CL_IMAGE_FORMAT_NOT_SUPPORTED], ["clCreateImage*"],
    setup: "cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, 8, 8};",
    wrong: "cl_image_format format = {CL_RGB, CL_UNORM_INT8};\nclCreateImage(context, 0, &format, &shape, NULL, &status);",
    right: "cl_image_format format = {CL_RGBA, CL_UNORM_INT8};\nclCreateImage(context, 0, &format, &shape, NULL, &status);",
}

const PACKED: [u32; 3] = [CL_UNORM_SHORT_565, CL_UNORM_SHORT_555, CL_UNORM_INT_101010];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ImageFormat {
    ThreeChannels([u32; 2]),
    Packed([u32; 2]),
    Unknown([u32; 2]),
    /// With the extension that it is of.
    NotOffered([u32; 2], String),
}

/// `is_listed` asks the driver, so it is called only for a pairing that the core lacks.
pub fn check_pairing(
    format @ [order, kind]: [u32; 2],
    is_listed: impl FnOnce() -> bool,
) -> Result<(), ImageFormat> {
    let fault = match (order == CL_RGB || order == CL_RGBx, PACKED.contains(&kind)) {
        (true, false) => ImageFormat::ThreeChannels,
        (false, true) => ImageFormat::Packed,
        _ => return Ok(()),
    };
    fault_if(has_core_names(format) && !is_listed(), || fault(format))
}

pub fn has_core_names([order, kind]: [u32; 2]) -> bool {
    CHANNEL_ORDERS.name(order.into()).is_some() && CHANNEL_TYPES.name(kind.into()).is_some()
}

pub fn check_names(
    format: [u32; 2],
    is_listed: impl FnOnce() -> bool,
    offers: impl Fn(&str) -> bool,
) -> Result<(), ImageFormat> {
    if has_core_names(format) || is_listed() {
        return Ok(());
    }
    let added = format
        .iter()
        .find_map(|it| ADDED_CHANNELS.find((*it).into()));
    match added.map(|it| it.extension) {
        Some(extension) if offers(extension) => Ok(()),
        Some(extension) => Err(ImageFormat::NotOffered(format, extension.into())),
        None => Err(ImageFormat::Unknown(format)),
    }
}

/// Whether a row is so many pixels of the size that the driver states. Extensions have formats with
/// several planes, with compression, and with five bytes for four pixels.
pub fn has_plain_rows(image: &Image) -> bool {
    has_core_names(image.format) || yuv_image::is_packed(image.format[0])
}

/// None for the formats whose padding is the driver's choice, and for those of extensions.
pub fn pixel_size([order, kind]: [u32; 2]) -> Option<u64> {
    let channel = match kind {
        CL_UNORM_SHORT_565 | CL_UNORM_SHORT_555 => return Some(2),
        CL_UNORM_INT_101010 | CL_UNORM_INT_101010_2 => return Some(4),
        CL_SNORM_INT8 | CL_UNORM_INT8 | CL_SIGNED_INT8 | CL_UNSIGNED_INT8 => 1,
        CL_SNORM_INT16 | CL_UNORM_INT16 | CL_SIGNED_INT16 | CL_UNSIGNED_INT16 | CL_HALF_FLOAT => 2,
        CL_SIGNED_INT32 | CL_UNSIGNED_INT32 | CL_FLOAT => 4,
        _ => return None,
    };
    let channels = match order {
        CL_R | CL_A | CL_INTENSITY | CL_LUMINANCE | CL_DEPTH => 1,
        CL_RG | CL_RA => 2,
        order if [CL_RGBA, CL_BGRA, CL_ARGB, CL_ABGR, CL_sRGBA, CL_sBGRA].contains(&order) => 4,
        _ => return None,
    };
    Some(channel * channels)
}

impl Rule for ImageFormat {
    fn describe(&self) -> Diagnosis {
        let packed = list(PACKED.map(|kind| CHANNEL_TYPES.spell(kind.into())), "or");
        match *self {
            Self::NotOffered(format, ref extension) => Diagnosis::new(format!("is given the format {}, but the device lacks {extension}", spell_format(format)))
                .cause(Cause::Environment)
                .help("use it only where CL_DEVICE_EXTENSIONS has that extension; clGetSupportedImageFormats lists what this device has"),
            Self::ThreeChannels(format) => Diagnosis::new(format!("is given the format {}, which does not exist", spell_format(format)))
                .note(format!("three channels go only with the packed types {packed}"))
                .help("use CL_RGBA and give each pixel a fourth channel, or keep the pixels in a buffer"),
            Self::Packed(format) => Diagnosis::new(format!("is given the format {}, which does not exist", spell_format(format)))
                .help(format!("{packed} hold three channels, and go only with CL_RGB or CL_RGBx")),
            Self::Unknown([order, kind]) if has_core_names([kind, order]) => {
                Diagnosis::new("is given a format whose image_channel_order and image_channel_data_type are swapped")
                    .help(format!("the order comes first: {}", spell_format([kind, order])))
            }
            Self::Unknown(format) => Diagnosis::new(format!("is given the format {}, which is no channel order and type that it knows", spell_format(format)))
                .help("set image_channel_order, as to CL_RGBA, and image_channel_data_type, as to CL_UNORM_INT8; OpenGL's constants do not work here"),
        }
    }
}
