//! Memory and time that run out, and objects that are never released.

pub mod device_memory_full;
pub mod device_memory_taken;
pub mod host_memory_full;
pub mod leak;
pub mod left_at_exit;
pub mod overcommitted;
pub mod shortage;
pub mod watchdog;
