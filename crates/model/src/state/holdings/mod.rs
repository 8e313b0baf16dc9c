//! The memory that the program holds, and the sums of each device.

mod account;
mod activity;
mod allocation;

pub use account::{Account, Accounts};
pub use activity::Activity;
pub use allocation::Allocation;
