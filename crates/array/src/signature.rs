//! Checks a list of arguments against itself and a kernel, and sets them for one window.

use crate::arg::{Access, Arg, Kind, Place, Width};
use crate::cl::{Buffer, Kernel, Queue};
use crate::error::{Mistake, Result};
use crate::window::LONGEST_WINDOW;
use std::ops::Range;

/// `CLWHY_ARRAY` declares a length and a shift before its pieces.
const WHOLE_SCALARS: usize = 2;

pub fn windowed<'a>(args: &[Arg<'a>]) -> impl Iterator<Item = (usize, Place<'a>, Access)> {
    (args.iter().enumerate()).filter_map(|(number, arg)| match arg.0 {
        Kind::Windowed(place, access) => Some((number, place, access)),
        _ => None,
    })
}

/// The length that all windowed arguments have.
pub fn common_len(args: &[Arg]) -> Result<usize, Mistake> {
    let mut lengths = windowed(args).map(|(arg, place, _)| match place {
        Place::Device(array) => (arg, array.len()),
        Place::Host(slice) => (arg, slice.len),
    });
    let (_, expected) = lengths.next().ok_or(Mistake::NothingToRunOver)?;
    let other = lengths.find(|(_, len)| *len != expected);
    other.map_or(Ok(expected), |(arg, found)| {
        Err(Mistake::LengthMismatch {
            arg,
            expected,
            found,
        })
    })
}

/// Refuses arguments whose results would depend on where the windows fall.
pub fn check_writes(args: &[Arg], halo: usize) -> Result<(), Mistake> {
    // An array stands for its own address, which no host memory that is passed can share.
    let extent = |arg: &Arg| match arg.0 {
        Kind::Windowed(Place::Host(slice), access) => {
            let start = slice.start as usize;
            Some((start..start + slice.len * slice.size, access, halo > 0))
        }
        Kind::Windowed(Place::Device(array), access) | Kind::Whole(array, access) => {
            let start = std::ptr::from_ref(array) as usize;
            let reaches = halo > 0 || matches!(arg.0, Kind::Whole(..));
            Some((start..start + 1, access, reaches))
        }
        _ => None,
    };
    for (arg, this) in args.iter().enumerate() {
        let mistake = |problem| Err(Mistake::Argument { arg, problem });
        if halo > 0 && matches!(this.0, Kind::Whole(_, Access::Write | Access::Both)) {
            return mistake("is written as a whole, but a halo runs some work-items twice");
        }
        let Some((this, access, reaches)) = extent(this) else {
            continue;
        };
        for (other, other_access, other_reaches) in args[..arg].iter().filter_map(extent) {
            let overlaps = this.start < other.end && other.start < this.end;
            let writes = u8::from(access != Access::Read) + u8::from(other_access != Access::Read);
            let is_in_place = writes == 1 && this == other && !reaches && !other_reaches;
            if overlaps && writes > 0 && !is_in_place {
                return mistake("shares elements with an earlier one, and the kernel writes them");
            }
        }
    }
    Ok(())
}

/// How arguments map to the parameters of one kernel on one device.
#[derive(Clone, Copy)]
pub struct Signature {
    /// The pieces that each `CLWHY_ARRAY` declares.
    slots: usize,
    pub local: Option<usize>,
}

impl Signature {
    pub fn new(kernel: &Kernel, queue: &Queue, args: &[Arg], local: Option<usize>) -> Result<Self> {
        if local == Some(0) {
            return Err(Mistake::Zero("the local size").into());
        }
        let slots = slots(kernel.parameters()?, args)?;
        let mut bytes = 0;
        for (arg, kind) in args.iter().enumerate() {
            bytes += match kind.0 {
                Kind::Whole(array, _) => {
                    let pieces = array.pieces().len();
                    if pieces > slots {
                        return Err(Mistake::TooManyPieces { arg, pieces, slots }.into());
                    }
                    size_of::<u64>() + size_of::<u32>() + slots * queue.device.pointer_size
                }
                Kind::Windowed(..) => queue.device.pointer_size,
                Kind::Value(value) => value.len(),
                Kind::Len(width) | Kind::Start(width) => width.bytes,
                Kind::Local(_) | Kind::Preset => 0,
            };
            if let Kind::Whole(array, _) | Kind::Windowed(Place::Device(array), _) = kind.0 {
                if !array.queue.is_beside(queue) {
                    let problem = "is on another device, or in another context";
                    return Err(Mistake::Argument { arg, problem }.into());
                }
                queue.catch_up_with(&array.queue)?;
            }
        }
        let limit = queue.device.parameter_space;
        if bytes > limit {
            return Err(Mistake::ParameterSpace { bytes, limit }.into());
        }
        // A size that no device allows is left for the driver to refuse, without overflowing first.
        let local = match local {
            Some(local) => Some(local.min(LONGEST_WINDOW)),
            None => kernel.required_local_size(queue)?,
        };
        Ok(Self { slots, local })
    }

    /// Refuses a window that the kernel cannot be told about, or would overrun.
    pub fn check(&self, args: &[Arg], seen: &Range<usize>) -> Result<(), Mistake> {
        let (mut knows_len, value, len) = (false, seen.start, seen.len());
        for (arg, kind) in args.iter().enumerate() {
            match kind.0 {
                Kind::Len(_) => knows_len = true,
                Kind::Start(width) if value as u64 > width.max => {
                    return Err(Mistake::IndexOverflow { arg, value });
                }
                _ => {}
            }
        }
        match self.local {
            Some(local) if !knows_len && !len.is_multiple_of(local) => {
                Err(Mistake::UnevenWindow { len, local })
            }
            _ => Ok(()),
        }
    }

    /// Sets all arguments. `buffers` gives the windows, in the order of the windowed arguments.
    pub fn bind<'b>(
        &self,
        kernel: &Kernel,
        args: &[Arg],
        seen: &Range<usize>,
        mut buffers: impl Iterator<Item = &'b Buffer>,
    ) -> Result<()> {
        let mut index = 0;
        for arg in args {
            match arg.0 {
                Kind::Windowed(..) => kernel.set_buffer(index, buffers.next())?,
                Kind::Value(value) => kernel.set_value(index, value)?,
                Kind::Local(bytes) => kernel.set_local(index, bytes)?,
                Kind::Len(width) => set_index(kernel, index, width, seen.len())?,
                Kind::Start(width) => set_index(kernel, index, width, seen.start)?,
                Kind::Preset => {}
                Kind::Whole(array, _) => {
                    kernel.set_value(index, &(array.len() as u64).to_ne_bytes())?;
                    kernel.set_value(index + 1, &array.layout.shift.to_ne_bytes())?;
                    for slot in 0..self.slots {
                        kernel.set_buffer(index + WHOLE_SCALARS + slot, array.buffer(slot))?;
                    }
                    index += WHOLE_SCALARS + self.slots - 1;
                }
            }
            index += 1;
        }
        Ok(())
    }
}

/// All arrays of a program declare as many pieces, so the number of parameters tells how many.
fn slots(expected: usize, args: &[Arg]) -> Result<usize, Mistake> {
    let is_whole = |arg: &&Arg| matches!(arg.0, Kind::Whole(..));
    let (given, wholes) = (args.len(), args.iter().filter(is_whole).count());
    let others = given - wholes + wholes * WHOLE_SCALARS;
    let pieces = expected.saturating_sub(others);
    let slots = pieces.checked_div(wholes).unwrap_or(1);
    if others + wholes * slots != expected || !slots.is_power_of_two() {
        return Err(Mistake::ArgumentCount { expected, given });
    }
    Ok(slots)
}

fn set_index(kernel: &Kernel, index: usize, width: Width, value: usize) -> Result<()> {
    match width.bytes {
        4 => kernel.set_value(index, &(value as u32).to_ne_bytes()),
        _ => kernel.set_value(index, &(value as u64).to_ne_bytes()),
    }
}
