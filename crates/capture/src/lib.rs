//! One launch as a folder: its stored form, its replay, and how its results are compared.

mod description;
mod difference;
mod host_program;
pub mod npy;
mod plan;
mod program_files;
mod replay;
mod stage;
mod tolerance;
pub mod trial;

pub use description::Capture;
pub use description::folder::name_part;
pub use plan::{Plan, Subject};
pub use program_files::ProgramFiles;
pub use replay::{ReplayOutcome, ReplayRequest, Replayer};
