//! One side of a conflict between two commands, and the words for it.

use crate::rules::prelude::*;
use crate::state::races::{PendingAccess, Role, StoragePart, ViewKind};
use clwhy_launch::usage::SourceAccess;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReportedAccess {
    pub site: Site,
    pub place: StoragePart,
    pub action: Action,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Action {
    Reads,
    Writes,
    Maps { writes: bool },
    Launches(Box<ArgumentUse>),
}

impl From<&PendingAccess> for ReportedAccess {
    fn from(access: &PendingAccess) -> Self {
        let action = match &access.role {
            Role::Reads => Action::Reads,
            Role::Writes | Role::Hidden => Action::Writes,
            Role::Maps { writes, .. } => Action::Maps { writes: *writes },
            Role::Argument {
                kernel,
                index,
                launch,
                ..
            } => Action::Launches(Box::new(ArgumentUse {
                launch: launch.as_ref().map(|it| it.of(kernel)),
                ..kernel.use_of(*index)
            })),
        };
        Self {
            site: access.command.site,
            place: access.place,
            action,
        }
    }
}

pub fn uses(accesses: &mut [ReportedAccess]) -> Vec<&mut ArgumentUse> {
    let uses = accesses.iter_mut().filter_map(|it| match &mut it.action {
        Action::Launches(argument) => Some(&mut **argument),
        _ => None,
    });
    uses.collect()
}

impl ReportedAccess {
    pub fn argument(&self) -> Option<&ArgumentUse> {
        match &self.action {
            Action::Launches(argument) => Some(argument),
            _ => None,
        }
    }

    /// None if the kernel's source cannot tell.
    pub fn writes(&self) -> Option<bool> {
        match &self.action {
            Action::Reads => Some(false),
            Action::Writes => Some(true),
            Action::Maps { writes } => Some(*writes),
            Action::Launches(argument) => argument.writes(),
        }
    }

    /// The kernel's source shows that it leaves the argument alone.
    pub fn is_idle(&self) -> bool {
        let argument = self.argument();
        argument.is_some_and(|it| (it.reads(), it.writes()) == (Some(false), Some(false)))
    }

    /// The kernel's write of the argument, or its read, unless this launch avoids it.
    pub fn source_access(&self, writing: bool) -> Option<&SourceAccess> {
        let usage = self.argument()?.usage.as_ref()?;
        let access = if writing { &usage.writes } else { &usage.reads };
        access.as_ref().filter(|it| !it.avoided)
    }

    /// The access in the kernel's source that matters most.
    fn access(&self) -> Option<&SourceAccess> {
        let usage = self.argument()?.usage.as_ref()?;
        usage.writes.as_ref().or(usage.reads.as_ref())
    }

    pub fn verb(&self) -> &'static str {
        match (&self.action, self.writes()) {
            (Action::Maps { .. }, _) => "maps",
            (_, Some(true)) => "writes",
            (_, Some(false)) => "reads",
            (_, None) => "may use",
        }
    }

    pub fn noun(&self) -> &'static str {
        match self.place.view.kind {
            ViewKind::Buffer => "buffer",
            ViewKind::SubBuffer => "sub-buffer",
            ViewKind::Image => "image",
            ViewKind::Block(kind) => kind.noun(),
            ViewKind::Host => "host memory",
        }
    }

    /// `bytes 0..64 of a buffer`, counted as the call counts them.
    pub fn memory(&self) -> String {
        let (view, area) = (self.place.view, self.place.area);
        let whole = match view.kind {
            ViewKind::Host => format!("the host memory at {}", Address(view.span.offset)),
            _ => a(self.noun()),
        };
        let (start, end) = (area.start - view.span.offset, area.end - view.span.offset);
        match self.place.pixels.map(|it| it.map(braces)) {
            Some([origin, region]) => format!("the region {region} at {origin} of {whole}"),
            None if self.argument().is_some() && start == 0 => whole,
            None if area.is_contiguous() => format!("bytes {start}..{end} of {whole}"),
            None => format!(
                "a rectangle of {} within bytes {start}..{end} of {whole}",
                braces(area.shape)
            ),
        }
    }

    /// Continues the sentence that the call's name begins.
    pub fn act(&self) -> String {
        let (verb, memory) = (self.verb(), self.memory());
        match &self.action {
            Action::Launches(it) => {
                format!("launches a kernel that {verb} {memory}, as {}", it.argument)
            }
            Action::Maps { writes: true } => format!("maps {memory} for writing"),
            Action::Maps { writes: false } => format!("maps {memory} for reading"),
            _ => format!("{verb} {memory}"),
        }
    }

    /// ``the launch of `fill` ``, `clEnqueueReadBuffer`.
    pub fn name(&self) -> String {
        match self.argument() {
            Some(it) => format!("launch of `{}`", it.kernel()),
            None => self.site.call.name().into(),
        }
    }

    /// What the source shows, or that it shows nothing.
    pub fn evidence(&self) -> Option<String> {
        let argument = self.argument()?;
        let Some(SourceAccess { line, text, .. }) = self.access() else {
            return Some(format!(
                "what is done with {} could not be read from its source",
                argument.argument
            ));
        };
        let place = line.map_or("an included file".into(), |line| format!("line {line}"));
        let (kernel, verb) = (argument.kernel(), self.verb());
        let said = format!("`{kernel}` {verb} it in {place} of its source");
        Some(format!("{said}: {}", text.trim()))
    }

    /// That of both, with a line that they share quoted once.
    pub fn evidence_of([first, second]: &[Self; 2]) -> impl Iterator<Item = String> {
        fn place(it: &ReportedAccess) -> Option<(&str, u32, &str)> {
            let access = it.access()?;
            Some((it.argument()?.kernel(), access.line?, &access.text))
        }
        let other = match place(second).filter(|it| Some(*it) == place(first)) {
            Some(_) => Some(format!("the same line also {} it", second.verb())),
            None => second.evidence(),
        };
        first.evidence().into_iter().chain(other)
    }

    pub fn created(&self, diagnosis: Diagnosis) -> Diagnosis {
        let (view, noun) = (self.place.view, self.noun());
        let Some(born) = view.born else {
            return diagnosis;
        };
        let size = match view.kind {
            ViewKind::SubBuffer => format!(", as bytes {} of its parent", view.span),
            ViewKind::Image => String::new(),
            _ => format!(", with {}", bytes(view.span.size)),
        };
        diagnosis.at(born, format!("{noun} created here{size}"))
    }
}

/// Points to where the memory of both was created, and says which bytes they share.
pub fn with_memory(diagnosis: Diagnosis, [earlier, later]: &[ReportedAccess; 2]) -> Diagnosis {
    let (first, second) = (earlier.place, later.place);
    let mut diagnosis = later.created(diagnosis);
    let same_view = first.view.serial == second.view.serial;
    if !same_view {
        diagnosis = earlier.created(diagnosis);
    }
    let (base, frame) = match second.view.kind {
        ViewKind::Host => (second.view.span.offset, " from this call's pointer"),
        _ if !same_view => (0, " of the buffer that holds both"),
        ViewKind::Image => return diagnosis,
        _ => (second.view.span.offset, ""),
    };
    let has_kernel = earlier.argument().or(later.argument()).is_some();
    let (first, second) = (first.area, second.area);
    let shared = first.meets(&second).filter(|_| !(has_kernel && same_view));
    diagnosis.notes(shared.map(|start| {
        let (start, end) = (start - base, first.end.min(second.end) - base);
        match first.is_contiguous() && second.is_contiguous() {
            true => format!(
                "they overlap in {}: {start}..{end}{frame}",
                bytes(end - start)
            ),
            false => format!("they first overlap at byte {start}{frame}"),
        }
    }))
}

pub const UNSEEN_CALLS: &str =
    "the program has made calls that clwhy does not follow, which may order the two";
