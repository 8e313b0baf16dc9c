//! A device for a terminal: the few facts that bound a program, or all of them.

use super::Device;
use super::property::Property;
use anstyle::Style;
use clwhy_api::Version;
use clwhy_api::queries::*;
use clwhy_model::{counted, rounded};
use itertools::Itertools;
use std::fmt;

pub const BOLD: Style = Style::new().bold();

impl Device {
    /// The short table. `number` is the device's place in its profile, from 1.
    pub fn render(&self, number: usize) -> String {
        let mut rows = Rows::default();
        let mut row = |label, fact: Option<_>| rows.add(label, fact.unwrap_or("not stated".into()));
        let remarked = |code, remark| joined([Some(self.spelt(code)?), remark]);
        let platform = remarked(CL_PLATFORM_NAME, self.spelt(CL_PLATFORM_VERSION));
        let memory = remarked(CL_DEVICE_GLOBAL_MEM_SIZE, self.sharing());
        let buffer = remarked(CL_DEVICE_MAX_MEM_ALLOC_SIZE, self.buffer_share());
        let constant = self.spelt(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE);
        let sizes = self.spelt(CL_DEVICE_MAX_WORK_ITEM_SIZES);
        let within = sizes.map(|sizes| format!("within {sizes}"));
        let group = remarked(CL_DEVICE_MAX_WORK_GROUP_SIZE, within);
        row("Type", self.kind());
        row("Platform", platform);
        row("Driver", self.spelt(CL_DRIVER_VERSION));
        row("Versions", self.versions());
        row("Global memory", memory);
        row("Largest buffer", buffer);
        row("Local memory", self.spelt(CL_DEVICE_LOCAL_MEM_SIZE));
        row("Constant buffer", constant);
        row("Largest group", group);
        row("Images", self.images());
        for (label, wanted) in [("Has", Some(true)), ("Lacks", Some(false))] {
            let features = self.features().into_iter().filter(|it| it.1 == wanted);
            rows.add_lines(label, fill("", features.map(|it| it.0.into()), 80));
        }
        let mut caution = |code, when, text: &str| {
            if self.is(code) == Some(when) {
                rows.add("Caution", text.into());
            }
        };
        caution(CL_DEVICE_AVAILABLE, false, "the device is not available");
        let no_compiler = "there is no compiler, so programs must be binaries";
        caution(CL_DEVICE_COMPILER_AVAILABLE, false, no_compiler);
        let watchdog = "a watchdog ends kernels that run long";
        caution(CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV, true, watchdog);
        self.heading(number) + &rows.to_string()
    }

    /// Every property, under its query's name.
    pub fn render_all(&self, number: usize) -> String {
        let mut rows = Rows::default();
        let properties = self.properties();
        for (property, value) in properties.sorted_by_key(|it| !it.0.is_of_platform()) {
            let lines = fill("", value.spell(property).into_iter(), 60);
            rows.add_lines(property.name(), lines);
        }
        self.heading(number) + &rows.to_string()
    }

    pub fn heading(&self, number: usize) -> String {
        format!("{BOLD}Device {number}: {}{BOLD:#}\n", self.title())
    }

    fn spelt(&self, code: u32) -> Option<String> {
        Some(self.get(code)?.spell(Property::of(code)?).join(", "))
    }

    fn kind(&self) -> Option<String> {
        let kind = self.spelt(CL_DEVICE_TYPE);
        let units = self.number(CL_DEVICE_MAX_COMPUTE_UNITS);
        let clock = self.spelt(CL_DEVICE_MAX_CLOCK_FREQUENCY);
        joined([
            kind.map(|kind| kind.replace("CL_DEVICE_TYPE_", "")),
            units.map(|count| counted(count, "compute unit")),
            clock.filter(|_| self.number(CL_DEVICE_MAX_CLOCK_FREQUENCY) != Some(0)),
        ])
    }

    fn versions(&self) -> Option<String> {
        let version = |code| Version::parse(self.text(code)?);
        let language = version(CL_DEVICE_OPENCL_C_VERSION);
        let all = self.names(CL_DEVICE_OPENCL_C_ALL_VERSIONS);
        let parse = |name: &String| Version::parse(name.rsplit_once('.')?.0);
        let newest = all.into_iter().flatten().filter_map(parse).max();
        let newer = newest.filter(|_| newest > language);
        let newer = newer.map(|newest| format!(" and {newest}"));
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
        let global = self.number(CL_DEVICE_GLOBAL_MEM_SIZE)? as f64;
        (global > 0.0).then(|| format!("{:.0}% of global memory", 100.0 * largest / global))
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
        let extension = |name| self.has_extension(name);
        let either = |one, other| match (extension(one), extension(other)) {
            (Some(true), _) | (_, Some(true)) => Some(true),
            (one, other) => one.and(other),
        };
        // An older device may have it as an extension, so its version alone does not tell.
        let or_has = |listed: Option<bool>, code| match listed {
            Some(true) => listed,
            None if self.get(code).is_none() => None,
            _ => has(code),
        };
        let sub_groups = either("cl_khr_subgroups", "cl_intel_subgroups");
        let sub_groups = or_has(sub_groups, CL_DEVICE_MAX_NUM_SUB_GROUPS);
        let il = extension("cl_khr_il_program");
        [
            ("double", either("cl_khr_fp64", "cl_amd_fp64")),
            ("half", extension("cl_khr_fp16")),
            ("64-bit atomics", extension("cl_khr_int64_base_atomics")),
            ("sub-groups", sub_groups),
            ("SVM", has(CL_DEVICE_SVM_CAPABILITIES)),
            ("SPIR-V", or_has(il, CL_DEVICE_IL_VERSION)),
        ]
    }
}

/// The exact figure, and a rounded one after it from 1 KiB.
pub fn bytes(count: u64) -> String {
    match rounded(count) {
        Some(rounded) => format!("{count} bytes ({rounded})"),
        None => format!("{count} bytes"),
    }
}

fn joined<const N: usize>(parts: [Option<String>; N]) -> Option<String> {
    parts.into_iter().flatten().reduce(|a, b| a + ", " + &b)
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
        let width = self.0.iter().map(|it| it.0.len()).max().unwrap_or(0);
        let row = |(label, value): &(_, _)| writeln!(f, "  {label:width$}  {value}");
        self.0.iter().try_for_each(row)
    }
}
