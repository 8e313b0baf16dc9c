//! What a call in the IR does with the pointers and images that it is given.

use crate::syntax::builtins::BuiltIn;
use clwhy_launch::instrumented::Action;

/// Operands are named by their position.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CallEffect {
    /// `vloadn`, whose result tells its stride.
    VectorLoad,
    Load(usize),
    Store(usize),
    /// Into the first operand, from the second.
    Copy,
    Atomic {
        reads: bool,
        writes: bool,
    },
    /// Computes a result and stores another through its last operand.
    AlsoStores,
    /// Returns its pointer in another address space.
    SamePointer,
    /// Other work-items catch up here.
    Barrier,
    /// Reads and writes nothing behind its operands.
    Inert,
    /// Harmless if it is given only numbers.
    Other,
}

/// `vload4` from `_Z6vload4mPU3AS1Kf`, and `memcpy` from `llvm.memcpy.p1.p1.i64`.
pub fn plain_name(symbol: &str) -> &str {
    if let Some(intrinsic) = symbol.strip_prefix("llvm.") {
        return intrinsic.split('.').next().unwrap_or(intrinsic);
    }
    let demangled = symbol.strip_prefix("_Z").and_then(|rest| {
        let (length, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
        rest.get(..length.parse().ok()?)
    });
    demangled.unwrap_or(symbol)
}

pub fn classify(symbol: &str) -> CallEffect {
    use CallEffect::*;
    let name = plain_name(symbol);
    match (name, BuiltIn::named(name.trim_start_matches("__"))) {
        ("lifetime" | "dbg", _) | (_, BuiltIn::Print | BuiltIn::Inert) => Inert,
        (_, BuiltIn::ChangeSpace) if symbol.starts_with("__") => SamePointer,
        // A function of another unit of a linked program, whatever its name suggests.
        _ if name == symbol => Other,
        ("memcpy" | "memmove", _) | (_, BuiltIn::Copy) => Copy,
        ("memset", _) | (_, BuiltIn::Image(Action::Write)) => Store(0),
        (_, BuiltIn::Image(_)) => Load(0),
        (_, BuiltIn::ImageQuery) => Inert,
        (_, BuiltIn::SecondResult) => AlsoStores,
        (_, BuiltIn::Vector(vector)) => match vector.action {
            Action::Write => Store(2),
            _ if vector.is_half => Load(1),
            _ => VectorLoad,
        },
        (_, BuiltIn::Atomic { action, .. }) => Atomic {
            reads: action != Action::Write,
            writes: action != Action::Read,
        },
        (_, BuiltIn::Barrier | BuiltIn::Fence | BuiltIn::Collective | BuiltIn::SubGroup) => Barrier,
        _ => Other,
    }
}
