//! The types that the call table gives to parameters.
//!
//! Every OpenCL parameter is an integer or a pointer, so a call is a row of machine words. A type
//! here says what such a word means, and which Rust value it becomes.

use crate::constants::*;
use crate::{Address, Family, Handle, Kind};

/// What a parameter means, for code that walks any call's arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    Object(Kind),
    /// An array of handles, counted by the parameter before it.
    Objects(Kind),
    Size,
    Uint,
    Int,
    Bool,
    /// A number that reads best in hexadecimal.
    Code,
    Pointer,
    /// Characters with a closing zero.
    Text,
    /// An origin or a region: three `size_t`.
    Triple,
    /// One `size_t` for each dimension of a launch.
    WorkSizes,
    Enum(&'static Family),
    Flags(&'static Family),
    QueryName,
    /// Whether the call waits for its command.
    Blocking,
    /// The length of the wait list that follows.
    WaitCount,
    WaitList,
    /// Where the command's event goes.
    EventOut,
    /// Where the status goes, in calls that return something else.
    StatusOut,
    /// Where the number of handles goes, after the list that receives them.
    CountOut,
}

pub trait Param {
    type Value;
    const MEANING: Meaning;

    /// The upper half of a word that holds a 32-bit argument is undefined, and is dropped here.
    fn decode(word: u64) -> Self::Value;
    fn encode(value: Self::Value) -> u64;
}

macro_rules! params {
    ($($value:ty, $decode:expr, $encode:expr => { $($name:ident = $meaning:expr,)* })*) => {$($(
        pub enum $name {}

        impl Param for $name {
            type Value = $value;
            const MEANING: Meaning = $meaning;

            #[inline(always)]
            fn decode(word: u64) -> $value {
                let decode: fn(u64) -> $value = $decode;
                decode(word)
            }

            #[inline(always)]
            fn encode(value: $value) -> u64 {
                let encode: fn($value) -> u64 = $encode;
                encode(value)
            }
        }
    )*)*};
}

params! {
    Handle, Handle, |it| it.0 => {
        Platform = Meaning::Object(Kind::Platform),
        Device = Meaning::Object(Kind::Device),
        Context = Meaning::Object(Kind::Context),
        Queue = Meaning::Object(Kind::Queue),
        Mem = Meaning::Object(Kind::Mem),
        Sampler = Meaning::Object(Kind::Sampler),
        Program = Meaning::Object(Kind::Program),
        Kernel = Meaning::Object(Kind::Kernel),
        Event = Meaning::Object(Kind::Event),
        CommandBuffer = Meaning::Object(Kind::CommandBuffer),
    }
    Address, Address, |it| it.0 => {
        DeviceList = Meaning::Objects(Kind::Device),
        QueueList = Meaning::Objects(Kind::Queue),
        MemList = Meaning::Objects(Kind::Mem),
        ProgramList = Meaning::Objects(Kind::Program),
        Pointer = Meaning::Pointer,
        Text = Meaning::Text,
        Triple = Meaning::Triple,
        WorkSizes = Meaning::WorkSizes,
        WaitList = Meaning::WaitList,
        EventOut = Meaning::EventOut,
        StatusOut = Meaning::StatusOut,
        CountOut = Meaning::CountOut,
    }
    u64, |word| word, |it| it => {
        Size = Meaning::Size,
        DeviceType = Meaning::Flags(&DEVICE_TYPES),
        MapFlags = Meaning::Flags(&MAP_FLAGS),
        MemFlags = Meaning::Flags(&MEM_FLAGS),
        MigrationFlags = Meaning::Flags(&MIGRATION_FLAGS),
        QueueFlags = Meaning::Flags(&QUEUE_FLAGS),
    }
    u32, |word| word as u32, u64::from => {
        Uint = Meaning::Uint,
        Code = Meaning::Code,
        QueryName = Meaning::QueryName,
        WaitCount = Meaning::WaitCount,
        Addressing = Meaning::Enum(&ADDRESSING_MODES),
        Filter = Meaning::Enum(&FILTER_MODES),
        MemType = Meaning::Enum(&MEM_TYPES),
    }
    i32, |word| word as i32, |it| it as u64 => {
        Int = Meaning::Int,
    }
    bool, |word| word as u32 != 0, u64::from => {
        Bool = Meaning::Bool,
        Blocking = Meaning::Blocking,
    }
}
