//! What the call table expands to: an id, a description and typed arguments for each call.

use crate::param::{self, Meaning, Param};
use crate::{Kind, Origin};
use serde::{Deserialize, Serialize};
use std::fmt;

/// A rectangle copy in a command buffer has the most.
pub const MAX_PARAMS: usize = 16;

/// A call's arguments as they arrived. Words past its last parameter mean nothing.
pub type Words = [u64; MAX_PARAMS];

/// What a call does and returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Returns a status.
    Status,
    /// Returns a status, and adds a reference to its argument.
    Retains,
    /// Returns a status, and takes a reference from its argument.
    Releases,
    /// Returns a status. Its last three parameters are a size, a destination and a size to set.
    Answers,
    /// Returns a new object.
    Creates(Kind),
    /// Returns a pointer.
    Pointer,
    Nothing,
}

#[derive(Debug)]
pub struct CallSpec {
    pub name: &'static str,
    pub origin: Origin,
    /// Its index in a loader's dispatch table. Calls without one are only fetched by address.
    pub dispatch_slot: Option<usize>,
    pub params: &'static [(&'static str, Meaning)],
    pub effect: Effect,
    /// The parameters that name objects: alone, in a list or in the wait list.
    pub operands: Positions,
    /// The sizes, the enumerations and the sets of flags.
    pub numbers: Positions,
    pub texts: Positions,
    /// Those that every call is asked for.
    event_out: Positions,
    blocking: Positions,
    wait_list: Positions,
    count_out: Positions,
}

/// The indices of some parameters, which come out in ascending order.
#[derive(Clone, Debug)]
pub struct Positions(u16);

impl Iterator for Positions {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let first = (self.0 != 0).then(|| self.0.trailing_zeros())?;
        self.0 &= self.0 - 1;
        Some(first as usize)
    }
}

macro_rules! positions_of {
    ($meaning:pat, $($type:ident)*) => {{
        let meanings: &[Meaning] = &[$(<param::$type as Param>::MEANING),*];
        let (mut bits, mut index) = (0, 0);
        while index < meanings.len() {
            bits |= (matches!(meanings[index], $meaning) as u16) << index;
            index += 1;
        }
        Positions(bits)
    }};
}

impl CallSpec {
    /// The index of the first parameter with this meaning.
    #[inline(always)]
    pub fn position(&self, meaning: Meaning) -> Option<usize> {
        match meaning {
            Meaning::EventOut => self.event_out.clone().next(),
            Meaning::Blocking => self.blocking.clone().next(),
            Meaning::WaitList => self.wait_list.clone().next(),
            Meaning::CountOut => self.count_out.clone().next(),
            _ => self.params.iter().position(|(_, other)| *other == meaning),
        }
    }

    /// Whether the last parameter is `errcode_ret`, the only place where it occurs.
    #[inline]
    pub fn has_status_out(&self) -> bool {
        matches!(self.params.last(), Some((_, Meaning::StatusOut)))
    }
}

macro_rules! optional {
    () => {
        None
    };
    ($value:expr) => {
        Some($value)
    };
}

macro_rules! define_calls {
    ($($origin:literal $name:ident $(@$slot:literal)? ($($param:ident: $type:ident),*)
        -> $effect:ident $(($kind:ident))?;)*) => {
        #[allow(non_camel_case_types)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[repr(u8)]
        pub enum CallId {
            $($name,)*
        }

        impl CallId {
            /// Every call, each at the index of its own number.
            pub const ALL: &[Self] = &[$(Self::$name),*];
        }

        static SPECS: [CallSpec; CallId::ALL.len()] = [$(CallSpec {
            name: stringify!($name),
            origin: Origin::from_table($origin),
            dispatch_slot: optional!($($slot)?),
            params: &[$((stringify!($param), <param::$type as Param>::MEANING)),*],
            effect: Effect::$effect $((Kind::$kind))?,
            operands: positions_of!(
                Meaning::Object(_) | Meaning::Objects(_) | Meaning::WaitList, $($type)*
            ),
            numbers: positions_of!(Meaning::Size | Meaning::Enum(_) | Meaning::Flags(_), $($type)*),
            texts: positions_of!(Meaning::Text, $($type)*),
            event_out: positions_of!(Meaning::EventOut, $($type)*),
            blocking: positions_of!(Meaning::Blocking, $($type)*),
            wait_list: positions_of!(Meaning::WaitList, $($type)*),
            count_out: positions_of!(Meaning::CountOut, $($type)*),
        },)*];

        /// The typed arguments of each call, under the specification's names.
        #[allow(non_camel_case_types)]
        pub mod args {
            use super::{Param, Words, param};

            $(
                #[derive(Clone, Copy, Debug)]
                pub struct $name {
                    $(pub $param: <param::$type as Param>::Value,)*
                }

                impl From<&Words> for $name {
                    #[inline(always)]
                    fn from(words: &Words) -> Self {
                        let [$($param,)* ..] = *words;
                        Self { $($param: param::$type::decode($param),)* }
                    }
                }
            )*
        }

        /// A call with its typed arguments.
        #[allow(non_camel_case_types)]
        #[derive(Clone, Copy, Debug)]
        pub enum Call {
            $($name(args::$name),)*
        }

        impl Call {
            pub fn decode(id: CallId, words: &Words) -> Self {
                Self::decode_in_line(id, words)
            }

            /// A `match` on the result only decodes the calls that it names.
            #[inline(always)]
            pub fn decode_in_line(id: CallId, words: &Words) -> Self {
                match id {
                    $(CallId::$name => Self::$name(words.into()),)*
                }
            }
        }
    };
}

crate::with_calls!(define_calls);

impl CallId {
    #[inline]
    pub const fn spec(self) -> &'static CallSpec {
        &SPECS[self as usize]
    }

    /// The kind of object that it asks about, if it is a query with that one subject.
    #[inline(always)]
    pub const fn queried(self) -> Option<Kind> {
        const KINDS: [Option<Kind>; CallId::ALL.len()] = {
            let mut kinds = [None; CallId::ALL.len()];
            let mut index = 0;
            while index < kinds.len() {
                if let (
                    Effect::Answers,
                    [(_, Meaning::Object(kind)), (_, Meaning::QueryName), ..],
                ) = (SPECS[index].effect, SPECS[index].params)
                {
                    kinds[index] = Some(*kind);
                }
                index += 1;
            }
            kinds
        };
        KINDS[self as usize]
    }

    pub fn name(self) -> &'static str {
        self.spec().name
    }

    /// The core call that takes the same arguments and does the same, or else the call itself.
    #[inline]
    pub fn core(self) -> Self {
        use CallId::*;
        match self {
            clCreateCommandQueueWithPropertiesKHR => clCreateCommandQueueWithProperties,
            clCreateProgramWithILKHR => clCreateProgramWithIL,
            clGetKernelSubGroupInfoKHR => clGetKernelSubGroupInfo,
            clEnqueueMigrateMemObjectEXT => clEnqueueMigrateMemObjects,
            clMemFreeINTEL => clSVMFree,
            clSetKernelArgMemPointerINTEL | clSetKernelArgDevicePointerEXT => {
                clSetKernelArgSVMPointer
            }
            clGetKernelSuggestedLocalWorkSizeKHR => clGetKernelSuggestedLocalWorkSize,
            clEnqueueMemcpyINTEL => clEnqueueSVMMemcpy,
            clEnqueueMemFillINTEL => clEnqueueSVMMemFill,
            _ => self,
        }
    }

    /// What a call that records into a command buffer would be on a queue.
    pub fn recorded(self) -> Option<Self> {
        use CallId::*;
        Some(match self {
            clCommandBarrierWithWaitListKHR => clEnqueueBarrierWithWaitList,
            clCommandCopyBufferKHR => clEnqueueCopyBuffer,
            clCommandCopyBufferRectKHR => clEnqueueCopyBufferRect,
            clCommandCopyBufferToImageKHR => clEnqueueCopyBufferToImage,
            clCommandCopyImageKHR => clEnqueueCopyImage,
            clCommandCopyImageToBufferKHR => clEnqueueCopyImageToBuffer,
            clCommandFillBufferKHR => clEnqueueFillBuffer,
            clCommandFillImageKHR => clEnqueueFillImage,
            clCommandNDRangeKernelKHR => clEnqueueNDRangeKernel,
            clCommandSVMMemcpyKHR => clEnqueueSVMMemcpy,
            clCommandSVMMemFillKHR => clEnqueueSVMMemFill,
            _ => return None,
        })
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|id| id.name() == name)
    }
}

impl fmt::Display for CallId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_extension_call_has_the_parameters_of_its_core_call() {
        let meanings = |call: CallId| Vec::from_iter(call.spec().params.iter().map(|it| it.1));
        for &call in CallId::ALL {
            assert_eq!(meanings(call), meanings(call.core()), "{call}");
        }
    }
}
