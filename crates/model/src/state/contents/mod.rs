//! Which bytes of each buffer, image and SVM block have been written.

mod history;
mod ranges;
mod width;

pub use history::Contents;
pub use ranges::{Ranges, Runs};
pub use width::{Wide, Width};

use std::sync::atomic::AtomicBool;

#[derive(Default)]
pub struct ContextContents {
    pub has_launched: AtomicBool,
    /// A kernel was told of SVM pointers that are none of its arguments.
    pub reaches_svm_unseen: AtomicBool,
    /// Deferred checks of timed launches wait for the program to look at a result.
    pub holds: AtomicBool,
}
