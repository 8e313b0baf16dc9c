//! What the checks inside kernels need to know of a call, and the faults that they find.

mod call;
mod download;
mod explain;
mod launch;
mod lifted;
mod trail;
mod writes;

pub use call::{
    built_code, context_handle, drains_its_queue, ending_objects, is_held, kernel_name,
    may_show_an_end, some_program_lacks_a_source,
};
pub use download::download;
pub use explain::explain;
pub use launch::{launching, note_checked_inside, recorded_launch, tracked_block};
pub use lifted::{il_kernel, with_parts};
pub use trail::{Trail, TrailLine, trail};
pub use writes::writes;

pub use crate::record::code::recipe;
pub use crate::state::launching::{Download, EarlierWrite, Launching, TrackedMemory};
pub use crate::state::objects::DeviceCode;
