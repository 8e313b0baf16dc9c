//! `clwhy_arg`: the functions that make one, and its meaning.

use crate::error::Result;
use crate::pointer::list;
use clwhy_array::{Access, Arg, Mistake, RawArray, RawSlice};
use std::ffi::{c_uint, c_void};
use std::ptr::null;

#[repr(C)]
pub struct Argument {
    kind: c_uint,
    pointer: *const c_void,
    len: usize,
    /// Of an element or a value; or a `clwhy_index`.
    size: usize,
}

// No kind is 0, so an argument that was left out of an initializer is refused.
const INPUT: c_uint = 1;
const OUTPUT: c_uint = 2;
const UPDATE: c_uint = 3;
const HOST_INPUT: c_uint = 4;
const HOST_OUTPUT: c_uint = 5;
const HOST_UPDATE: c_uint = 6;
const WHOLE: c_uint = 7;
const WHOLE_MUT: c_uint = 8;
const VALUE: c_uint = 9;
const LOCAL: c_uint = 10;
const PRESET: c_uint = 11;
const LEN: c_uint = 12;
const START: c_uint = 13;

macro_rules! makers {
    ($($name:ident($($parameter:ident: $type:ty),*) => $kind:expr, $pointer:expr, $len:expr, $size:expr;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name($($parameter: $type),*) -> Argument {
            Argument { kind: $kind, pointer: $pointer, len: $len, size: $size }
        }
    )*};
}

makers! {
    clwhy_input(array: *const c_void) => INPUT, array, 0, 0;
    clwhy_output(array: *const c_void) => OUTPUT, array, 0, 0;
    clwhy_update(array: *const c_void) => UPDATE, array, 0, 0;
    clwhy_host_input(start: *const c_void, len: usize, size: usize) => HOST_INPUT, start, len, size;
    clwhy_host_output(start: *const c_void, len: usize, size: usize) => HOST_OUTPUT, start, len, size;
    clwhy_host_update(start: *const c_void, len: usize, size: usize) => HOST_UPDATE, start, len, size;
    clwhy_whole(array: *const c_void) => WHOLE, array, 0, 0;
    clwhy_whole_mut(array: *const c_void) => WHOLE_MUT, array, 0, 0;
    clwhy_value(value: *const c_void, size: usize) => VALUE, value, 1, size;
    clwhy_local(bytes: usize) => LOCAL, null(), 0, bytes;
    clwhy_preset() => PRESET, null(), 0, 0;
    clwhy_len(index: c_uint) => LEN, null(), 0, index as usize;
    clwhy_start(index: c_uint) => START, null(), 0, index as usize;
}

/// # Safety
/// The list and what its arguments point to must be NULL, or valid for `'a`.
pub unsafe fn args<'a>(args: *const Argument, count: usize) -> Result<Vec<Arg<'a>>> {
    // SAFETY: as the caller promises.
    unsafe {
        let args = list(args, count, "args")?.iter().enumerate();
        args.map(|(number, arg)| arg.meaning(number)).collect()
    }
}

impl Argument {
    unsafe fn meaning<'a>(&self, arg: usize) -> Result<Arg<'a>> {
        let (pointer, len, size) = (self.pointer, self.len, self.size);
        let mistake = |problem| Mistake::Argument { arg, problem };
        // SAFETY: the kinds that ask for this point to an array.
        let array = || unsafe { pointer.cast::<RawArray>().as_ref() }.ok_or(mistake("is NULL"));
        let on_host = || match pointer.is_null() && len > 0 {
            true => Err(mistake("is NULL").into()),
            false => RawSlice::new(pointer.cast_mut().cast(), len, size),
        };
        let index = |types: [Arg<'a>; 4]| {
            types
                .get(size)
                .copied()
                .ok_or(mistake("has no clwhy_index"))
        };
        Ok(match self.kind {
            INPUT => Arg::raw(array()?, Access::Read),
            OUTPUT => Arg::raw(array()?, Access::Write),
            UPDATE => Arg::raw(array()?, Access::Both),
            HOST_INPUT => Arg::raw_slice(on_host()?, Access::Read),
            HOST_OUTPUT => Arg::raw_slice(on_host()?, Access::Write),
            HOST_UPDATE => Arg::raw_slice(on_host()?, Access::Both),
            WHOLE => Arg::raw_whole(array()?, Access::Read),
            WHOLE_MUT => Arg::raw_whole(array()?, Access::Both),
            VALUE => {
                on_host()?;
                // SAFETY: it is not NULL, and so it is valid.
                Arg::bytes(unsafe { std::slice::from_raw_parts(pointer.cast(), size) })
            }
            LOCAL => Arg::local(size),
            PRESET => Arg::preset(),
            LEN => index([
                Arg::len::<i32>(),
                Arg::len::<u32>(),
                Arg::len::<i64>(),
                Arg::len::<u64>(),
            ])?,
            START => index([
                Arg::start::<i32>(),
                Arg::start::<u32>(),
                Arg::start::<i64>(),
                Arg::start::<u64>(),
            ])?,
            _ => return Err(mistake("was not made by clwhy_input or its like").into()),
        })
    }
}
