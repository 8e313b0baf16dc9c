//! What a driver's failure suggests that it ran short of.

use super::words::absent_hardware;
use crate::examination::Driver;
use crate::family::DriverFamily;
use clwhy_device::driver::Stop;
use clwhy_sys::machine::Machine;

/// Below this, no driver has room for LLVM and its threads.
pub const TIGHT: u64 = 1 << 30;

pub struct Signs {
    /// Of threads, of memory, or of a driver that is known to reserve many addresses.
    pub no_room: bool,
    pub no_thread: bool,
    pub no_descriptor: bool,
    pub reserves_much: bool,
    /// A driver that is known to work has failed in some way.
    pub broke: bool,
    pub stop: Option<Stop>,
}

impl Signs {
    pub fn of(machine: &Machine, driver: &Driver) -> Self {
        let (run, seen, family) = (&driver.run, &driver.run.seen, driver.family());
        let refusal = seen.refusal.as_deref().unwrap_or("");
        let said = format!("{} {refusal}", run.printed).to_lowercase();
        let says = |words: &[&str]| words.iter().any(|word| said.contains(word));
        let of_lists = seen.platforms.iter().flat_map(|it| &it.failure);
        let of_lists = of_lists.chain(&seen.failure).map(|it| it.status);
        let mut statuses = of_lists.chain(run.devices().filter_map(|it| it.test.status()));
        let no_memory = says(&["failed to map", "cannot map", "cannot allocate"])
            || says(&["bad_alloc", "out of memory"])
            || statuses.any(|it| it.is_resource_error());
        let no_thread = says(&["temporarily unavailable", "pthread"]);
        let reserves_much = matches!(family, Some(DriverFamily::Nvidia | DriverFamily::Rocm))
            && seen.opened.is_some()
            && absent_hardware(machine, driver).is_none();
        Self {
            no_room: no_memory || no_thread || reserves_much,
            no_thread,
            no_descriptor: says(&["too many open files"]),
            reserves_much,
            broke: family.is_some() && !run.is_clean(),
            stop: run.stop,
        }
    }
}
