//! All that a support engineer asks for, ready to paste.

use super::chain::{chain, verdict};
use super::redaction::Redactor;
use crate::environment::Environment;
use crate::examination::{Driver, Examination};
use crate::libraries::real;
use crate::trial::{PlatformKey, SeenDevice};
use clwhy_api::constants::DEVICE_TYPES;
use clwhy_device::profile::bytes;
use clwhy_report::terminal::Renderer;
use clwhy_report::{Report, plain};
use itertools::Itertools;

/// Every fact stands in a code block, so no name can be taken for markup.
pub fn markdown(examination: &Examination, report: &Report) -> String {
    let mut text = format!("## OpenCL report by clwhy {}\n", env!("CARGO_PKG_VERSION"));
    let redactor = Redactor::read(&examination.environment);
    let mut section = |title: &str, styled: String| {
        let body = redactor.hide(&anstream::adapter::strip_str(&styled).to_string());
        let longest_run = body.split(|c| c != '`').map(str::len).max().unwrap_or(0);
        let (fence, body) = ("`".repeat(longest_run.max(2) + 1), body.trim_end());
        text += &format!("\n### {title}\n\n{fence}text\n{body}\n{fence}\n");
    };
    let renderer = Renderer::new(usize::MAX);
    let findings = String::from_iter(report.findings.iter().map(|it| renderer.finding(it)));
    section("Findings", findings + &verdict(examination, report));
    section("Loader, drivers and devices", chain(examination));
    section("System", system(examination));
    section("Environment", variables(&examination.environment));
    for driver in &examination.drivers {
        for platform in &driver.run.seen.platforms {
            for it in &platform.devices {
                section("Device", device(driver, &platform.identity, it));
            }
        }
    }
    text
}

fn system(examination: &Examination) -> String {
    let (machine, limits) = (&examination.machine, &examination.machine.limits);
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let processor = format!("{} ({cores} threads available)", machine.processor);
    let kernel = format!("{} ({})", machine.kernel, std::env::consts::ARCH);
    let size = |limit: Option<u64>| limit.map_or("no limit".into(), bytes);
    let module = machine.nvidia_module.as_deref().unwrap_or("");
    let mut rows = vec![
        row("System", &machine.system),
        row("Kernel", &kernel),
        row("Processor", &processor),
        row("Memory", &machine.memory.map(bytes).unwrap_or_default()),
        row("Container", if machine.in_container { "yes" } else { "no" }),
    ];
    rows.extend(match &machine.registry {
        Some(registry) => vec![row(
            "As administrator",
            if registry.is_elevated { "yes" } else { "no" },
        )],
        None => vec![
            row("Address space", &size(limits.address_space)),
            row("Cgroup memory", &size(limits.cgroup_memory)),
            row("NVIDIA module", module),
        ],
    });
    for node in &machine.nodes {
        let error = node.refusal.map(std::io::Error::from_raw_os_error);
        let access = error.map_or("opens".into(), |it| it.to_string());
        let (path, mode, group) = (node.path.display(), node.mode, &node.group);
        let fact = format!("{path} (mode {mode:o}, group {group}): {access}");
        rows.push(row("Device node", &fact));
    }
    for loader in &examination.hidden_loaders {
        rows.push(row("Hidden loader", &loader.to_string()));
    }
    rows.concat()
}

fn variables(environment: &Environment) -> String {
    let line = |name| plain(&environment.spell(name)).into_owned() + "\n";
    let lines = environment.relevant().map(line).reduce(|a, b| a + &b);
    lines.unwrap_or("No variable that bears on OpenCL is set.".into())
}

fn device(driver: &Driver, platform: &PlatformKey, device: &SeenDevice) -> String {
    let PlatformKey { name, version } = platform;
    let number = |number: Option<u64>| number.map(|it| it.to_string()).unwrap_or_default();
    let size = |size: Option<u64>| size.map(bytes).unwrap_or_default();
    let library = driver.file.as_deref().map(real).unwrap_or_default();
    let extensions = device.extensions.split_whitespace().join(" ");
    let rows = [
        row("Platform", &format!("{name} ({version})")),
        row("Library", &library.to_string_lossy()),
        row("Name", &device.name),
        row("Type", &DEVICE_TYPES.spell_flags(device.kind)),
        row("Vendor id", &format!("{:#x}", device.vendor_id)),
        row("Version", &device.version),
        row("Driver version", &device.driver_version),
        row("Global memory", &size(device.memory)),
        row("Largest buffer", &size(device.largest_buffer)),
        row("Compute units", &number(device.compute_units)),
        row("Largest work-group", &number(device.largest_group)),
        row("Extensions", &extensions),
    ];
    rows.concat()
}

/// A row without a value is left out.
fn row(name: &str, value: &str) -> String {
    match value {
        "" => String::new(),
        _ => format!("{name:<19} {}\n", plain(value)),
    }
}
