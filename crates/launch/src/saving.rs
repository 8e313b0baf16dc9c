//! A launch that is to be saved whole, and the files for its memory.

use crate::program::LaunchedCode;
use crate::signature::Parameter;
use crate::{Launch, MemoryView, Passed};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

#[derive(Debug, Serialize, Deserialize)]
pub struct LaunchToSave {
    pub launch: Launch,
    /// Among the launches of kernels of this name, from 1.
    pub number: u64,
    pub code: LaunchedCode,
    /// Empty where the kernel's signature is unknown.
    pub parameters: Vec<Parameter>,
    /// The SVM and USM blocks that pointers in its values or in other blocks lead to.
    pub blocks: Vec<MemoryView>,
    /// Its name, and the version of its driver.
    pub device: String,
    pub driver: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MemoryFiles {
    /// For before the launch and for after it.
    pub paths: [PathBuf; 2],
    pub header: Vec<u8>,
    pub pieces: Vec<Piece>,
}

/// Memory whose bytes go at this offset after a file's header.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Piece {
    pub passed: Passed,
    pub memory: MemoryView,
    pub offset: u64,
}
