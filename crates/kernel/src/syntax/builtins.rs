//! What the language's functions do with memory and with the work-group.

use clwhy_launch::instrumented::Action;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuiltIn {
    Barrier,
    /// `async_work_group_copy`, strided or not.
    Copy,
    /// Any other function that the whole group must call.
    Collective,
    SubGroup,
    Fence,
    Vector(VectorAccess),
    /// Its first argument is the pointer.
    Atomic {
        action: Action,
        /// Whether it is of the kind that locks and flags are made of.
        hands_over: bool,
    },
    /// It stores a second result through its last argument.
    SecondResult,
    Image(Action),
    /// `get_image_width` and its like.
    ImageQuery,
    /// `to_global` and its like.
    ChangeSpace,
    /// It may take a pointer, but touches no memory that is ours to check.
    Inert,
    Print,
    /// It uses a pipe, or enqueues work.
    Outward,
    Other,
}

/// `vloadn`, `vstoren` and their like. The last two arguments are an offset, in steps of `stride`
/// elements, and a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VectorAccess {
    pub action: Action,
    pub lanes: u8,
    pub stride: u8,
    pub is_aligned: bool,
    /// Whether memory holds halves, and the value is floats.
    pub is_half: bool,
}

impl BuiltIn {
    pub fn named(name: &str) -> Self {
        let starts = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
        match name {
            "barrier" | "work_group_barrier" => Self::Barrier,
            "async_work_group_copy" | "async_work_group_strided_copy" => Self::Copy,
            "wait_group_events" => Self::Collective,
            "fract" | "frexp" | "lgamma_r" | "modf" | "remquo" | "sincos" => Self::SecondResult,
            "to_global" | "to_local" | "to_private" => Self::ChangeSpace,
            "prefetch" | "get_fence" => Self::Inert,
            "printf" => Self::Print,
            _ if name.contains("_pipe") || starts(&["enqueue_"]) => Self::Outward,
            _ if name.ends_with("_fence") => Self::Fence,
            _ if starts(&["work_group_", "async_work_group_"]) => Self::Collective,
            _ if starts(&["sub_group_", "intel_sub_group_"]) => Self::SubGroup,
            _ if starts(&["read_image"]) => Self::Image(Action::Read),
            _ if starts(&["write_image"]) => Self::Image(Action::Write),
            _ if starts(&["get_image_"]) => Self::ImageQuery,
            _ => vector(name).or(atomic(name)).unwrap_or(Self::Other),
        }
    }

    pub fn gathers_group(self) -> bool {
        matches!(self, Self::Barrier | Self::Copy | Self::Collective)
    }
}

/// Whether work-items of one group can get different results from the same arguments.
pub fn varies(name: &str) -> bool {
    let is_own = ["get_global_", "get_local_", "get_sub_group_"];
    match BuiltIn::named(name) {
        BuiltIn::Atomic { .. } | BuiltIn::SubGroup => true,
        BuiltIn::Collective => name.contains("scan"),
        _ => name.ends_with("_id") && is_own.iter().any(|start| name.starts_with(start)),
    }
}

fn vector(name: &str) -> Option<BuiltIn> {
    let (action, rest) = match name.strip_prefix("vload") {
        Some(rest) => (Action::Read, rest),
        None => (Action::Write, name.strip_prefix("vstore")?),
    };
    let is_aligned = rest.starts_with("a_half");
    let rest = rest.trim_start_matches('a').trim_start_matches("_half");
    let lanes = match rest.split('_').next()? {
        "" => 1,
        digits => digits.parse().ok()?,
    };
    Some(BuiltIn::Vector(VectorAccess {
        action,
        lanes,
        stride: if is_aligned && lanes == 3 { 4 } else { lanes },
        is_aligned,
        is_half: name.contains("_half"),
    }))
}

fn atomic(name: &str) -> Option<BuiltIn> {
    let operation = name.strip_prefix("atomic_").or(name.strip_prefix("atom_"));
    let operation = operation?.trim_end_matches("_explicit");
    let action = match operation {
        "load" => Action::Read,
        "store" | "init" | "flag_clear" => Action::Write,
        _ => Action::Update,
    };
    let counts = ["add", "sub", "inc", "dec", "min", "max", "and", "or", "xor"];
    Some(BuiltIn::Atomic {
        action,
        hands_over: !counts.contains(&operation),
    })
}
