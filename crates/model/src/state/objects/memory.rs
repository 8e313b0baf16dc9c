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
use clwhy_launch::Image;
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

fn ask_image(host: &dyn Driver, handle: Handle, mem_type: u32) -> Option<Image> {
    let image = host.ask(handle);
    let number = |name| image.number(name).unwrap_or_default();
    let sizes = [
        CL_IMAGE_WIDTH,
        CL_IMAGE_HEIGHT,
        CL_IMAGE_DEPTH,
        CL_IMAGE_ARRAY_SIZE,
    ];
    let image = Image {
        mem_type,
        format: image.uints(CL_IMAGE_FORMAT).try_into().ok()?,
        pixel_size: image.number(CL_IMAGE_ELEMENT_SIZE)?,
        extent: Image::extent(mem_type, sizes.map(number)),
        mipmapped: number(CL_IMAGE_NUM_MIP_LEVELS) > 0,
    };
    (!image.sizes().is_empty() && !image.extent.contains(&0)).then_some(image)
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
            mem_type => Layout::Image(Box::new(ask_image(host, handle, mem_type)?)),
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

    /// Whether it has bytes of its own, and all of them count as written.
    #[inline(always)]
    pub fn is_written(self) -> bool {
        matches!(self.layout, Layout::Buffer { .. })
            && self.contents.as_ref().is_none_or(Contents::is_settled)
    }

    /// The buffer that holds this one's bytes, and where they start in it.
    pub fn storage(self) -> (&'a Arc<Object>, u64) {
        match (&self.layout, &self.object.owner) {
            (Layout::SubBuffer(span), Some(parent)) => (parent, span.offset),
            _ => (self.object, 0),
        }
    }
}
