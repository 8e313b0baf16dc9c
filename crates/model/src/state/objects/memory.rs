//! Buffers, sub-buffers, images and pipes.

use super::sharers::Sharers;
use super::{Object, Ref};
use crate::Site;
use crate::geometry::Span;
use crate::host::Driver;
use crate::state::backing::Backing;
use crate::state::contents::{Contents, Width};
use crate::state::holdings::Allocation;
use crate::state::races::MemoryRaces;
use clwhy_api::constants::*;
use clwhy_api::queries::*;
use clwhy_api::{Address, Handle};
use serde::{Deserialize, Serialize};
use std::sync::{Arc, Mutex};

pub struct Memory {
    /// With those that it inherits from a parent.
    pub flags: u64,
    /// Only of memory that began unwritten and shares its bytes with no parent.
    pub contents: Option<Contents>,
    pub width: Width,
    pub layout: Layout,
    pub mappings: Mutex<Vec<Mapping>>,
    /// The memory that it was given with `CL_MEM_USE_HOST_PTR`.
    pub backing: std::sync::OnceLock<Box<Backing>>,
    pub races: MemoryRaces,
    pub sharers: std::sync::OnceLock<Box<Sharers>>,
    /// None if its bytes are those of its owner.
    pub allocation: Option<Allocation>,
}

pub enum Layout {
    Buffer { size: u64 },
    SubBuffer(Span),
    Image(Box<Image>),
    Pipe,
}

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

#[derive(Clone, Copy)]
pub struct Mapping {
    pub pointer: Address,
    /// Of a buffer.
    pub span: Option<Span>,
    /// Of an image: the origin and the region.
    pub pixels: Option<[[u64; 3]; 2]>,
    pub writes: bool,
    pub site: Site,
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

    /// Without a driver's padding.
    pub fn bytes(&self) -> u64 {
        let sizes = self.extent.into_iter();
        sizes.fold(self.pixel_size, u64::saturating_mul)
    }

    /// The sizes that its type has.
    pub fn sizes(&self) -> &[u64] {
        &self.extent[..Self::axes(self.mem_type).len()]
    }

    fn ask(host: &dyn Driver, handle: Handle, mem_type: u32) -> Option<Self> {
        let image = host.ask(handle);
        let number = |name| image.number(name).unwrap_or_default();
        let sizes = [
            CL_IMAGE_WIDTH,
            CL_IMAGE_HEIGHT,
            CL_IMAGE_DEPTH,
            CL_IMAGE_ARRAY_SIZE,
        ];
        let image = Self {
            mem_type,
            format: image.uints(CL_IMAGE_FORMAT).try_into().ok()?,
            pixel_size: image.number(CL_IMAGE_ELEMENT_SIZE)?,
            extent: Self::extent(mem_type, sizes.map(number)),
            mipmapped: number(CL_IMAGE_NUM_MIP_LEVELS) > 0,
        };
        (!image.sizes().is_empty() && !image.extent.contains(&0)).then_some(image)
    }
}

impl Memory {
    #[inline]
    pub fn new(flags: u64, layout: Layout) -> Self {
        let mappings = Mutex::default();
        Self {
            flags,
            contents: None,
            width: Width::default(),
            layout,
            mappings,
            backing: Default::default(),
            races: Default::default(),
            sharers: Default::default(),
            allocation: None,
        }
    }

    /// For objects whose arguments do not tell all, such as an image or one shared with OpenGL.
    pub fn ask(host: &dyn Driver, handle: Handle) -> Option<Self> {
        let memory = host.ask(handle);
        let layout = match memory.number(CL_MEM_TYPE)? as u32 {
            CL_MEM_OBJECT_BUFFER => Layout::Buffer {
                size: memory.number(CL_MEM_SIZE)?,
            },
            CL_MEM_OBJECT_PIPE => Layout::Pipe,
            mem_type => Layout::Image(Box::new(Image::ask(host, handle, mem_type)?)),
        };
        Some(Self::new(memory.number(CL_MEM_FLAGS)?, layout))
    }

    pub fn noun(&self) -> &'static str {
        match &self.layout {
            Layout::Buffer { .. } => "buffer",
            Layout::SubBuffer(_) => "sub-buffer",
            Layout::Image(image) => Image::noun(image.mem_type),
            Layout::Pipe => "pipe",
        }
    }

    #[inline]
    pub fn mem_type(&self) -> u32 {
        match &self.layout {
            Layout::Buffer { .. } | Layout::SubBuffer(_) => CL_MEM_OBJECT_BUFFER,
            Layout::Image(image) => image.mem_type,
            Layout::Pipe => CL_MEM_OBJECT_PIPE,
        }
    }

    pub fn buffer_size(&self) -> Option<u64> {
        match self.layout {
            Layout::Buffer { size } | Layout::SubBuffer(Span { size, .. }) => Some(size),
            _ => None,
        }
    }

    pub fn image(&self) -> Option<&Image> {
        match &self.layout {
            Layout::Image(image) => Some(image),
            _ => None,
        }
    }
}

impl<'a> Ref<'a, Memory> {
    /// The object that holds its bytes, through sub-buffers and images, and where they start in it.
    #[inline]
    pub fn root(mut self) -> (Self, u64) {
        let mut offset = 0u64;
        while let Some(parent) = self.object.owner_as::<Memory>() {
            (self, offset) = (parent, offset.saturating_add(self.storage().1));
        }
        (self, offset)
    }

    /// The buffer that holds this one's bytes, and where they start in it.
    pub fn storage(self) -> (&'a Arc<Object>, u64) {
        match (&self.layout, &self.object.owner) {
            (Layout::SubBuffer(span), Some(parent)) => (parent, span.offset),
            _ => (self.object, 0),
        }
    }
}
