//! Finds the part of a storage that an access concerns, and what the command does there.

use crate::Check;
use crate::geometry::{Extent, Rect, Span};
use crate::host::Driver;
use crate::rules::images::image_format;
use crate::state::objects::{AccessKind, Layout, Memory, MemoryAccess, Ref, SvmBlock};
use crate::state::outline::LaunchOutline;
use crate::state::races::{Role, StoragePart, StorageView, ViewKind};
use crate::sync::once;
use crate::track::accesses::Enqueued;
use clwhy_api::additions::CL_NV12_INTEL;
use clwhy_api::constants::CL_MEM_READ_ONLY;
use clwhy_api::queries::CL_IMAGE_ROW_PITCH;
use clwhy_api::{Address, CallId};
use clwhy_launch::Image;
use std::sync::Arc;

/// `flags` are those of the memory object. None for an unmap, and for what is not followed.
#[inline]
pub fn role_of(
    check: &Check,
    enqueued: &Enqueued,
    access: &MemoryAccess,
    flags: u64,
    launch: Option<Arc<LaunchOutline>>,
) -> Option<Role> {
    let read_only = flags & CL_MEM_READ_ONLY != 0;
    Some(match access.kind {
        AccessKind::Read => Role::Reads,
        AccessKind::Write => Role::Writes,
        AccessKind::Unknown if check.id == CallId::clEnqueueCommandBufferKHR => Role::Hidden,
        AccessKind::Unknown => Role::Argument {
            kernel: enqueued.kernel?.facts.clone(),
            index: access.argument?,
            read_only,
            launch,
        },
        AccessKind::Map(_) => Role::Maps {
            writes: access.kind.maps_for_writing(),
            pointer: match check.id {
                CallId::clEnqueueSVMMap => Address(check.words[3]),
                _ => enqueued.returned,
            },
            unmap: Arc::default(),
            is_excused: false,
        },
        AccessKind::Unmap(_) => return None,
    })
}

pub fn in_svm(block: &SvmBlock, extent: Extent) -> Option<StoragePart> {
    let view = StorageView {
        kind: ViewKind::Block(block.kind),
        serial: 0,
        born: Some(block.born),
        span: Span::new(0, block.size),
        pixels: None,
    };
    StoragePart::new(view, extent)
}

/// None in a pipe, a mipmapped image, or a plane whose place only the driver knows.
#[inline]
pub fn in_memory(host: &dyn Driver, memory: Ref<Memory>, extent: Extent) -> Option<StoragePart> {
    let view = |kind, size| StorageView {
        kind,
        serial: memory.object.serial,
        born: Some(memory.object.born),
        span: Span::new(memory.root().1, size),
        pixels: None,
    };
    let image = match &memory.layout {
        Layout::Buffer { size } => return StoragePart::new(view(ViewKind::Buffer, *size), extent),
        Layout::SubBuffer(span) => {
            return StoragePart::new(view(ViewKind::SubBuffer, span.size), extent);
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
    let whole = rect([0; 3], with_all_planes(image));
    let mut view = view(ViewKind::Image, whole.end().try_into().ok()?);
    view.pixels = Some(image.extent.into_iter().fold(1, u64::saturating_mul));
    view.span.offset = view.span.offset.checked_add(plane_start(memory, image)?)?;
    match extent {
        Extent::Pixels { origin, region } => Some(StoragePart {
            pixels: Some([origin, region]),
            ..StoragePart::new(view, Extent::Rect(rect(origin, region)))?
        }),
        _ => StoragePart::new(view, Extent::Rect(whole)),
    }
}

/// An NV12 image has its rows of Y, and then half as many of U and V.
fn with_all_planes(image: &Image) -> [u64; 3] {
    match (image.format[0], image.extent) {
        (CL_NV12_INTEL, [width, height, _]) => [width, height.saturating_add(height / 2), 1],
        _ => image.extent,
    }
}

/// Where an image starts in the one that it was made from, if any.
fn plane_start(memory: Ref<Memory>, image: &Image) -> Option<u64> {
    let parent = memory.object.owner_as::<Memory>();
    match parent.and_then(|it| it.detail.image()) {
        Some(parent) if parent.format[0] == CL_NV12_INTEL => {
            let [width, height, _] = parent.extent;
            let is_chroma = image.extent[1] < height;
            width.checked_mul(if is_chroma { height } else { 0 })
        }
        parent => parent.is_none_or(image_format::has_plain_rows).then_some(0),
    }
}

fn row_pitch(host: &dyn Driver, memory: Ref<Memory>, image: &Image) -> u64 {
    let packed = image.extent[0].saturating_mul(image.pixel_size);
    if memory.root().0.image().is_some() {
        return packed;
    }
    let ask = || host.ask(memory.handle()).number(CL_IMAGE_ROW_PITCH);
    packed.max(*once(&memory.races.row_pitch, || ask().unwrap_or_default()))
}
