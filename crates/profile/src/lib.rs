//! Says where a run's time went, and what would save some of it.
//!
//! A [`Study`] watches the playback of a trace. Its [`timeline`] gives each moment of the run to one
//! line of the program. Each of the [`rules`] has the calls that it objects to charged to an account
//! there, and later turns what they have cost into advice. The [`Lab`] measures on the device what
//! the trace cannot tell, such as how long a launch takes once it is changed.

mod advice;
mod lab;
mod launches;
mod lines;
mod rules;
mod study;
mod timeline;
mod transfers;

pub use lab::{Lab, Sample, TrialLimits, Workbench};
pub use rules::PAGES;
pub use study::Study;
