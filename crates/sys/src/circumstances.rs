//! A process's circumstances, for another process to try OpenCL in.

use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::path::PathBuf;

/// What may differ between the program and the clwhy process, and decide whether OpenCL starts.
/// The default stands for this process's own.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Circumstances {
    pub loader: Option<PathBuf>,
    pub environment: Vec<(OsString, OsString)>,
    pub address_space_limit: Option<u64>,
    /// Those that the program had loaded.
    pub libraries: Vec<PathBuf>,
}
