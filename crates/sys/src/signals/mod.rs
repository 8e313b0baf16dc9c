//! How a process ends, and signals: a program must get its own as if clwhy were not there.

#[cfg(unix)]
mod linux;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
use linux as system;
#[cfg(windows)]
use windows as system;

pub use system::{
    BROKEN_PIPE, FILE_TOO_LARGE, ILLEGAL_INSTRUCTION, KILL, SEGMENTATION_FAULT, Signals, is_crash,
    load_failure, name, pass_on_ending, set_on_interrupt,
};

/// On Windows, the code of an exception or of Ctrl-C takes the place of a signal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exit {
    Code(i32),
    Signal(i32),
}
