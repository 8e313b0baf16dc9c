//! The figures of each kernel on a device, as a table and as JSON.

use crate::profile::{BOLD, Device, Rows, bytes};
use clwhy_launch::footprint::Variable;
use clwhy_model::kernel_memory::Needs;
use clwhy_report::{Finding, plain};
use serde::Serialize;

const VARIABLES_SHOWN: usize = 8;

#[derive(Serialize)]
pub struct DeviceFigures {
    number: usize,
    name: String,
    /// Whether the device's own driver built the file.
    built: bool,
    pub kernels: Vec<KernelFigures>,
    /// Why the variables are missing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remark: Option<String>,
    /// Why faults in the source may have been missed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unread: Option<String>,
    #[serde(skip)]
    pub findings: Vec<Finding>,
    #[serde(skip)]
    heading: String,
}

#[derive(Serialize)]
pub struct KernelFigures {
    name: String,
    line: Option<u32>,
    /// False where the source tests a vendor's macros, and clang may have seen other variables.
    certain: bool,
    private: SpaceFigures,
    local: SpaceFigures,
    constant: SpaceFigures,
    reserved: Option<Reserved>,
    group: Group,
}

#[derive(Serialize)]
struct SpaceFigures {
    bytes: Option<u64>,
    limit: Option<u64>,
    /// What the driver's query answers.
    reported_bytes: Option<u64>,
    variables: Vec<VariableFigures>,
    /// The names of the pointer parameters into this space.
    parameters: Vec<String>,
}

#[derive(Serialize)]
struct VariableFigures {
    name: String,
    declared: String,
    bytes: u64,
    function: Option<String>,
    header: Option<String>,
    line: Option<u32>,
}

#[derive(Serialize)]
struct Reserved {
    work_items: u64,
    bytes: u64,
    added_bytes: u64,
}

#[derive(Serialize)]
struct Group {
    largest: Option<u64>,
    /// What sets `largest`: `device`, `kernel` or `stack`.
    bound_by: &'static str,
    multiple: Option<u64>,
    required: Option<[u64; 3]>,
}

fn stated(limit: u64) -> Option<u64> {
    Some(limit).filter(|it| *it < u64::MAX)
}

impl SpaceFigures {
    fn new(bytes: Option<u64>, limit: u64, all: &[Variable], pointers: &[(u32, String)]) -> Self {
        let list = |it: &Variable| VariableFigures {
            name: it.name.clone(),
            declared: it.declared.clone(),
            bytes: it.bytes,
            function: it.function.clone(),
            header: it.place.as_ref().and_then(|place| place.header.clone()),
            line: it.place.as_ref().map(|place| place.line),
        };
        Self {
            bytes,
            limit: stated(limit),
            reported_bytes: None,
            variables: all.iter().map(list).collect(),
            parameters: pointers.iter().map(|(_, name)| name.clone()).collect(),
        }
    }

    /// `each` is what has a copy of it.
    fn lines(&self, each: &str, kernel: &str) -> Vec<String> {
        let limit = String::from_iter(self.limit.map(|it| format!(", of {}", bytes(it))));
        let mut lines = vec![match (self.bytes, self.reported_bytes) {
            (Some(0), _) => "none".into(),
            (Some(used), _) => format!("{}{each}{limit}", bytes(used)),
            (None, Some(it)) => format!(
                "unknown; the driver says {}, which on this one is not a work-item's share",
                bytes(it)
            ),
            (None, None) => "unknown".into(),
        }];
        let shown = &self.variables[..self.variables.len().min(VARIABLES_SHOWN)];
        let width = shown.first().map_or(0, |it| it.bytes.to_string().len());
        for it in shown {
            let what = match &*it.name {
                "" => "a temporary",
                _ => &it.declared,
            };
            let mut line = format!("  {:width$}  {what}", it.bytes);
            let function = it.function.iter().filter(|it| *it != kernel);
            line.extend(function.map(|it| format!(" in {it}")));
            line.extend(it.line.map(|line| format!(", line {line}")));
            line.extend(it.header.iter().map(|it| format!(" of {it}")));
            lines.push(plain(&line).into_owned());
        }
        if let more @ 1.. = self.variables.len() - shown.len() {
            lines.push(format!("  --json has {more} more"));
        }
        lines
    }

    /// What the arguments may take.
    fn room(&self, room: Option<u64>, how: &str) -> Option<String> {
        let room = bytes(room.filter(|_| !self.parameters.is_empty())?);
        let names = self.parameters.join(", ");
        Some(format!("up to {room} {how} {}", plain(&names)))
    }
}

impl Group {
    fn line(&self) -> String {
        let bound = match self.bound_by {
            "stack" => "; more may overflow the driver's stack",
            "kernel" => ", the driver's limit for this kernel",
            _ => "",
        };
        let limit = match self.largest {
            None => "no stated limit".into(),
            Some(0) => "none: one work-item overflows the driver's stack".into(),
            Some(1) => format!("1 work-item{bound}"),
            Some(most) => format!("up to {most} work-items{bound}"),
        };
        let is_telling = |it: &u64| *it > 1 && Some(*it) <= self.largest;
        match (self.required, self.multiple.filter(is_telling)) {
            (Some([x, y, z]), _) => format!("{x} x {y} x {z} is required; {limit}"),
            (None, Some(multiple)) => format!("{limit}; best a multiple of {multiple}"),
            (None, None) => limit,
        }
    }
}

impl KernelFigures {
    fn render(&self) -> String {
        let mut rows = Rows::default();
        rows.add_lines("Private", self.private.lines(" a work-item", &self.name));
        if let Some(it) = &self.reserved {
            let (size, added, items) = (bytes(it.bytes), bytes(it.added_bytes), it.work_items);
            let likely = format!("likely {size} of device memory, for {items} resident work-items");
            rows.add("Reserved", likely);
            if it.added_bytes < it.bytes {
                rows.add("", format!("{added} more than an idle context holds"));
            }
        }
        let (limit, used) = (self.local.limit, self.local.bytes);
        let left = limit.and_then(|it| it.checked_sub(used?));
        let mut local = self.local.lines(" a work-group", &self.name);
        local.extend(self.local.room(left, "in all for"));
        rows.add_lines("Local", local);
        let mut constant = self.constant.lines("", &self.name);
        constant.extend(self.constant.room(self.constant.limit, "each for"));
        rows.add_lines("Constant", constant);
        rows.add("Group size", self.group.line());
        let line = String::from_iter(self.line.map(|line| format!(", line {line}")));
        format!("\nkernel {BOLD}{}{BOLD:#}{line}\n{rows}", plain(&self.name))
    }
}

impl DeviceFigures {
    pub fn new(number: usize, device: &Device, built: bool) -> Self {
        Self {
            number,
            name: device.title(),
            built,
            kernels: Vec::new(),
            remark: None,
            unread: None,
            findings: Vec::new(),
            heading: device.heading(number),
        }
    }

    pub fn add(&mut self, needs: &Needs) {
        let (source, device) = (&needs.subject.footprint, needs.device);
        let reported = needs.reported.clone().unwrap_or_default();
        let largest = needs.largest_group();
        let (sized, constants) = (&source.local_parameters, &source.constant_parameters);
        let mut private = SpaceFigures::new(needs.private(), device.private, &source.private, &[]);
        let mut local = SpaceFigures::new(Some(needs.local()), device.local, &source.local, sized);
        (private.reported_bytes, local.reported_bytes) = (reported.private, reported.local);
        let constant = SpaceFigures::new(
            needs.constant(),
            device.constant,
            &source.constant,
            constants,
        );
        self.kernels.push(KernelFigures {
            name: source.kernel.clone(),
            line: source.line,
            certain: source.certain,
            private,
            local,
            constant,
            reserved: needs.reservation().map(|it| Reserved {
                work_items: it.work_items,
                bytes: it.total,
                added_bytes: it.added,
            }),
            group: Group {
                largest: stated(largest),
                bound_by: match largest {
                    _ if largest < needs.accepted_group() => "stack",
                    _ if largest < device.largest_group => "kernel",
                    _ => "device",
                },
                multiple: reported.group_multiple,
                required: needs.required_group(),
            },
        });
    }

    pub fn render(&self) -> String {
        let mut text = self.heading.clone();
        if !self.kernels.is_empty() {
            let is_unsure = self.remark.is_none() && self.kernels.iter().any(|it| !it.certain);
            if !self.built {
                text +=
                    "read from the source; the driver may add memory, and allow smaller groups\n";
            }
            if is_unsure {
                text += "a vendor's compiler may read this source differently, and see other variables\n";
            }
            text.extend(self.remark.iter().map(|it| format!("{}\n", plain(it))));
        }
        text.extend(self.kernels.iter().map(KernelFigures::render));
        text + "\n"
    }
}
