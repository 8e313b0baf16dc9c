use super::spell_format;
use crate::rules::prelude::*;
use clwhy_api::constants::*;

page! {
    /// An image's channel order and channel type do not go together, or are no order or type at all.
    ///
    /// Three channels exist only in the packed types. There is no image with three bytes or three
    /// floats to a pixel.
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
}

/// The pairings that no extension allows.
pub fn check_pairing(format @ [order, kind]: [u32; 2]) -> Result<(), ImageFormat> {
    if check_names(format).is_err() {
        return Ok(());
    }
    match (order == CL_RGB || order == CL_RGBx, PACKED.contains(&kind)) {
        (true, false) => Err(ImageFormat::ThreeChannels(format)),
        (false, true) => Err(ImageFormat::Packed(format)),
        _ => Ok(()),
    }
}

pub fn check_names(format @ [order, kind]: [u32; 2]) -> Result<(), ImageFormat> {
    let order = CHANNEL_ORDERS.name(order.into());
    let kind = CHANNEL_TYPES.name(kind.into());
    fault_if(order.and(kind).is_none(), || ImageFormat::Unknown(format))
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
            Self::ThreeChannels(format) => Diagnosis::new(format!("is given the format {}, which does not exist", spell_format(format)))
                .note(format!("three channels go only with the packed types {packed}"))
                .help("use CL_RGBA and give each pixel a fourth channel, or keep the pixels in a buffer"),
            Self::Packed(format) => Diagnosis::new(format!("is given the format {}, which does not exist", spell_format(format)))
                .help(format!("{packed} hold three channels, and go only with CL_RGB or CL_RGBx")),
            Self::Unknown([order, kind]) if check_names([kind, order]).is_ok() => {
                Diagnosis::new("is given a format whose image_channel_order and image_channel_data_type are swapped")
                    .help(format!("the order comes first: {}", spell_format([kind, order])))
            }
            Self::Unknown(format) => Diagnosis::new(format!("is given the format {}, which is no channel order and type that it knows", spell_format(format)))
                .help("set image_channel_order, as to CL_RGBA, and image_channel_data_type, as to CL_UNORM_INT8; OpenGL's constants do not work here"),
        }
    }
}
