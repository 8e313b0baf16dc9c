//! What the built-in functions do with the pointers and images that they are given.

/// Operands are named by their position.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Builtin {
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

pub fn classify(symbol: &str) -> Builtin {
    let name = plain_name(symbol);
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    let atomic = |reads, writes| Builtin::Atomic { reads, writes };
    match name {
        "printf" | "prefetch" | "get_fence" | "lifetime" | "dbg" => Builtin::Inert,
        "__to_global" | "__to_local" | "__to_private" => Builtin::SamePointer,
        // A function of another unit of a linked program, whatever its name suggests.
        _ if name == symbol => Builtin::Other,
        "memcpy" | "memmove" | "async_work_group_copy" | "async_work_group_strided_copy" => {
            Builtin::Copy
        }
        "memset" => Builtin::Store(0),
        "fract" | "frexp" | "lgamma_r" | "modf" | "remquo" | "sincos" => Builtin::AlsoStores,
        _ if starts(&["vload_half", "vloada_half"]) => Builtin::Load(1),
        _ if starts(&["vload"]) => Builtin::VectorLoad,
        _ if starts(&["vstore"]) => Builtin::Store(2),
        _ if starts(&["read_image"]) => Builtin::Load(0),
        _ if starts(&["write_image"]) => Builtin::Store(0),
        _ if starts(&["get_image_"]) => Builtin::Inert,
        _ if name.ends_with("barrier") || name.ends_with("fence") => Builtin::Barrier,
        _ if starts(&["work_group_", "sub_group_", "wait_group_events"]) => Builtin::Barrier,
        _ if starts(&["atomic_load"]) => atomic(true, false),
        _ if starts(&["atomic_store", "atomic_init", "atomic_flag_clear"]) => atomic(false, true),
        _ if starts(&["atomic_", "atom_"]) => atomic(true, true),
        _ => Builtin::Other,
    }
}
