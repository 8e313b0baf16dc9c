//! What the pointers among a call's arguments lead to: the probe copies it, and the log spells it.

use clwhy_api::param::Meaning;
use clwhy_api::{CallId, Effect, Kind};

#[derive(Clone, Copy, Debug)]
pub struct Pointee {
    pub position: usize,
    pub shape: Shape,
    pub length: Length,
    /// The driver writes it, so it is copied after a call that has succeeded.
    pub is_result: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Handle(Kind),
    Handles(Kind),
    Text,
    /// Their total length, a hash, and how the first begins.
    Sources,
    Size,
    Sizes,
    Timestamp,
    Uint,
    Statuses,
    Pointers,
    Properties,
    ImageFormats,
    ImageDescription,
    Region,
    /// Of a type that only the kernel's signature can tell.
    Argument,
    Bytes,
    Answer,
}

#[derive(Clone, Copy, Debug)]
pub enum Length {
    Bytes(u64),
    /// As many bytes as the argument at this position says.
    Sized(usize),
    /// As many elements of `each` bytes as the `cl_uint` at position `by` says, up to `most`.
    Counted {
        by: usize,
        each: u64,
        most: u64,
    },
    /// Words, with the room for them in the argument before and their number behind the one after.
    Listed,
    /// The shape tells where it ends.
    Own,
}

pub const LONGEST_LIST: u64 = 1024;

impl Pointee {
    pub fn all_of(call: CallId) -> impl Iterator<Item = Self> {
        (0..call.spec().params.len()).filter_map(move |position| Self::of(call, position))
    }

    fn of(call: CallId, position: usize) -> Option<Self> {
        use Length::*;
        let (name, meaning) = call.spec().params[position];
        let before = position.saturating_sub(1);
        let list = |by, each| Counted {
            by,
            each,
            most: LONGEST_LIST,
        };
        let dimensions = Counted {
            by: 2,
            each: 8,
            most: 3,
        };
        let given = |shape, length| Some((shape, length, false));
        let result = |shape, length| Some((shape, length, true));
        let (shape, length, is_result) = match meaning {
            Meaning::Objects(kind) => given(Shape::Handles(kind), list(before, 8)),
            Meaning::WaitList => given(Shape::Handles(Kind::Event), list(before, 8)),
            Meaning::Text => given(Shape::Text, Own),
            Meaning::Triple => given(Shape::Sizes, Bytes(24)),
            Meaning::WorkSizes => given(Shape::Sizes, dimensions),
            Meaning::EventOut => result(Shape::Handle(Kind::Event), Bytes(8)),
            Meaning::CountOut => result(Shape::Uint, Bytes(4)),
            Meaning::Pointer => match name {
                "properties" | "sampler_properties" => given(Shape::Properties, Own),
                "image_format" => given(Shape::ImageFormats, Bytes(8)),
                "image_desc" => given(Shape::ImageDescription, Bytes(72)),
                "buffer_create_info" => given(Shape::Region, Bytes(16)),
                "strings" => given(Shape::Sources, Own),
                "lengths" | "sizes" => given(Shape::Sizes, list(1, 8)),
                "svm_pointers" => given(Shape::Pointers, list(1, 8)),
                "pattern" => given(Shape::Bytes, Sized(position + 1)),
                "fill_color" => given(Shape::Bytes, Bytes(16)),
                "spec_value" | "input_value" => given(Shape::Bytes, Sized(before)),
                "arg_value" if call == CallId::clSetKernelArg => {
                    given(Shape::Argument, Sized(before))
                }
                "param_value" if call.spec().effect == Effect::Answers => {
                    result(Shape::Answer, Own)
                }
                "param_value" => given(Shape::Bytes, Sized(before)),
                "platforms" => result(Shape::Handles(Kind::Platform), Listed),
                "devices" | "out_devices" => result(Shape::Handles(Kind::Device), Listed),
                "kernels" => result(Shape::Handles(Kind::Kernel), Listed),
                "image_formats" => result(Shape::ImageFormats, Listed),
                "binary_status" => result(Shape::Statuses, list(1, 4)),
                "suggested_local_work_size" => result(Shape::Sizes, dimensions),
                "device_timestamp" | "host_timestamp" => result(Shape::Timestamp, Bytes(8)),
                "num_image_formats" | "gl_object_type" | "gl_object_name" => {
                    result(Shape::Uint, Bytes(4))
                }
                "param_value_size_ret"
                | "image_row_pitch"
                | "image_slice_pitch"
                | "old_properties" => result(Shape::Size, Bytes(8)),
                _ => None,
            },
            _ => None,
        }?;
        Some(Self {
            position,
            shape,
            length,
            is_result,
        })
    }
}

/// Whether the call puts work on a device, which markers and barriers do not.
pub fn is_command(call: CallId) -> bool {
    use CallId::*;
    call.spec().position(Meaning::EventOut).is_some()
        && !matches!(
            call,
            clEnqueueMarker | clEnqueueMarkerWithWaitList | clEnqueueBarrierWithWaitList
        )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_length_comes_from_an_argument_of_the_right_type() {
        for &call in CallId::ALL {
            let meaning = |position: usize| call.spec().params[position].1;
            for it in Pointee::all_of(call) {
                let fits = match it.length {
                    Length::Sized(by) => meaning(by) == Meaning::Size,
                    Length::Counted { by, .. } => {
                        matches!(meaning(by), Meaning::Uint | Meaning::WaitCount)
                    }
                    Length::Listed => {
                        let count = Pointee::of(call, it.position + 1).map(|it| it.shape);
                        meaning(it.position - 1) == Meaning::Uint && count == Some(Shape::Uint)
                    }
                    Length::Bytes(_) | Length::Own => true,
                };
                assert!(fits, "{call}: {it:?}");
            }
        }
    }
}
