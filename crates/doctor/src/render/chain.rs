//! The chain as it was found, in a few lines.

use crate::examination::{Driver, Examination};
use crate::system::System;
use crate::trial::{SeenDevice, Test};
use crate::vendors::NamedBy;
use anstyle::{AnsiColor, Style};
use clwhy_model::counted;
use clwhy_report::{Report, Severity, plain};
use clwhy_sys::library::LOADER_NAME;
use itertools::Itertools;

const BOLD: Style = Style::new().bold();
const GOOD: Style = AnsiColor::Green.on_default();
const BAD: Style = AnsiColor::Red.on_default();
const NEUTRAL: (Style, &str) = (Style::new(), "");

/// Styled lines, one for each link.
pub fn chain(examination: &Examination) -> String {
    let mut text = String::new();
    let mut row = |label: &str, fact: String, (style, state): (Style, &str)| {
        let (fact, colon) = (plain(&fact), if state.is_empty() { "" } else { ": " });
        text += &format!("{BOLD}{label:<8}{BOLD:#} {fact}{colon}{style}{state}{style:#}\n");
    };
    let machine = &examination.machine;
    for adapter in machine.adapters().iter().filter(|it| !it.name.is_empty()) {
        let gpu = adapter.gpu.iter().map(ToString::to_string);
        let version = Some(&adapter.driver_version).filter(|it| !it.is_empty());
        let details = gpu
            .chain(version.map(|it| format!("driver {it}")))
            .join(", ");
        let fact = format!("{} ({details})", adapter.name);
        row("gpu", fact.trim_end_matches(" ()").into(), NEUTRAL);
    }
    for gpu in machine.gpus.iter().filter(|_| machine.registry.is_none()) {
        let module = gpu.module.as_deref().unwrap_or("none");
        row("gpu", format!("{gpu} (kernel module: {module})"), NEUTRAL);
    }
    match (&examination.loader, &examination.opening.file) {
        (Some(loader), _) => row("loader", loader.to_string(), NEUTRAL),
        (None, Some(file)) => row("loader", file.display().to_string(), (BAD, "unusable")),
        (None, None) => row("loader", LOADER_NAME.into(), (BAD, "not found")),
    }
    for layer in &examination.layers {
        let library = layer.registration.library.display();
        let skipped = examination.missing_start(layer).map(|_| (BAD, "skipped"));
        row("layer", library.to_string(), skipped.unwrap_or(NEUTRAL));
    }
    let vendors = examination.vendors.path.display().to_string();
    match examination.vendors.chosen_by {
        Some(name) => row("vendors", format!("{vendors} (set by {name})"), NEUTRAL),
        None if vendors.is_empty() => {}
        None => row("vendors", vendors, NEUTRAL),
    }
    for driver in &examination.drivers {
        row("driver", name(examination.system(), driver), state(driver));
        for device in driver.run.devices() {
            let (style, state) = device_state(device, &driver.run.step);
            row("  device", device.name.clone(), (style, &plain(&state)));
        }
    }
    text + "\n"
}

/// The last line.
pub fn verdict(examination: &Examination, report: &Report) -> String {
    let [errors, warnings] = [Severity::Error, Severity::Warning].map(|it| report.count(it) as u64);
    let working = examination.working_devices().count() as u64;
    let listed = counted(examination.devices().count() as u64, "device");
    let mut parts = vec![match (errors, working) {
        (_, 0) => "no device works".into(),
        (0, _) => format!("OpenCL works, on {}", counted(working, "device")),
        _ => format!("tried alone, {working} of {listed} passed"),
    }];
    let hidden = report.suppressed.len();
    parts.extend((errors > 0).then(|| counted(errors, "error")));
    parts.extend((warnings > 0).then(|| counted(warnings, "warning")));
    parts.extend((hidden > 0).then(|| format!("{hidden} suppressed")));
    format!("{BOLD}clwhy: {}{BOLD:#}\n", parts.join("; "))
}

fn name(system: System, driver: &Driver) -> String {
    let registration = &driver.registration;
    let library = driver.file.as_deref().unwrap_or(registration.meant());
    let namer = match (registration.short_namer(), system) {
        (Some(namer), _) => namer,
        _ if registration.named_by == NamedBy::Loader => {
            return format!("within {}", library.display());
        }
        (None, System::Linux) => "no vendor file".into(),
        (None, System::Windows) => "not registered".into(),
    };
    match registration.flaw {
        Some(_) => namer,
        None => format!("{namer} -> {}", library.display()),
    }
}

fn state(driver: &Driver) -> (Style, &'static str) {
    let run = &driver.run;
    match () {
        () if driver.registration.flaw.is_some() => (BAD, "broken vendor file"),
        () if driver.same_as.is_some() => (Style::new(), "the same library again"),
        () if run.stop.is_some() && !run.seen.listed => (BAD, "does not start"),
        () if run.seen.opened.is_none() => (BAD, "does not load"),
        () if run.seen.platforms.is_empty() => (Style::new(), "no platform"),
        () if !run.has_devices() => (Style::new(), "no device"),
        () => NEUTRAL,
    }
}

fn device_state(device: &SeenDevice, last_step: &str) -> (Style, String) {
    match &device.test {
        Test::Passed => (GOOD, "builds and runs a kernel".into()),
        Test::NoCompiler => (GOOD, "holds a buffer; no compiler".into()),
        Test::Untried => (Style::new(), "not tried".into()),
        Test::Begun => (BAD, format!("stops in {last_step}")),
        Test::Failed { failure, .. } => (BAD, format!("fails at {}", failure.call)),
        Test::Wrong(_) => (BAD, "wrong results".into()),
    }
}
