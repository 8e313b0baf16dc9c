//! What every checked call relies on: the state of the process and of each thread, stacks, the heap
//! table, the link to the clwhy process, and the ways to the driver.

mod call;
pub mod debugger;
pub mod driver;
mod forwarding;
pub mod heap;
pub mod link;
pub mod marks;
pub mod own_time;
mod per_process;
mod process;
pub mod python;
mod reporting;
pub mod routes;
mod stack_cache;
mod thread;

pub use call::{CallInProgress, Refuser};
pub use forwarding::{Next, attempt, consult, forward, guarded, outcome_of, refuse};
pub use per_process::PerProcess;
pub use process::Process;
pub use reporting::{report_accepted, report_accepted_of, report_one_accepted};
pub use thread::{Active, FastHost, Thread};
