//! Getting from nothing to a queue.

pub mod context_failed;
pub mod context_platform;
pub mod device_not_found;
pub mod device_partition;
pub mod device_queue;
pub mod platform_not_found;
pub mod queue_properties;
