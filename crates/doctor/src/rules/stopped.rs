//! What a crash and a hang have in common.

use super::prelude::*;
use crate::trial::Test;

pub fn class(driver: &Driver) -> FaultClass {
    match driver.run.stop {
        None => FaultClass::Likely,
        Some(_) if driver.is_registered() => FaultClass::Wrong,
        Some(_) => FaultClass::Forbidden,
    }
}

/// `verb` is what a program would do. `hint` is left out for a stop at exit.
pub fn describe(driver: &Driver, verb: &str, hint: Option<&str>) -> Diagnosis {
    let (run, title, disable) = (&driver.run, title(driver), advice::disable(driver));
    if let Some(stop) = run.stop_at_exit {
        let message = format!("the driver {title} {stop} at exit, after its work was done");
        return Diagnosis::new(message)
            .note("a program gets its results, but does not end cleanly")
            .notes(printed(run))
            .help(format!("update this driver, or {disable}"));
    }
    let device = run.devices().find(|it| it.test == Test::Begun);
    let on = device.map_or(String::new(), |it| format!(" on {}", it.name));
    let reach = match device {
        Some(_) => "listing tools show the device as healthy, but a program that uses it",
        None => "the loader opens every registered driver, so any OpenCL program here",
    };
    let how = how_stopped(run).unwrap_or_default();
    Diagnosis::new(format!("the driver {title} {how}{on}"))
        .notes(driver.is_registered().then(|| format!("{reach} {verb}")))
        .notes(hint.map(Into::into))
        .notes(origin(driver))
        .help(format!("update or reinstall this driver, or {disable}"))
}
