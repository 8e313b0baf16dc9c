//! The library on real drivers.

#![allow(unsafe_code)]

mod devices;
mod kernels;
mod mistakes;
mod ranges;
mod streams;
