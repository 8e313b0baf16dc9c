use crate::geometry::{Rect, Span};
use crate::rules::prelude::*;
use crate::state::objects::{Memory, Ref};
use clwhy_api::Address;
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
    /// The spans count from the start of `buffer`, which may be the parent of those that were named.
    Bytes {
        buffer: Named,
        from: Span,
        to: Span,
        through_parts: bool,
    },
    Boxes {
        object: Named,
        from: [u64; 3],
        to: [u64; 3],
        region: [u64; 3],
    },
    Pointers {
        from: Address,
        to: Address,
        size: u64,
    },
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
    let through_parts =
        !Arc::ptr_eq(storage, source.object) || !Arc::ptr_eq(storage, target.object);
    Err(CopyOverlap::Bytes {
        buffer: storage.named(),
        from,
        to,
        through_parts,
    })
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
    fault_if(meet, || CopyOverlap::Boxes {
        object: storage.named(),
        from: from.origin,
        to: to.origin,
        region: from.region,
    })
}

pub fn check_image(
    image: Ref<Memory>,
    from: [u64; 3],
    to: [u64; 3],
    region: [u64; 3],
) -> Result<(), CopyOverlap> {
    let meet = (0..3).all(|axis| from[axis].abs_diff(to[axis]) < region[axis]);
    fault_if(meet, || CopyOverlap::Boxes {
        object: image.named(),
        from,
        to,
        region,
    })
}

pub fn check_pointers(from: Address, to: Address, size: u64) -> Result<(), CopyOverlap> {
    let meet = from.0.abs_diff(to.0) < size;
    fault_if(meet, || CopyOverlap::Pointers { from, to, size })
}

impl Rule for CopyOverlap {
    fn describe(&self) -> Diagnosis {
        let diagnosis = match self {
            Self::Bytes {
                buffer,
                from,
                to,
                through_parts,
            } => Diagnosis::new(format!(
                "copies bytes {from} of a buffer onto its own bytes {to}"
            ))
            .label(format!(
                "source and destination overlap by {}, with a size of {}",
                counted(from.shared(*to), "byte"),
                from.size
            ))
            .created(buffer)
            .notes(through_parts.then(|| {
                "a sub-buffer shares its parent's bytes; these offsets are the parent's".into()
            })),
            Self::Boxes {
                object,
                from,
                to,
                region,
            } => Diagnosis::new(format!(
                "copies the region {} of {} onto itself",
                braces(*region),
                a(&object.what)
            ))
            .label(format!(
                "src_origin {} and dst_origin {} make them overlap",
                braces(*from),
                braces(*to)
            ))
            .created(object),
            Self::Pointers { from, to, size } => {
                Diagnosis::new(format!("copies {} from {from} to {to}", bytes(*size))).label(
                    format!(
                        "source and destination are {} bytes apart, so they overlap",
                        from.0.abs_diff(to.0)
                    ),
                )
            }
        };
        diagnosis.help("copy through a second memory object, or in pieces that do not overlap")
    }
}
