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

/// What a parameter points to.
#[derive(Clone, Debug)]
pub struct Pointee {
    /// As OpenCL C spells it: `float4`, `struct Body`.
    pub name: String,
    pub padding: Option<Padding>,
}

/// A character for each byte of an element: `.` where it is padding, which may hold anything, or `x`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Padding(pub String);

impl Padding {
    /// In bytes. Every C compiler takes a string of this length.
    pub const LARGEST: usize = 4095;

    /// None if each byte is used.
    pub fn of(is_used: impl IntoIterator<Item = bool>) -> Option<Self> {
        let pattern = String::from_iter(is_used.into_iter().map(|it| if it { 'x' } else { '.' }));
        pattern.contains('.').then_some(Self(pattern))
    }

    /// The offset is in an array of such elements.
    pub fn covers(&self, offset: usize) -> bool {
        let at = offset.checked_rem(self.0.len());
        at.is_some_and(|it| self.0.as_bytes()[it] == b'.')
    }
}
