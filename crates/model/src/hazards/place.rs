//! Where a touch lies in its storage.
//!
//! A sub-buffer, or an image made from a buffer, is a view of its parent's bytes. Any other image
//! is laid out as if its rows were packed. An SVM block is a storage of its own, and all other host
//! memory is one, in which an address is the offset.

use super::Area;
use crate::geometry::{Rect, Span};
use crate::objects::{Image, Layout, Memory, Ref, SvmBlock};
use crate::touches::Extent;
use crate::{Host, Site};
use clwhy_api::Address;
use clwhy_api::queries::CL_IMAGE_ROW_PITCH;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ViewKind {
    Buffer,
    SubBuffer,
    Image,
    Svm,
    Host,
}

/// Memory as a command names it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct View {
    pub kind: ViewKind,
    /// Of a memory object, and otherwise 0.
    pub serial: u64,
    /// None for host memory.
    pub born: Option<Site>,
    /// Its part of the storage.
    pub span: Span,
    /// How many an image has.
    pub pixels: Option<u64>,
}

impl View {
    pub fn overlaps(&self, other: &Self) -> bool {
        self.span.shared(other.span) > 0
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Place {
    pub view: View,
    /// For a kernel's argument, all that its pointer can reach.
    pub area: Area,
    /// The origin and region, in an image.
    pub pixels: Option<[[u64; 3]; 2]>,
    /// It is the `ptr` of a read or a write.
    pub is_host_side: bool,
}

impl Place {
    fn new(view: View, extent: Extent) -> Option<Self> {
        let base = view.span.offset;
        let area = match extent {
            Extent::Any => Area::of_span(view.span),
            Extent::Bytes(it) => Area::of_span(Span::new(base.checked_add(it.offset)?, it.size)),
            Extent::Rect(rect) => Area::of_rect(rect, base)?,
            Extent::Pixels { .. } => return None,
        };
        (area.start < area.end).then_some(Self {
            view,
            area,
            pixels: None,
            is_host_side: false,
        })
    }

    pub fn in_host(pointer: Address, extent: Extent) -> Option<Self> {
        let view = View {
            kind: ViewKind::Host,
            serial: 0,
            born: None,
            span: Span::new(pointer.0, 0),
            pixels: None,
        };
        Self::new(view, extent)
    }

    pub fn in_svm(block: &SvmBlock, extent: Extent) -> Option<Self> {
        let view = View {
            kind: ViewKind::Svm,
            serial: 0,
            born: Some(block.born),
            span: Span::new(0, block.size),
            pixels: None,
        };
        Self::new(view, extent)
    }

    /// None in a pipe or a mipmapped image.
    pub fn in_memory(host: &dyn Host, memory: Ref<Memory>, extent: Extent) -> Option<Self> {
        let view = |kind, size| View {
            kind,
            serial: memory.object.serial,
            born: Some(memory.object.born),
            span: Span::new(root(memory).1, size),
            pixels: None,
        };
        let image = match &memory.layout {
            Layout::Buffer { size } => return Self::new(view(ViewKind::Buffer, *size), extent),
            Layout::SubBuffer(span) => {
                return Self::new(view(ViewKind::SubBuffer, span.size), extent);
            }
            Layout::Image(image) if !image.mipmapped => image,
            _ => return None,
        };
        let pitch = row_pitch(host, memory, image);
        let rect = |origin: [u64; 3], region: [u64; 3]| {
            let in_bytes = |[x, y, z]: [u64; 3]| [x.saturating_mul(image.pixel_size), y, z];
            let pitches = [pitch, pitch.saturating_mul(image.extent[1])];
            Rect::new(in_bytes(origin), in_bytes(region), pitches)
        };
        let whole = rect([0; 3], image.extent);
        let view = View {
            pixels: Some(image.extent.into_iter().fold(1, u64::saturating_mul)),
            ..view(ViewKind::Image, whole.end().try_into().ok()?)
        };
        match extent {
            Extent::Pixels { origin, region } => Some(Self {
                pixels: Some([origin, region]),
                ..Self::new(view, Extent::Rect(rect(origin, region)))?
            }),
            _ => Self::new(view, Extent::Rect(whole)),
        }
    }
}

/// The object that holds this one's bytes, and where they start in it.
#[inline]
pub fn root(mut memory: Ref<'_, Memory>) -> (Ref<'_, Memory>, u64) {
    let mut offset = 0u64;
    while let Some(parent) = memory.object.owner_as::<Memory>() {
        (memory, offset) = (parent, offset.saturating_add(memory.storage().1));
    }
    (memory, offset)
}

fn row_pitch(host: &dyn Host, memory: Ref<Memory>, image: &Image) -> u64 {
    let packed = image.extent[0].saturating_mul(image.pixel_size);
    if root(memory).0.image().is_some() {
        return packed;
    }
    let ask = || host.ask(memory.handle()).number(CL_IMAGE_ROW_PITCH);
    let known = &memory.hazards.row_pitch;
    let pitch = known.get().copied().or_else(ask).unwrap_or_default();
    packed.max(*known.get_or_init(|| pitch))
}
