//! The shape and format of an image.

use clwhy_api::constants::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Image {
    pub mem_type: u32,
    /// Channel order and channel type.
    pub format: [u32; 2],
    pub pixel_size: u64,
    /// The size along each index of an origin: 1 where the type has no such dimension.
    pub extent: [u64; 3],
    /// An origin then also holds a level, so the extent does not bound it.
    pub mipmapped: bool,
}

impl Image {
    /// What each index of an origin or a region counts, for an image of this type.
    pub fn axes(mem_type: u32) -> &'static [&'static str] {
        match mem_type {
            CL_MEM_OBJECT_IMAGE1D | CL_MEM_OBJECT_IMAGE1D_BUFFER => &["width"],
            CL_MEM_OBJECT_IMAGE1D_ARRAY => &["width", "array_size"],
            CL_MEM_OBJECT_IMAGE2D => &["width", "height"],
            CL_MEM_OBJECT_IMAGE2D_ARRAY => &["width", "height", "array_size"],
            CL_MEM_OBJECT_IMAGE3D => &["width", "height", "depth"],
            _ => &[],
        }
    }

    pub fn extent(mem_type: u32, [width, height, depth, array_size]: [u64; 4]) -> [u64; 3] {
        std::array::from_fn(|index| match Self::axes(mem_type).get(index) {
            Some(&"width") => width,
            Some(&"height") => height,
            Some(&"depth") => depth,
            Some(_) => array_size,
            None => 1,
        })
    }

    pub fn noun(mem_type: u32) -> &'static str {
        match mem_type {
            CL_MEM_OBJECT_IMAGE1D => "1D image",
            CL_MEM_OBJECT_IMAGE1D_BUFFER => "1D buffer image",
            CL_MEM_OBJECT_IMAGE1D_ARRAY => "1D image array",
            CL_MEM_OBJECT_IMAGE2D => "2D image",
            CL_MEM_OBJECT_IMAGE2D_ARRAY => "2D image array",
            CL_MEM_OBJECT_IMAGE3D => "3D image",
            _ => "image",
        }
    }

    /// A `cl_image_desc` for one like it. Each type ignores the sizes that it does not have.
    pub fn description(&self, buffer: u64) -> [u64; 9] {
        let [width, second, third] = self.extent;
        let layers = if self.mem_type == CL_MEM_OBJECT_IMAGE1D_ARRAY {
            second
        } else {
            third
        };
        [
            self.mem_type.into(),
            width,
            second,
            third,
            layers,
            0,
            0,
            0,
            buffer,
        ]
    }

    /// Without a driver's padding.
    pub fn bytes(&self) -> u64 {
        let sizes = self.extent.into_iter();
        sizes.fold(self.pixel_size, u64::saturating_mul)
    }

    /// The sizes that its type has.
    pub fn sizes(&self) -> &[u64] {
        &self.extent[..Self::axes(self.mem_type).len()]
    }
}
