//! What every checked call relies on: the state of the process and of each thread, stacks, the heap
//! table, the link to the clwhy process, and the ways to the driver.

mod call;
pub mod driver;
mod forwarding;
pub mod heap;
pub mod link;
mod process;
pub mod python;
pub mod routes;
pub mod stacks;
mod thread;

pub use call::{CallInProgress, Refuser};
pub use forwarding::{Next, consult, forward, guarded, outcome_of, refuse};
pub use process::{Process, at_exit};
pub use thread::{Active, AtHand, Thread};
