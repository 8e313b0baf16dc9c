//! The functions on arrays. A `clwhy_array` is a boxed `RawArray`.

use crate::error::{Report, Result, Status, answer};
use crate::options::Options;
use crate::pointer::{self, items, object, present, put};
use clwhy_array::RawArray;
use opencl3::types::{cl_command_queue, cl_mem};
use std::ptr::{NonNull, null_mut};

#[unsafe(no_mangle)]
unsafe extern "C" fn clwhy_array_create(
    queue: cl_command_queue,
    len: usize,
    element_size: usize,
    options: *const Options,
    array: *mut *mut RawArray,
    error: *mut Report,
) -> Status {
    // SAFETY: the header's contract.
    unsafe {
        put(array, null_mut());
        answer(error, || {
            let (place, queue) = (present(array, "array")?, pointer::queue(queue)?);
            let options = Options::read(options);
            let created = clwhy_array::Options::new()
                .max_piece_len(options.max_piece_len.map_or(usize::MAX, Into::into))
                .reclaim(options.reclaim())
                .create_raw(&queue, len, element_size)?;
            place.write(Box::into_raw(Box::new(created)));
            Ok(())
        })
    }
}

#[unsafe(no_mangle)]
extern "C" fn clwhy_array_release(array: Option<Box<RawArray>>) {
    drop(array);
}

#[unsafe(no_mangle)]
extern "C" fn clwhy_array_len(array: Option<&RawArray>) -> usize {
    array.map_or(0, RawArray::len)
}

#[unsafe(no_mangle)]
extern "C" fn clwhy_array_element_size(array: Option<&RawArray>) -> usize {
    array.map_or(0, RawArray::element_size)
}

#[unsafe(no_mangle)]
extern "C" fn clwhy_array_piece_count(array: Option<&RawArray>) -> usize {
    array.map_or(0, |array| array.pieces().len())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clwhy_array_piece(
    array: Option<&RawArray>,
    number: usize,
    start: *mut usize,
    len: *mut usize,
) -> cl_mem {
    let (elements, buffer) = array.and_then(|it| it.piece(number)).unwrap_or_default();
    // SAFETY: the header's contract.
    unsafe {
        put(start, elements.start);
        put(len, elements.len());
    }
    buffer
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clwhy_array_fill(
    array: *const RawArray,
    start: usize,
    count: usize,
    element: *const u8,
    error: *mut Report,
) -> Status {
    // SAFETY: the header's contract.
    unsafe {
        answer(error, || {
            let array = object(array, "array")?;
            let element = items(element, array.element_size(), "element")?;
            Ok(array.fill(start, count, element.as_ref())?)
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clwhy_array_write(
    array: *const RawArray,
    start: usize,
    count: usize,
    elements: *const u8,
    error: *mut Report,
) -> Status {
    // SAFETY: the header's contract.
    unsafe {
        answer(error, || {
            let array = object(array, "array")?;
            Ok(array.write(start, bytes(array, start, count, elements)?.as_ref())?)
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clwhy_array_read(
    array: *const RawArray,
    start: usize,
    count: usize,
    elements: *mut u8,
    error: *mut Report,
) -> Status {
    // SAFETY: the header's contract.
    unsafe {
        answer(error, || {
            let array = object(array, "array")?;
            Ok(array.read(start, bytes(array, start, count, elements)?.as_mut())?)
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clwhy_array_copy(
    array: *const RawArray,
    start: usize,
    count: usize,
    source: *const RawArray,
    source_start: usize,
    error: *mut Report,
) -> Status {
    // SAFETY: the header's contract.
    unsafe {
        answer(error, || {
            let (array, source) = (object(array, "array")?, object(source, "source")?);
            Ok(array.copy(start, source, source_start, count)?)
        })
    }
}

/// The caller's side of a transfer. The range is checked first, so its bytes cannot overflow.
fn bytes(
    array: &RawArray,
    start: usize,
    count: usize,
    elements: *const u8,
) -> Result<NonNull<[u8]>> {
    let count = array.range(start, count)?.len();
    items(elements, count * array.element_size(), "elements")
}
