//! Where an access lies in its storage.
//!
//! A sub-buffer, or an image made from a buffer, is a view of its parent's bytes. Any other image
//! is laid out as if its rows were packed. An SVM block is a storage of its own, and all other host
//! memory is one, in which an address is the offset.

use super::area::Area;
use crate::Site;
use crate::geometry::{Extent, Span};
use crate::state::block_kind::BlockKind;
use clwhy_api::Address;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ViewKind {
    Buffer,
    SubBuffer,
    Image,
    Block(BlockKind),
    Host,
}

/// Memory as a command names it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct StorageView {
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

impl StorageView {
    pub fn overlaps(&self, other: &Self) -> bool {
        self.span.shared(other.span) > 0
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct StoragePart {
    pub view: StorageView,
    /// For a kernel's argument, all that its pointer can reach.
    pub area: Area,
    /// The origin and region, in an image.
    pub pixels: Option<[[u64; 3]; 2]>,
    /// It is the `ptr` of a read or a write.
    pub is_host_side: bool,
}

impl StoragePart {
    #[inline(always)]
    pub fn new(view: StorageView, extent: Extent) -> Option<Self> {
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
        let view = StorageView {
            kind: ViewKind::Host,
            serial: 0,
            born: None,
            span: Span::new(pointer.0, 0),
            pixels: None,
        };
        Self::new(view, extent)
    }
}
