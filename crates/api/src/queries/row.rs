//! The shape of a row in [`crate::queries`].

use crate::{CallId, Family, Kind, Origin};

/// One question that a `clGet*Info` call takes.
#[derive(Debug)]
pub struct Query {
    pub name: &'static str,
    pub code: u32,
    pub call: CallId,
    pub origin: Origin,
    pub answer: Answer,
}

/// The C type of an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Bool,
    Int,
    Uint,
    Ulong,
    Size,
    Pointer,
    /// A packed `cl_version`.
    Version,
    ImageFormat,
    Object(Kind),
    Enum(&'static Family),
    Flags(&'static Family),
    /// Three `size_t`.
    Triple,
    /// Characters with a closing zero.
    Text,
    /// Any number of `size_t`.
    Sizes,
    /// Any number of handles, pointers or property words.
    Words,
    /// Any number of `cl_name_version`.
    NamedVersions,
    /// Of a type that few queries have. With its size and name, if the size is fixed.
    Bytes(Option<(u64, &'static str)>),
}

impl Answer {
    /// The size in bytes and the type to declare, where every answer has the same size.
    pub const fn fixed(self) -> Option<(u64, &'static str)> {
        Some(match self {
            Self::Bool => (4, "cl_bool"),
            Self::Int => (4, "cl_int"),
            Self::Uint | Self::Enum(_) => (4, "cl_uint"),
            Self::Version => (4, "cl_version"),
            Self::Ulong => (8, "cl_ulong"),
            Self::Flags(_) => (8, "cl_bitfield"),
            Self::Size => (8, "size_t"),
            Self::Pointer => (8, "void *"),
            Self::ImageFormat => (8, "cl_image_format"),
            Self::Object(kind) => (8, kind.c_type()),
            Self::Triple => (24, "size_t[3]"),
            Self::Bytes(fixed) => return fixed,
            Self::Text | Self::Sizes | Self::Words | Self::NamedVersions => return None,
        })
    }
}

impl Query {
    /// The query with this code, whichever call takes it: the calls share no code.
    pub fn find(code: u32) -> Option<&'static Self> {
        crate::queries::ALL.iter().find(|query| query.code == code)
    }

    /// The queries that `call` takes.
    pub fn of(call: CallId) -> impl Iterator<Item = &'static Self> {
        let all = crate::queries::ALL.iter();
        all.filter(move |query| query.call == call)
    }
}

macro_rules! queries {
    ($($call:ident { $($name:ident = $code:literal, $origin:literal, $answer:expr;)* })*) => {
        $($(#[allow(non_upper_case_globals)] pub const $name: u32 = $code;)*)*

        pub static ALL: &[Query] = &[$($(Query {
            name: stringify!($name),
            code: $code,
            call: CallId::$call,
            origin: Origin::from_table($origin),
            answer: $answer,
        },)*)*];
    };
}
pub(crate) use queries;
