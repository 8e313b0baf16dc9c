//! Messages between processes. A connection carries one message, and one reply at most.

mod linux;

pub use linux::{Incoming, LONGEST_ADDRESS, Listener, Outgoing};

use std::time::Duration;

const LARGEST_MESSAGE: u64 = 1 << 29;
const TRANSFER_TIME_LIMIT: Duration = Duration::from_secs(5);
