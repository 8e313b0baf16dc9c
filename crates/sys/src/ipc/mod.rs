//! Messages between processes. A connection carries one message, and one reply at most.

#[cfg(unix)]
mod linux;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
use linux as system;
#[cfg(windows)]
use windows as system;

pub use system::{Incoming, LONGEST_ADDRESS, Listener, Outgoing};

use std::time::Duration;

const LARGEST_MESSAGE: u64 = 1 << 29;
const TRANSFER_TIME_LIMIT: Duration = Duration::from_secs(5);
