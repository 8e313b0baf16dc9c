use super::prelude::*;
use super::stopped;
use clwhy_device::driver::Stop;

page! {
    /// A driver gives no answer within the time limit.
    ///
    /// A GPU that is stuck, or a driver that waits for a server or a lock, does this. `dmesg` often
    /// tells more. On a very slow machine, raise the limit with `--time-limit`.
    "driver-hang", [], []
}

pub struct DriverHang<'a>(&'a Driver, System);

pub fn check(system: System, driver: &Driver) -> Option<DriverHang<'_>> {
    let stop = driver.run.stop.or(driver.run.stop_at_exit)?;
    matches!(stop, Stop::Hang(_)).then_some(DriverHang(driver, system))
}

impl Rule for DriverHang<'_> {
    fn describe(&self) -> Diagnosis {
        let log = self.1.log();
        let hint = format!(
            "the trial timed out and was ended at the time limit; {log} may show a stuck GPU"
        );
        stopped::describe(self.0, "hangs", Some(&hint))
    }

    fn class(&self) -> FaultClass {
        stopped::class(self.0)
    }
}
