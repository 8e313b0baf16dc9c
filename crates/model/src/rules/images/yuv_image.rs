use super::image_description::ImageDesc;
use super::spell_channel;
use crate::rules::prelude::*;
use clwhy_api::additions::{CL_NV12_INTEL, CL_VYUY_INTEL, CL_YUYV_INTEL};
use clwhy_api::constants::*;

page! {
    /// One of Intel's YUV images, or a plane of one, is not as its extension demands.
    ///
    /// A `CL_NV12_INTEL` image has sides that are multiples of 4, and the host reaches it only through
    /// its planes. A plane is an image with that one as its `mem_object`, and `image_depth` says which
    /// it is. A packed image, such as `CL_YUYV_INTEL`, has an even width.
    "yuv-image", [CL_INVALID_VALUE, CL_INVALID_IMAGE_DESCRIPTOR, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR], ["clCreateImage*"],
}

/// The channel order of each plane of an NV12 image.
const PLANES: [u32; 2] = [CL_R, CL_RG];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum YuvImage {
    HostAccess,
    Side {
        order: u32,
        axis: String,
        size: u64,
        unit: u64,
    },
    Plane {
        parent: Named,
        index: u64,
        order: u32,
    },
}

pub fn is_packed(order: u32) -> bool {
    (CL_YUYV_INTEL..=CL_VYUY_INTEL).contains(&order)
}

/// For an image with memory of its own.
pub fn check(order: u32, flags: u64, image: ImageDesc) -> Result<(), YuvImage> {
    let units = match order {
        CL_NV12_INTEL if flags & CL_MEM_HOST_NO_ACCESS == 0 => return Err(YuvImage::HostAccess),
        CL_NV12_INTEL => [4, 4],
        _ if is_packed(order) => [2, 1],
        _ => return Ok(()),
    };
    for ((axis, size), unit) in ["width", "height"].into_iter().zip(image.sizes).zip(units) {
        fault_if(!size.is_multiple_of(unit), || YuvImage::Side {
            order,
            axis: axis.into(),
            size,
            unit,
        })?;
    }
    Ok(())
}

/// For an image that is made from `parent`.
pub fn check_plane(order: u32, image: ImageDesc, parent: Ref<Memory>) -> Result<(), YuvImage> {
    let is_planar = (parent.image()).is_some_and(|it| it.format[0] == CL_NV12_INTEL);
    let index = image.sizes[2];
    let is_plane = PLANES.get(index as usize) == Some(&order);
    fault_if(is_planar && !is_plane, || YuvImage::Plane {
        parent: parent.named(),
        index,
        order,
    })
}

impl Rule for YuvImage {
    fn describe(&self) -> Diagnosis {
        match self {
            Self::HostAccess => Diagnosis::new("is asked for a CL_NV12_INTEL image without CL_MEM_HOST_NO_ACCESS")
                .help("add that flag and CL_MEM_ACCESS_FLAGS_UNRESTRICTED_INTEL, and read and write the pixels through images of its planes"),
            Self::Side { order, axis, size, unit } => {
                Diagnosis::new(format!("is given {size} for image_{axis}, which must be a multiple of {unit} for {}", spell_channel(*order)))
                    .help(format!("pad the picture to {}", size.div_ceil(*unit).saturating_mul(*unit)))
            }
            Self::Plane { parent, index, order } => {
                Diagnosis::new(format!("asks for plane {index} of a CL_NV12_INTEL image as {}", spell_channel(*order)))
                    .created(parent)
                    .help("image_depth chooses the plane: 0 with CL_R for Y, or 1 with CL_RG for U and V")
            }
        }
    }
}
