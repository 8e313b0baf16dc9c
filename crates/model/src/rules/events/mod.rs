//! Events, wait lists and profiling.

pub mod failed_event;
pub mod profiling_unavailable;
pub mod unset_user_event;
pub mod user_event_status;
pub mod wait_list;
