//! Programs that are made from SPIR-V, and the stream of instructions that a module is.

use crate::program::CompileTarget;
use clwhy_api::Version;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

pub const MAGIC: u32 = 0x0723_0203;
const HEADER_WORDS: usize = 5;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct IlProgram {
    /// Several if it was linked. Each has the values that its specialization constants were given.
    pub modules: Vec<Arc<[u8]>>,
    pub options: Vec<u8>,
}

/// One kernel of such a program, on one device.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct IlKernel {
    pub program: IlProgram,
    pub name: String,
    pub target: CompileTarget,
}

#[derive(Debug, PartialEq)]
pub enum Flaw {
    /// It may be another language, or have the other byte order.
    Foreign,
    /// What begins at this byte is empty, or does not end within the module.
    BrokenAt(u64),
}

/// A module whose instructions all end within it.
pub struct Words(Vec<u32>);

#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    /// The byte of the module at which it begins.
    pub start: usize,
    pub opcode: u32,
    pub operands: &'a [u32],
}

impl Words {
    pub fn read(bytes: &[u8]) -> Result<Self, Flaw> {
        let (words, odd_bytes) = bytes.as_chunks();
        let words = Self(words.iter().map(|it| u32::from_ne_bytes(*it)).collect());
        if words.0.first() != Some(&MAGIC) {
            return Err(Flaw::Foreign);
        }
        if words.0.len() < HEADER_WORDS {
            return Err(Flaw::BrokenAt(0));
        }
        let last = words.instructions().last();
        let end = last.map_or(4 * HEADER_WORDS, |it| it.start + 4 + 4 * it.operands.len());
        match end == 4 * words.0.len() && odd_bytes.is_empty() {
            true => Ok(words),
            false => Err(Flaw::BrokenAt(end as u64)),
        }
    }

    pub fn version(&self) -> Version {
        Version::new((self.0[1] >> 16) as u8, (self.0[1] >> 8) as u8)
    }

    pub fn instructions(&self) -> impl Iterator<Item = Instruction<'_>> {
        let mut at = HEADER_WORDS;
        std::iter::from_fn(move || {
            let (start, first) = (at, *self.0.get(at)?);
            at += (first >> 16) as usize;
            Some(Instruction {
                start: 4 * start,
                opcode: first & 0xFFFF,
                operands: self.0.get(start + 1..at)?,
            })
        })
    }
}
