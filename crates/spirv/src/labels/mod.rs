//! Leads from the lifted source back to the user's, so that no finding shows what clwhy has written.

mod quote;

use crate::ir::{Declaration, Place};
use clwhy_launch::instrumented::{
    Action, ArgumentPart, CheckSite, InstrumentedProgram, Role, SourceLine,
};
use quote::Quote;
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// Its names are those of the lifted source.
pub struct Labels {
    /// By line, from the first.
    pub(crate) lines: Vec<Option<Arc<Place>>>,
    pub(crate) parameters: Vec<String>,
    /// The scalars in the launch's arguments that the kernel takes as further parameters.
    pub parts: Vec<ArgumentPart>,
    pub(crate) named: FxHashMap<String, Named>,
    /// From a pointer to the parameter or the variable that it is derived from.
    pub(crate) roots: FxHashMap<String, String>,
    /// What the user would call each.
    pub(crate) types: FxHashMap<String, String>,
}

pub(crate) struct Named {
    pub declaration: Declaration,
    /// Of a variable: its type.
    pub declared: String,
}

/// The user's files, each read once.
struct Files<'a> {
    read: &'a dyn Fn(&str) -> Option<String>,
    lines: FxHashMap<String, Vec<String>>,
}

impl Files<'_> {
    fn line(&mut self, place: &Place) -> Option<&str> {
        let read = || {
            (self.read)(&place.file)
                .unwrap_or_default()
                .lines()
                .map(Into::into)
                .collect()
        };
        let lines = self.lines.entry(place.file.clone()).or_insert_with(read);
        Some(lines.get((place.line as usize).checked_sub(1)?)?)
    }
}

fn source_line(place: Option<&Place>) -> SourceLine {
    SourceLine {
        unit: 0,
        file: place.map(|it| it.file.clone()),
        line: place.map_or(0, |it| it.line),
    }
}

fn is_access(action: Action) -> bool {
    matches!(action, Action::Read | Action::Write | Action::Update)
}

impl Labels {
    /// For the instrumented form of the lifted source. `read` gives the text of a file of the user's.
    pub fn apply(
        mut self,
        program: &mut InstrumentedProgram,
        read: &dyn Fn(&str) -> Option<String>,
    ) {
        let files = &mut Files {
            read,
            lines: FxHashMap::default(),
        };
        self.name_by_use(&program.sites, files);
        let steps = program.steps.iter_mut().map(|it| &mut it.site);
        for site in program.sites.iter_mut().chain(steps) {
            self.relabel(site, files);
        }
        for variable in &mut program.variables {
            let named = self.named.get(&variable.name);
            variable.place = source_line(named.and_then(|it| it.declaration.place.as_deref()));
            variable.declared = named.map(|it| it.declared.clone()).unwrap_or_default();
            variable.is_array = variable.declared.contains('[');
            variable.name = self
                .name(&variable.name)
                .unwrap_or_else(|| "a variable".into());
        }
        for kernel in &mut program.kernels {
            for parameter in &mut kernel.parameters {
                let own = match parameter.role {
                    Role::Value => self.name_of_number(&parameter.name),
                    _ => self.name(&parameter.name),
                };
                parameter.name = own.unwrap_or_default();
            }
            kernel.parts = self.parts.clone();
        }
    }

    /// SYCL gives all the numbers of an accessor its name, which is then the memory's.
    fn name_of_number(&self, parameter: &str) -> Option<String> {
        let own = self.own_name(parameter)?;
        let namesakes = self
            .parameters
            .iter()
            .filter(|it| self.own_name(it) == Some(own));
        (namesakes.count() == 1).then(|| own.into())
    }

    fn root<'a>(&'a self, name: &'a str) -> &'a str {
        self.roots.get(name).map_or(name, |it| it)
    }

    fn own_name(&self, name: &str) -> Option<&str> {
        let named = self.named.get(self.root(name))?;
        Some(&named.declaration.name[..]).filter(|it| !it.is_empty())
    }

    /// What findings call it.
    fn name(&self, name: &str) -> Option<String> {
        let by_position = || {
            let position = self
                .parameters
                .iter()
                .position(|it| it == self.root(name))?;
            let part = (position + self.parts.len()).checked_sub(self.parameters.len());
            Some(match part.map(|it| self.parts[it]) {
                Some(part) => format!("argument {} at byte {}", part.index, part.offset),
                None => format!("argument {position}"),
            })
        };
        self.own_name(name).map(Into::into).or_else(by_position)
    }

    fn place(&self, site: &CheckSite) -> Option<Arc<Place>> {
        self.lines
            .get((site.place.line as usize).checked_sub(1)?)?
            .clone()
    }

    fn quote(&self, site: &CheckSite, files: &mut Files) -> Option<Quote> {
        let place = self.place(site)?;
        let name = self.own_name(&site.name).filter(|_| is_access(site.action));
        Quote::of(files.line(&place)?, place.column, site, name)
    }

    /// What the module has no name for, such as a lambda's capture, is called as in its first access.
    fn name_by_use(&mut self, sites: &[CheckSite], files: &mut Files) {
        for site in sites.iter().filter(|it| is_access(it.action)) {
            let is_own = self.place(site).is_some_and(|it| !it.is_library);
            if is_own
                && self.own_name(&site.name).is_none()
                && let Some(name) = self.quote(site, files).and_then(|it| it.name)
            {
                let unnamed = || Named {
                    declaration: Declaration::default(),
                    declared: String::new(),
                };
                let root = self.root(&site.name).to_owned();
                self.named
                    .entry(root)
                    .or_insert_with(unnamed)
                    .declaration
                    .name = name;
            }
        }
    }

    fn relabel(&self, site: &mut CheckSite, files: &mut Files) {
        let (place, mut quote) = (self.place(site), self.quote(site, files));
        if is_access(site.action) {
            let quoted = quote.as_mut().and_then(|it| it.name.take());
            site.name = quoted.or_else(|| self.name(&site.name)).unwrap_or_default();
        } else if site.name.starts_with("sv") {
            site.name.clear();
        }
        if site.element.contains("sv_") {
            site.element = self.types.get(&site.element).cloned().unwrap_or_default();
        }
        let count = site.operands.len();
        let quoted = quote.as_mut().map(|it| std::mem::take(&mut it.operands));
        site.operands = quoted
            .filter(|it| it.len() == count)
            .unwrap_or_else(|| unquoted_operands(count));
        site.text = quote.map_or_else(|| unquoted(site), |it| it.text);
        site.function = place
            .as_ref()
            .map(|it| it.function.clone())
            .unwrap_or_default();
        site.place = source_line(place.as_deref());
    }
}

fn unquoted_operands(count: usize) -> Vec<String> {
    match count {
        1 => vec!["its operand".into()],
        _ => (1..=count).map(|it| format!("operand {it}")).collect(),
    }
}

/// The shape of an expression whose text is not known.
fn unquoted(site: &CheckSite) -> String {
    match (&site.built_in, site.action) {
        (Some(function), _) => format!("{function}(…)"),
        (_, Action::Conversion) => format!("({})…", site.element),
        (_, action) if is_access(action) => format!("{}[…]", site.name),
        _ => format!("… {} …", site.name),
    }
}
