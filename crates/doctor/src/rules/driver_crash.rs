use super::prelude::*;
use super::stopped;
use clwhy_device::driver::Stop;
use clwhy_sys::signals;

page! {
    /// A driver crashes or ends the process.
    ///
    /// The loader opens every registered driver in every OpenCL program. One that crashes before it
    /// has listed its devices takes down programs that would never have used it.
    "driver-crash", [], []
}

pub struct DriverCrash<'a>(&'a Driver, Stop);

pub fn check(driver: &Driver) -> Option<DriverCrash<'_>> {
    let stop = driver.run.stop.or(driver.run.stop_at_exit)?;
    (!matches!(stop, Stop::Hang(_))).then_some(DriverCrash(driver, stop))
}

impl Rule for DriverCrash<'_> {
    fn describe(&self) -> Diagnosis {
        const HINT: &str = "it likely uses instructions that this processor lacks";
        match self.1 {
            Stop::Signal(signals::ILLEGAL_INSTRUCTION) => {
                stopped::describe(self.0, "crashes", Some(HINT))
            }
            Stop::Signal(_) => stopped::describe(self.0, "crashes", None),
            _ => stopped::describe(self.0, "exits", None),
        }
    }

    fn class(&self) -> FaultClass {
        stopped::class(self.0)
    }
}
