//! The C interface of `clwhy-array`. `include/clwhy_array.h` is its contract.
//!
//! Each function asks that a pointer is NULL or is what the header says.

#![allow(unsafe_code)]

mod arg;
mod array;
mod error;
mod kernel;
mod options;
mod pointer;
mod reserve;
