//! One run of a kernel.

use crate::{KernelArgument, NdRange, Passed};
use serde::{Deserialize, Serialize};
use std::borrow::Borrow;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Launch {
    pub kernel: Arc<str>,
    pub range: NdRange,
    /// One for each of the kernel's parameters.
    pub arguments: Vec<KernelArgument>,
    /// The latest value of each name of `clSetKernelExecInfo`.
    pub exec_info: Vec<(u32, Vec<u8>)>,
}

impl Launch {
    /// The same for launches with the same sizes and values, whatever memory they are given.
    pub fn hash_of_numbers(&self) -> u64 {
        hash_of_numbers(&self.range, self.arguments.iter().map(|it| &it.passed))
    }
}

/// That of [`Launch::hash_of_numbers`], from a launch's parts.
pub fn hash_of_numbers(range: &NdRange, all: impl Iterator<Item = impl Borrow<Passed>>) -> u64 {
    let mut hasher = rustc_hash::FxHasher::default();
    range.hash(&mut hasher);
    for passed in all {
        let passed = passed.borrow();
        let is_value = matches!(passed, Passed::Number { .. } | Passed::Bytes(_));
        (is_value.then_some(passed), passed.is_null()).hash(&mut hasher);
    }
    hasher.finish()
}
