//! Simplifies a kernel until its pointers show where they come from.
//!
//! Unoptimized code keeps every value in memory, and SYCL keeps its pointers in structs. Each round
//! takes those variables out of memory that are only read and written at fixed places, which may
//! reveal more of them. No access to other memory is moved or merged.

mod arguments;
mod fold;
mod phis;
mod prune;
mod speculation;
mod uses;
mod variables;

use crate::ir::Kernel;

/// Each unwraps one more level of references. What is then left stays in memory.
const MOST_ROUNDS: usize = 100;
const MOST_FOLDS: usize = 100;

pub fn simplify(kernel: &mut Kernel, checks_values: bool) {
    if checks_values {
        speculation::excuse(kernel);
    }
    prune::blocks(kernel);
    for _ in 0..MOST_ROUNDS {
        settle(kernel);
        if !variables::promote(kernel) && !arguments::take_apart(kernel) {
            return;
        }
    }
    settle(kernel);
}

fn settle(kernel: &mut Kernel) {
    phis::place(kernel);
    for _ in 0..MOST_FOLDS {
        let has_changed = fold::all(kernel);
        prune::blocks(kernel);
        if !has_changed {
            break;
        }
    }
    prune::instructions(kernel);
}
