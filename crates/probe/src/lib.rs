//! The library that clwhy loads into an OpenCL program.
//!
//! There are three ways in, and each ends in [`hooks`]: the functions that this library exports when
//! it is preloaded, the ones that it gives out in place of a loader's from `dlsym`, and the dispatch
//! table that it gives to a loader as a layer. On Windows, rewritten imports take the place of the
//! first. A call that passes several is seen once.
//!
//! It is in layers, each of which uses only those before it: [`arch`], [`os`], [`runtime`],
//! [`stages`] and [`hooks`]. The first two hold all that a port must replace.
//!
//! This crate is the C boundary. Nothing here may print, symbolize, or let a panic out.

#![allow(unsafe_code)]
// With MinGW, Clippy overlooks the `const` that is there.
#![cfg_attr(windows, allow(clippy::missing_const_for_thread_local))]

mod arch;
mod hooks;
mod os;
mod runtime;
mod stages;
