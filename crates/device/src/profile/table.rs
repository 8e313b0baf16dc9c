//! A device for a terminal: the few facts that bound a program, or all of them.

use super::Device;
use super::property::Property;
use anstyle::Style;
use clwhy_api::Version;
use clwhy_api::queries::*;
use clwhy_api::size::{self, Unit};
use std::fmt;

pub(super) const BOLD: Style = Style::new().bold();

const UNKNOWN: &str = "not stated";

impl Device {
    /// The short table. `number` is the device's place in its profile, from 1.
    pub fn render(&self, number: usize) -> String {
        let mut rows = Rows::default();
        let platform = self.remarked(CL_PLATFORM_NAME, self.spelt(CL_PLATFORM_VERSION));
        let group = self
            .spelt(CL_DEVICE_MAX_WORK_ITEM_SIZES)
            .map(|sizes| format!("within {sizes}"));
        let facts = [
            ("Type", self.kind()),
            ("Platform", platform),
            ("Driver", self.spelt(CL_DRIVER_VERSION)),
            ("Versions", self.versions()),
            (
                "Global memory",
                self.remarked(CL_DEVICE_GLOBAL_MEM_SIZE, self.sharing()),
            ),
            (
                "Largest buffer",
                self.remarked(CL_DEVICE_MAX_MEM_ALLOC_SIZE, self.buffer_share()),
            ),
            ("Local memory", self.spelt(CL_DEVICE_LOCAL_MEM_SIZE)),
            (
                "Constant buffer",
                self.spelt(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE),
            ),
            (
                "Largest group",
                self.remarked(CL_DEVICE_MAX_WORK_GROUP_SIZE, group),
            ),
            ("Images", self.images()),
        ];
        for (label, fact) in facts {
            rows.add(label, fact.unwrap_or_else(|| UNKNOWN.to_owned()));
        }
        for (label, wanted) in [("Has", true), ("Lacks", false)] {
            let features = self
                .features()
                .into_iter()
                .filter(|(_, has)| *has == Some(wanted));
            rows.add_lines(
                label,
                fill("", features.map(|(name, _)| name.to_owned()), 80),
            );
        }
        let cautions = [
            (CL_DEVICE_AVAILABLE, false, "the device is not available"),
            (
                CL_DEVICE_COMPILER_AVAILABLE,
                false,
                "there is no compiler, so programs must be binaries",
            ),
            (
                CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV,
                true,
                "a watchdog ends kernels that run long",
            ),
        ];
        for (code, when, caution) in cautions {
            if self.is(code) == Some(when) {
                rows.add("Caution", caution.to_owned());
            }
        }
        self.heading(number) + &rows.to_string()
    }

    /// Every property, under its query's name.
    pub fn render_all(&self, number: usize) -> String {
        let mut rows = Rows::default();
        let mut properties: Vec<_> = self.properties().collect();
        properties.sort_by_key(|(property, _)| !property.is_of_platform());
        for (property, value) in properties {
            rows.add_lines(
                property.name(),
                fill("", value.spell(property).into_iter(), 60),
            );
        }
        self.heading(number) + &rows.to_string()
    }

    pub fn heading(&self, number: usize) -> String {
        format!("{BOLD}Device {number}: {}{BOLD:#}\n", self.title())
    }

    fn spelt(&self, code: u32) -> Option<String> {
        Some(self.get(code)?.spell(Property::of(code)?).join(", "))
    }

    fn remarked(&self, code: u32, remark: Option<String>) -> Option<String> {
        joined([Some(self.spelt(code)?), remark])
    }

    fn kind(&self) -> Option<String> {
        let kind = self
            .spelt(CL_DEVICE_TYPE)
            .map(|kind| kind.replace("CL_DEVICE_TYPE_", ""));
        let units = self
            .number(CL_DEVICE_MAX_COMPUTE_UNITS)
            .map(|count| match count {
                1 => "1 compute unit".to_owned(),
                _ => format!("{count} compute units"),
            });
        let has_clock = self.number(CL_DEVICE_MAX_CLOCK_FREQUENCY) != Some(0);
        joined([
            kind,
            units,
            self.spelt(CL_DEVICE_MAX_CLOCK_FREQUENCY)
                .filter(|_| has_clock),
        ])
    }

    fn versions(&self) -> Option<String> {
        let version = |code| Version::parse(self.text(code)?);
        let language = version(CL_DEVICE_OPENCL_C_VERSION);
        let all = self
            .names(CL_DEVICE_OPENCL_C_ALL_VERSIONS)
            .unwrap_or_default();
        let newest = all
            .iter()
            .filter_map(|entry| Version::parse(entry.rsplit_once('.')?.0))
            .max();
        let newer = newest
            .filter(|_| newest > language)
            .map(|newest| format!(" and {newest}"));
        let is_embedded = self.text(CL_DEVICE_PROFILE) == Some("EMBEDDED_PROFILE");
        joined([
            version(CL_DEVICE_VERSION).map(|version| format!("OpenCL {version}")),
            language.map(|version| format!("OpenCL C {version}{}", newer.unwrap_or_default())),
            is_embedded.then(|| "embedded profile".to_owned()),
        ])
    }

    fn sharing(&self) -> Option<String> {
        self.is(CL_DEVICE_HOST_UNIFIED_MEMORY)?
            .then(|| "shared with the host".to_owned())
    }

    fn buffer_share(&self) -> Option<String> {
        let largest = self.number(CL_DEVICE_MAX_MEM_ALLOC_SIZE)? as f64;
        let global = self
            .number(CL_DEVICE_GLOBAL_MEM_SIZE)
            .filter(|&size| size > 0)? as f64;
        Some(format!("{:.0}% of global memory", 100.0 * largest / global))
    }

    fn images(&self) -> Option<String> {
        if !self.is(CL_DEVICE_IMAGE_SUPPORT)? {
            return Some("none".to_owned());
        }
        let extent = |kind: &str, codes: &[u32]| {
            let sizes: Option<Vec<_>> = codes.iter().map(|&code| self.spelt(code)).collect();
            Some(format!("{kind} up to {}", sizes?.join(" x ")))
        };
        let flat = [CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE2D_MAX_HEIGHT];
        let solid = [
            CL_DEVICE_IMAGE3D_MAX_WIDTH,
            CL_DEVICE_IMAGE3D_MAX_HEIGHT,
            CL_DEVICE_IMAGE3D_MAX_DEPTH,
        ];
        joined([extent("2D", &flat), extent("3D", &solid)]).or(Some("yes".to_owned()))
    }

    /// Each with whether the device has it, where the profile tells.
    fn features(&self) -> [(&'static str, Option<bool>); 6] {
        let has = |code| match self.get(code) {
            Some(value) => Some(!value.is_nothing()),
            None => self.lacks(Property::of(code)?).map(|_| false),
        };
        let any_of = |names: &[&str]| {
            let each: Option<Vec<_>> = names.iter().map(|name| self.has_extension(name)).collect();
            Some(each?.contains(&true))
        };
        let or_extension = |code, names: &[&str]| match any_of(names) {
            Some(true) => Some(true),
            _ => has(code),
        };
        [
            ("double", any_of(&["cl_khr_fp64", "cl_amd_fp64"])),
            ("half", any_of(&["cl_khr_fp16"])),
            ("64-bit atomics", any_of(&["cl_khr_int64_base_atomics"])),
            (
                "sub-groups",
                or_extension(
                    CL_DEVICE_MAX_NUM_SUB_GROUPS,
                    &["cl_khr_subgroups", "cl_intel_subgroups"],
                ),
            ),
            ("SVM", has(CL_DEVICE_SVM_CAPABILITIES)),
            (
                "SPIR-V",
                or_extension(CL_DEVICE_IL_VERSION, &["cl_khr_il_program"]),
            ),
        ]
    }
}

/// The exact figure, and a rounded one after it from 1 KiB.
pub fn bytes(count: u64) -> String {
    match size::rounded(count, Unit::KiB..=Unit::EiB) {
        Some(rounded) => format!("{count} bytes ({rounded})"),
        None => format!("{count} bytes"),
    }
}

fn joined<const N: usize>(parts: [Option<String>; N]) -> Option<String> {
    parts
        .into_iter()
        .flatten()
        .reduce(|text, part| format!("{text}, {part}"))
}

/// A list in lines of about `width`, the first after `lead` and the others beneath it.
pub(super) fn fill(lead: &str, pieces: impl Iterator<Item = String>, width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for piece in pieces {
        match lines.last_mut() {
            None => lines.push(format!("{lead}{piece}")),
            Some(line) if line.len() + piece.len() + 2 <= width => line.extend([", ", &piece]),
            Some(line) => {
                line.push(',');
                lines.push(" ".repeat(lead.len()) + &piece);
            }
        }
    }
    lines
}

/// Labels and values in two columns.
#[derive(Default)]
pub struct Rows(Vec<(&'static str, String)>);

impl Rows {
    pub fn add(&mut self, label: &'static str, value: String) {
        self.0.push((label, value));
    }

    pub fn add_lines(&mut self, mut label: &'static str, lines: Vec<String>) {
        for line in lines {
            self.add(std::mem::take(&mut label), line);
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl fmt::Display for Rows {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self
            .0
            .iter()
            .map(|(label, _)| label.len())
            .max()
            .unwrap_or(0);
        self.0
            .iter()
            .try_for_each(|(label, value)| writeln!(f, "  {label:width$}  {value}"))
    }
}
