//! All that a support engineer asks for, ready to paste.

use super::Examination;
use super::private::Identities;
use super::run::SeenDevice;
use clwhy_api::constants::DEVICE_TYPES;
use clwhy_device::profile::bytes;
use clwhy_report::terminal::Renderer;
use clwhy_report::{Report, plain};

type Rows = Vec<(&'static str, String)>;

impl Examination {
    /// Every fact stands in a code block, so no name can be taken for markup.
    pub fn markdown(&self, report: &Report) -> String {
        let renderer = Renderer::new(usize::MAX);
        let rendered: String = report
            .findings
            .iter()
            .map(|finding| renderer.finding(finding))
            .collect();
        let mut sections = vec![
            ("Findings", rendered + &self.verdict(report)),
            ("Loader, drivers and devices", self.account()),
            ("System", table(self.system())),
            ("Environment", self.variables()),
        ];
        for driver in &self.drivers {
            for platform in &driver.run.seen.platforms {
                let about = |device| {
                    let mut rows = vec![
                        (
                            "Platform",
                            format!("{} ({})", platform.identity.name, platform.identity.version),
                        ),
                        (
                            "Library",
                            driver
                                .file
                                .iter()
                                .map(|f| super::libraries::real(f).display().to_string())
                                .collect(),
                        ),
                    ];
                    rows.extend(describe(device));
                    ("Device", table(rows))
                };
                sections.extend(platform.devices.iter().map(about));
            }
        }
        let identities = Identities::read(&self.environment);
        let section = |(title, styled): (&str, String)| {
            let text = identities.hide(&anstream::adapter::strip_str(&styled).to_string());
            let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
            let fence = "`".repeat(longest_run.max(2) + 1);
            format!(
                "\n### {title}\n\n{fence}text\n{}\n{fence}\n",
                text.trim_end()
            )
        };
        let body: String = sections.into_iter().map(section).collect();
        format!(
            "## OpenCL report by clwhy {}\n{body}",
            env!("CARGO_PKG_VERSION")
        )
    }

    fn system(&self) -> Rows {
        let (machine, limits) = (&self.machine, &self.machine.limits);
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let size = |limit: Option<u64>| limit.map_or("no limit".into(), bytes);
        let mut rows = vec![
            ("System", machine.system.clone()),
            (
                "Kernel",
                format!("{} ({})", machine.kernel, std::env::consts::ARCH),
            ),
            (
                "Processor",
                format!("{} ({cores} threads available)", machine.processor),
            ),
            ("Memory", machine.memory.map(bytes).unwrap_or_default()),
            (
                "Container",
                if machine.in_container { "yes" } else { "no" }.into(),
            ),
            ("Address space", size(limits.address_space)),
            ("Cgroup memory", size(limits.cgroup_memory)),
            (
                "NVIDIA module",
                machine.nvidia_module.clone().unwrap_or_default(),
            ),
        ];
        for node in &machine.nodes {
            let access = node.refusal.map_or("opens".into(), |errno| {
                std::io::Error::from_raw_os_error(errno).to_string()
            });
            let fact = format!(
                "{} (mode {:o}, group {}): {access}",
                node.path.display(),
                node.mode,
                node.group
            );
            rows.push(("Device node", fact));
        }
        rows.extend(
            self.hidden_loaders
                .iter()
                .map(|loader| ("Hidden loader", loader.describe())),
        );
        rows
    }

    fn variables(&self) -> String {
        let line = |name| plain(&self.environment.spell(name)).into_owned() + "\n";
        let lines: String = self.environment.relevant().map(line).collect();
        if lines.is_empty() {
            "No variable that bears on OpenCL is set.".into()
        } else {
            lines
        }
    }
}

fn describe(device: &SeenDevice) -> Rows {
    let number = |number: Option<u64>| number.map(|number| number.to_string()).unwrap_or_default();
    let rows = [
        ("Name", device.name.clone()),
        ("Type", DEVICE_TYPES.spell_flags(device.kind)),
        ("Vendor id", format!("{:#x}", device.vendor_id)),
        ("Version", device.version.clone()),
        ("Driver version", device.driver_version.clone()),
        (
            "Global memory",
            device.memory.map(bytes).unwrap_or_default(),
        ),
        (
            "Largest buffer",
            device.largest_buffer.map(bytes).unwrap_or_default(),
        ),
        ("Compute units", number(device.compute_units)),
        ("Largest work-group", number(device.largest_group)),
        (
            "Extensions",
            device
                .extensions
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" "),
        ),
    ];
    rows.into()
}

/// Rows without a value are left out.
fn table(rows: Rows) -> String {
    let known = rows.iter().filter(|(_, value)| !value.is_empty());
    known
        .map(|(name, value)| format!("{name:<19} {}\n", plain(value)))
        .collect()
}
