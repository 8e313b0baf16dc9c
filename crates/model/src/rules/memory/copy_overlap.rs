use crate::geometry::{Rect, Span};
use crate::rules::prelude::*;
use std::sync::Arc;

page! {
    /// The source and the destination of a copy share bytes.
    ///
    /// A copy is a `memcpy`, not a `memmove`. Two sub-buffers of one buffer can overlap too.
    "copy-overlap", [CL_MEM_COPY_OVERLAP], ["clEnqueueCopyBuffer", "clEnqueueCopyBufferRect", "clEnqueueCopyImage", "clEnqueueSVMMemcpy"],
    setup: "cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 800, host, NULL);",
    wrong: "clEnqueueCopyBuffer(queue, buffer, buffer, 0, 399, 400, 0, NULL, NULL);",
    right: "clEnqueueCopyBuffer(queue, buffer, buffer, 0, 400, 400, 0, NULL, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum CopyOverlap {
    /// From and to. They count from the start of the buffer; the flag says that it is the parent
    /// of one that was named.
    Bytes(Named, [Span; 2], bool),
    /// The two origins and the region.
    Boxes(Named, [[u64; 3]; 3]),
    /// From and to, and the size.
    Pointers([Address; 2], u64),
}

pub fn check_buffers(
    source: Ref<Memory>,
    from: Span,
    target: Ref<Memory>,
    to: Span,
) -> Result<(), CopyOverlap> {
    let ((storage, from_base), (other, to_base)) = (source.storage(), target.storage());
    let within = |span: Span, base: u64| Span::new(span.offset.saturating_add(base), span.size);
    let (from, to) = (within(from, from_base), within(to, to_base));
    if !Arc::ptr_eq(storage, other) || from.shared(to) == 0 {
        return Ok(());
    }
    let is_part = |it: Ref<Memory>| !Arc::ptr_eq(storage, it.object);
    let has_part = is_part(source) || is_part(target);
    Err(CopyOverlap::Bytes(storage.named(), [from, to], has_part))
}

/// Boxes with different pitches are only compared by the driver.
pub fn check_rects(
    source: Ref<Memory>,
    from: Rect,
    target: Ref<Memory>,
    to: Rect,
    driver_says_so: bool,
) -> Result<(), CopyOverlap> {
    let ((storage, from_base), (other, to_base)) = (source.storage(), target.storage());
    let shift = (from.start() + u128::from(from_base)).abs_diff(to.start() + u128::from(to_base));
    let alike = (from.row_pitch, from.slice_pitch) == (to.row_pitch, to.slice_pitch);
    let meet =
        Arc::ptr_eq(storage, other) && (driver_says_so || (alike && from.meets_itself_at(shift)));
    fault_if(meet, || {
        CopyOverlap::Boxes(storage.named(), [from.origin, to.origin, from.region])
    })
}

pub fn check_image(
    image: Ref<Memory>,
    from: [u64; 3],
    to: [u64; 3],
    region: [u64; 3],
) -> Result<(), CopyOverlap> {
    let meet = (0..3).all(|axis| from[axis].abs_diff(to[axis]) < region[axis]);
    fault_if(meet, || {
        CopyOverlap::Boxes(image.named(), [from, to, region])
    })
}

pub fn check_pointers(from: Address, to: Address, size: u64) -> Result<(), CopyOverlap> {
    let meet = from.0.abs_diff(to.0) < size;
    fault_if(meet, || CopyOverlap::Pointers([from, to], size))
}

impl Rule for CopyOverlap {
    fn describe(&self) -> Diagnosis {
        let diagnosis = match self {
            Self::Bytes(buffer, [from, to], through_parts) => {
                let (shared, size) = (counted(from.shared(*to), "byte"), from.size);
                let note = "a sub-buffer shares its parent's bytes; these offsets are the parent's";
                let message = format!("copies bytes {from} of a buffer onto its own bytes {to}");
                let label =
                    format!("source and destination overlap by {shared}, with a size of {size}");
                Diagnosis::new(message)
                    .label(label)
                    .created(buffer)
                    .note_if(*through_parts, note)
            }
            Self::Boxes(object, boxes) => {
                let ([from, to, region], what) = (boxes.map(braces), a(&object.what));
                let label = format!("src_origin {from} and dst_origin {to} make them overlap");
                Diagnosis::new(format!("copies the region {region} of {what} onto itself"))
                    .label(label)
                    .created(object)
            }
            Self::Pointers([from, to], size) => {
                let (size, gap) = (bytes(*size), from.0.abs_diff(to.0));
                let label =
                    format!("source and destination are {gap} bytes apart, so they overlap");
                Diagnosis::new(format!("copies {size} from {from} to {to}")).label(label)
            }
        };
        diagnosis.help("copy through a second memory object, or in pieces that do not overlap")
    }
}
