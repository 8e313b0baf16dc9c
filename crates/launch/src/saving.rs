//! A launch that is to be saved whole, and the files for its memory.

use crate::number::{NumberType, Scalar};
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
    /// In a traced run: the ticks at which its call began.
    pub ticks: u64,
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
    pub structure: Option<Structure>,
}

/// The numbers in a struct. Its other bytes are padding, which may hold anything.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Structure {
    pub size: usize,
    /// Those of a union overlap.
    pub members: Vec<Member>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Member {
    /// What follows the struct in an expression: `.corners[1].x`.
    pub path: String,
    pub offset: usize,
    /// A scalar type of OpenCL C.
    pub element: String,
}

impl Member {
    pub fn scalar(&self) -> Option<Scalar> {
        Some(
            NumberType::named(&self.element)
                .filter(|it| it.lanes == 1)?
                .scalar,
        )
    }
}

impl Structure {
    /// In bytes. Every C compiler takes a string with a character for each.
    pub const LARGEST: usize = 4095;

    /// For each byte, how many members have it. None if the description makes no sense.
    pub fn owners(&self) -> Option<Vec<usize>> {
        let mut owners = (self.size <= Self::LARGEST).then(|| vec![0; self.size])?;
        for member in &self.members {
            let own = owners
                .get_mut(member.offset..)?
                .get_mut(..member.scalar()?.bytes.into())?;
            own.iter_mut().for_each(|it| *it += 1);
        }
        (!self.members.is_empty()).then_some(owners)
    }
}
