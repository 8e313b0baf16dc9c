//! What the faults inside a kernel have in common, and the words for it.

use crate::Excerpt;
use crate::rules::prelude::*;
use crate::state::launching::TrackedMemory;
use clwhy_launch::NdRange;
use clwhy_launch::instrumented::{self, Action, Space};
use rustc_hash::FxBuildHasher;
use std::fmt::{self, Display};
use std::hash::BuildHasher;

const MOST_OTHERS: usize = 4;
/// Stands in for the group size where the driver chooses it.
pub const USUAL_GROUP: u64 = 256;

/// The accesses of one launch that go wrong in one way, and likely by one mistake.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Incident<Numbers> {
    pub launch: LaunchFacts,
    pub first: FaultyAccess<Numbers>,
    pub others: Vec<FaultyAccess<Numbers>>,
}

/// What a finding tells of a launch.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct LaunchFacts {
    pub kernel: String,
    /// Among the launches of kernels of this name, from 1.
    pub number: u64,
    pub range: NdRange,
    /// Whether a work-item has left a loop that would likely never have ended.
    pub was_stuck: bool,
    /// The arguments of 4 or 8 bytes, by name.
    pub values: Vec<(String, u64)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FaultyAccess<Numbers> {
    pub source: QuotedSite,
    pub target: AccessedMemory,
    pub work_items: WorkItems,
    pub numbers: Numbers,
}

/// The work-items that go wrong.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct WorkItems {
    pub first: [u64; 3],
    pub last: [u64; 3],
    pub count: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct QuotedSite {
    pub site: instrumented::CheckSite,
    /// Its line as the user wrote it. It is empty if the file is gone.
    pub line_text: String,
}

/// The memory that a pointer was derived from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum AccessedMemory {
    Argument {
        index: u32,
        name: String,
        /// None for an image.
        space: Option<Space>,
        memory: Option<TrackedMemory>,
        /// The call that gave it a size of local memory, or NULL.
        set: Option<Site>,
    },
    Variable(instrumented::CheckedVariable),
    Unnamed,
}

impl LaunchFacts {
    pub fn item(&self, id: [u64; 3]) -> String {
        match &id[..self.range.dimensions] {
            [only] => only.to_string(),
            all => tuple(all),
        }
    }

    /// Whether the global size along this axis may be this count, rounded up to whole groups.
    pub fn rounds_up(&self, axis: usize, count: u64) -> bool {
        let global = self.range.global[axis];
        // Even without a local size, programs round to a power of two.
        let usual = match global % 8 {
            0 => USUAL_GROUP.min(global / 2),
            _ => 0,
        };
        let group = self.range.local.map_or(usual, |it| it[axis]);
        count > 1 && count < global && global - count < group
    }

    /// The guard that such a launch needs, by the argument's name if one has the count.
    pub fn guard(&self, axis: usize, count: u64) -> String {
        let name = self.name_or_number(count);
        let others = match self.range.dimensions {
            ..=1 => "",
            _ => ", and the like for each other dimension that is rounded up",
        };
        // SYCL names a kernel after a type, and counts its dimensions the other way round.
        let id = match self.kernel.starts_with("_ZTS") {
            true => format!("id[{}]", self.range.dimensions.saturating_sub(axis + 1)),
            false => format!("get_global_id({axis})"),
        };
        format!(
            "the global size is likely rounded up from {count} to {}, and the kernel has no guard: add `if ({id} < {name})` around the access{others}",
            self.range.global[axis]
        )
    }

    /// The name of an argument that has this value.
    pub fn argument_of(&self, value: u64) -> Option<&str> {
        let found = self.values.iter().find(|it| it.1 == value)?;
        Some(&found.0)
    }

    pub fn name_or_number(&self, value: u64) -> String {
        (self.argument_of(value)).map_or(value.to_string(), str::to_owned)
    }

    /// `24 of 1024 work-items, from 1000 to 1023`.
    pub fn work_items(&self, work_items: WorkItems) -> String {
        let all = self.range.work_items();
        let (first, last) = (self.item(work_items.first), self.item(work_items.last));
        let share = format!("{} of {}", work_items.count, counted(all, "work-item"));
        match work_items.count {
            1 => format!("{share}, with global id {first}"),
            _ if first == last => format!("{share}, one of them with global id {first}"),
            _ => format!("{share}, the first with global id {first} and the last with {last}"),
        }
    }
}

impl Display for LaunchFacts {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let sizes = |all: [u64; 3]| shape(&all[..self.range.dimensions]);
        write!(out, "global size {}", sizes(self.range.global))?;
        if self.range.offset != [0; 3] {
            write!(out, ", offset {}", self.item(self.range.offset))?;
        }
        (self.range.local).map_or(Ok(()), |it| write!(out, ", local size {}", sizes(it)))
    }
}

pub fn tuple<T: ToString>(parts: &[T]) -> String {
    let parts: Vec<_> = parts.iter().map(T::to_string).collect();
    format!("({})", parts.join(", "))
}

pub fn space_name(space: Space) -> &'static str {
    match space {
        Space::Global => "global",
        Space::Constant => "constant",
        Space::Local => "local",
        Space::Private => "private",
    }
}

pub fn line(place: &instrumented::SourceLine) -> String {
    match &place.file {
        Some(file) => format!("line {} of {file}", place.line),
        None if place.known().is_none() => "the kernel".into(),
        None => format!("line {} of the kernel source", place.line),
    }
}

impl QuotedSite {
    pub fn verb(&self) -> &'static str {
        match self.site.action {
            Action::Read => "reads",
            Action::Write => "writes",
            Action::Update => "reads and writes",
            Action::Barrier => "waits",
            Action::Conversion => "converts",
            Action::Loop => "tests",
            Action::Arithmetic | Action::Division | Action::Limited => "computes",
        }
    }

    pub fn writes(&self) -> bool {
        matches!(self.site.action, Action::Write | Action::Update)
    }

    /// What clwhy has done with a bad access here, and so to the program's results.
    pub fn skipped(&self) -> &'static str {
        match self.site.action {
            Action::Read => {
                "clwhy has skipped these reads, which give 0, so the results may differ from a run without it"
            }
            _ => {
                "clwhy has skipped these accesses, so the results may differ from a run without it"
            }
        }
    }

    /// Whether the name of the built-in function that does it begins so.
    pub fn calls(&self, start: &str) -> bool {
        (self.site.built_in.as_ref()).is_some_and(|it| it.starts_with(start))
    }

    /// `` `row[x]` ``, with the function if that is not this kernel, and the line unless an excerpt
    /// `is_shown`.
    pub fn quoted(&self, kernel: &str, is_shown: bool) -> String {
        let (text, function) = (&self.site.text, &self.site.function);
        let access = match &self.site.built_in {
            Some(name) if !text.contains(name) => format!("{name} of `{text}`"),
            _ => format!("`{text}`"),
        };
        let access = match is_shown && !self.line_text.trim().is_empty() {
            true => access,
            false => format!("{access} in {}", line(&self.site.place)),
        };
        match function == kernel || function.is_empty() {
            true => access,
            false => format!("{access} (in `{function}`)"),
        }
    }

    pub fn excerpt(&self, remark: String) -> Option<Excerpt> {
        let (site, text) = (&self.site, &self.line_text);
        let find = |part: &String| {
            let start = text.find(part).filter(|_| !part.is_empty())?;
            Some(start..start + part.len())
        };
        let whole = text.len() - text.trim_start().len()..text.trim_end().len();
        let marked = find(&site.text).or_else(|| find(site.built_in.as_ref()?));
        (!whole.is_empty()).then(|| Excerpt {
            origin: (site.place.file.clone()).unwrap_or_else(|| "kernel source".into()),
            line: site.place.line,
            text: text.clone(),
            marked: marked.unwrap_or(whole),
            remark,
        })
    }
}

impl AccessedMemory {
    pub fn memory(&self) -> Option<&TrackedMemory> {
        match self {
            Self::Argument { memory, .. } => memory.as_ref(),
            _ => None,
        }
    }

    pub fn space(&self) -> Option<Space> {
        match self {
            Self::Argument { space, .. } => *space,
            Self::Variable(variable) => Some(variable.space),
            Self::Unnamed => None,
        }
    }

    /// What follows "`name` is".
    fn nature(&self) -> Option<String> {
        let space = self.space().map(space_name);
        let space = space.map_or(String::new(), |it| format!(" in {it} memory"));
        Some(match (self, self.memory()) {
            (Self::Variable(it), _) => {
                let (declared, line) = (&it.declared, line(&it.place));
                format!("declared in {line} as `{declared}`,{space}")
            }
            (Self::Argument { index, .. }, Some(memory)) => {
                let kind = format!("argument {index}, {}{space}", a(&memory.noun));
                match (memory.start, memory.offset) {
                    (0, 0) => kind,
                    (0, origin) => format!("{kind} that starts at byte {origin} of its parent"),
                    (start, _) => format!("{kind}, and points {} into it", bytes(start)),
                }
            }
            (Self::Argument { index, .. }, None) => format!("argument {index},{space}"),
            (Self::Unnamed, _) => return None,
        })
    }

    fn add_origin(&self, diagnosis: Diagnosis) -> Diagnosis {
        let Self::Argument { name, set, .. } = self else {
            return diagnosis;
        };
        match (self.memory(), set) {
            (Some(memory), _) => {
                let size = match &memory.image {
                    Some(image) => format!("{} pixels", shape(image.sizes())),
                    None => bytes(memory.size),
                };
                diagnosis.at(memory.born, format!("`{name}` created here, with {size}"))
            }
            (None, Some(site)) => diagnosis.at(*site, format!("`{name}` set here")),
            (None, None) => diagnosis,
        }
    }
}

impl<Numbers> FaultyAccess<Numbers> {
    /// The memory as the user knows it, in backquotes.
    pub fn name(&self) -> String {
        let names = match &self.target {
            AccessedMemory::Argument { name, .. }
            | AccessedMemory::Variable(instrumented::CheckedVariable { name, .. }) => name,
            AccessedMemory::Unnamed => "",
        };
        let site = &self.source.site;
        let name = [names, &site.name].into_iter().find(|it| !it.is_empty());
        format!("`{}`", name.unwrap_or(&site.text))
    }

    /// Whether the source treats what lies there as one value, and not as an element of an array.
    pub fn is_single(&self, at: Position) -> bool {
        let is_one = match &self.target {
            AccessedMemory::Variable(variable) => !variable.is_array,
            _ => !self.source.site.text.contains(['[', '+']),
        };
        is_one && (at.offset == 0 || (0..at.element.into()).contains(&at.offset))
    }

    /// ``index 3 of `row` ``, or just `` `total` ``.
    pub fn part(&self, at: Position) -> String {
        match (self.is_single(at), at.offset) {
            (true, 0) => self.name(),
            (true, byte) => format!("byte {byte} of {}", self.name()),
            (false, _) => format!("{at} of {}", self.name()),
        }
    }
}

impl<Numbers> Incident<Numbers> {
    /// `what` continues "runs `kernel`, which". `detail` continues the name of an access.
    pub fn describe(
        &self,
        what: String,
        detail: impl Fn(&FaultyAccess<Numbers>) -> String,
    ) -> Diagnosis {
        let Self { launch, first, .. } = self;
        let site = &first.source.site;
        let mut diagnosis = Diagnosis::new(format!("runs `{}`, which {what}", launch.kernel))
            .label(launch.to_string());
        diagnosis.kernel_name = Some(launch.kernel.clone());
        diagnosis.kernel_line = site.place.known();
        diagnosis.lacks_kernel_line = site.place.known().is_none();
        diagnosis.kernel_file = site.place.file.clone();

        let told = |access: &FaultyAccess<Numbers>| {
            let quoted = access.source.quoted(&launch.kernel, true);
            format!("{quoted} {}", detail(access))
        };
        let who = match site.action {
            Action::Barrier => "it is missed by",
            _ => "it happens in",
        };
        let nature = first.target.nature();
        let (others, rest) = self.others.split_at(self.others.len().min(MOST_OTHERS));
        let rest = rest
            .iter()
            .map(|it| it.source.quoted(&launch.kernel, false));
        diagnosis = diagnosis
            .note(told(first))
            .note(format!("{who} {}", launch.work_items(first.work_items)))
            .notes(nature.map(|it| format!("{} is {it}", first.name())))
            .notes(others.iter().map(|it| format!("also, {}", told(it))))
            .notes((rest.len() > 0).then(|| format!("so do {}", list(rest, "and"))));

        let mut targets = Vec::new();
        for access in [first].into_iter().chain(others) {
            let remark = format!("{} here", access.source.verb());
            diagnosis.excerpts.extend(access.source.excerpt(remark));
            if !targets.contains(&&access.target) {
                targets.push(&access.target);
                diagnosis = access.target.add_origin(diagnosis);
            }
        }
        diagnosis
    }

    pub fn key(&self) -> u64 {
        let instrumented::CheckSite { place, text, .. } = &self.first.source.site;
        FxBuildHasher.hash_one((&self.launch.kernel, &place.file, place.line, text))
    }
}

/// Where an access is in its memory.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Position {
    pub offset: i64,
    /// The size of what the pointer points to.
    pub element: u32,
}

impl Display for Position {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (offset, element) = (self.offset, i64::from(self.element));
        match offset.checked_rem(element) {
            Some(0) => write!(out, "index {}", offset / element),
            Some(_) => write!(out, "index {} (byte {offset})", offset.div_euclid(element)),
            None => write!(out, "byte {offset}"),
        }
    }
}
