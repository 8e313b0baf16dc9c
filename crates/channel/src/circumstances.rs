//! A process's circumstances, for another process to try OpenCL in.

use serde::{Deserialize, Serialize};

/// What may differ between the program and the clwhy process, and decide whether OpenCL starts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Circumstances {
    pub loader: Option<String>,
    pub environment: Vec<(Vec<u8>, Vec<u8>)>,
    pub address_space_limit: Option<u64>,
    pub libraries: Vec<String>,
}
