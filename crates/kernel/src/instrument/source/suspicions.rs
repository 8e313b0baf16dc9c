//! The faults that the syntax tree shows, and that clang does not warn of.

use super::divergence::{Divergence, is_jump};
use super::path::{Path, Step};
use super::program::ParsedProgram;
use super::read::{self, Id, Kind, Node, Progress, Shape};
use crate::{Error, FrontEnd};
use clwhy_launch::instrumented::{RewriteRequest, Space};
use clwhy_launch::lint::LintKind;
use clwhy_launch::program::StandaloneSource;

/// A node's file, its line and its text.
pub type Quote = (Option<String>, u32, String);

pub struct Suspicion {
    pub kind: LintKind,
    pub message: String,
    pub at: Quote,
    pub related: Option<(Quote, &'static str)>,
}

pub struct Suspicions {
    pub found: Vec<Suspicion>,
    /// The names of the variables in local memory.
    pub shared: Vec<String>,
}

struct Search<'a> {
    program: &'a ParsedProgram<'a>,
    found: Vec<Suspicion>,
}

/// For a program of one unit. The inner error has the questions about macros that come first.
pub fn suspicions(
    front_end: &FrontEnd,
    request: &RewriteRequest,
) -> Result<Result<Suspicions, Vec<StandaloneSource>>, Error> {
    let units = match read::units(front_end, request)? {
        Progress::Done(units) => units,
        Progress::Questions(questions) => return Ok(Err(questions)),
    };
    let program = &ParsedProgram::survey(&units)?;
    let (divergence, mut search) = (
        Divergence::find(program, true),
        Search {
            program,
            found: Vec::new(),
        },
    );
    let mut shared = Vec::new();
    for body in program.functions.iter().map(|it| it.body) {
        let mut told = Vec::new();
        for node in body.rewritable() {
            if let Some(&Some(condition)) = divergence
                .divergent_calls
                .get(&node.id)
                .filter(|it| it.is_some_and(|it| !told.contains(&it.id)))
            {
                told.push(condition.id);
                let message = format!(
                    "whether `{}` is reached depends on the work-item's id, through `{}`",
                    search.text(node),
                    search.text(condition)
                );
                search.add(
                    LintKind::Barrier,
                    message,
                    node,
                    Some((condition, "this differs between work-items")),
                );
            }
            search.counted_index(node);
        }
        let variables = body
            .descendants()
            .filter(|it| it.is_variable() && it.children.is_empty());
        for variable in variables {
            search.never_assigned(variable, body);
            if variable.ty.space == Some(Space::Local) {
                shared.push(variable.name.to_string());
            }
        }
    }
    let found = search.found;
    Ok(Ok(Suspicions { found, shared }))
}

impl<'a> Search<'a> {
    fn text(&self, node: &Node) -> String {
        self.program.units[0].text.quote(&node.range)
    }

    fn add(
        &mut self,
        kind: LintKind,
        message: String,
        node: &Node,
        related: Option<(&Node, &'static str)>,
    ) {
        let quote = |node: &Node| {
            let (file, line) = self.program.units[0].text.place(node.range.start);
            (file, line, self.text(node))
        };
        self.found.push(Suspicion {
            kind,
            message,
            at: quote(node),
            related: related.map(|(node, what)| (quote(node), what)),
        });
    }

    /// With the `counter` at this value.
    fn value(&self, node: &Node, counter: Option<(Id, i64)>) -> Option<i64> {
        let node = node.core();
        let operand = |index: usize| self.value(node.children.get(index)?, counter);
        match (&node.kind, &node.name[..]) {
            (Kind::Integer, digits) => digits.parse().ok(),
            (Kind::Reference(id), _) if let Some((_, value)) = counter.filter(|it| it.0 == *id) => {
                Some(value)
            }
            (Kind::Reference(id), _) if self.program.is_constant(node) => {
                self.value(self.program.variable(*id)?.children.first()?, None)
            }
            (Kind::Binary, "+") => operand(0)?.checked_add(operand(1)?),
            (Kind::Binary, "-") => operand(0)?.checked_sub(operand(1)?),
            (Kind::Binary, "*") => operand(0)?.checked_mul(operand(1)?),
            (Kind::Unary { .. }, "-") => operand(0)?.checked_neg(),
            _ => None,
        }
    }

    /// For a loop that counts by 1 between constants: a subscript that its first or last round takes out of range.
    fn counted_index(&mut self, repeated: &'a Node) -> Option<()> {
        let (Kind::For, [start, condition, step, body]) = (&repeated.kind, &repeated.children[..])
        else {
            return None;
        };
        let (id, condition) = (step.modified()?.referent()?, condition.bare());
        let first = match start.descendants().find(|it| {
            it.id == id || it.name == "=" && it.modified().and_then(Node::referent) == Some(id)
        })? {
            declared if declared.is_variable() => declared.children.first()?,
            assigned => &assigned.children[1],
        };
        let [tested, limit] = &condition.children[..] else {
            return None;
        };
        let (first, limit) = (self.value(first, None)?, self.value(limit, None)?);
        let last = match (&step.name[..], &condition.name[..]) {
            ("++", "<") => Some(limit - 1).filter(|it| first <= *it),
            ("++", "<=") => Some(limit).filter(|it| first <= *it),
            ("--", ">") => Some(limit.saturating_add(1)).filter(|it| first >= *it),
            ("--", ">=") => Some(limit).filter(|it| first >= *it),
            _ => None,
        }?;
        let disturbs =
            |it: &Node| is_jump(it) || it.modified().and_then(Node::referent) == Some(id);
        if tested.core().referent() != Some(id)
            || body.descendants().any(disturbs)
            || self.program.exposed.contains_key(&id)
        {
            return None;
        }
        for lvalue in body
            .certain_parts()
            .filter_map(|it| it.loaded().or(it.modified()))
        {
            for step in Path::of(lvalue).iter().flat_map(|it| &it.steps) {
                let Step::Index(array, index) = *step else {
                    continue;
                };
                let Some(length) = array
                    .ty
                    .length()
                    .filter(|it| *it > 1 && self.value(index, None).is_none())
                else {
                    continue;
                };
                let mut ends = [first, last]
                    .into_iter()
                    .filter_map(|it| Some((it, self.value(index, Some((id, it)))?)));
                if let Some((round, at)) =
                    ends.find(|it| u64::try_from(it.1).ok().is_none_or(|it| it >= length))
                {
                    let (counter, array) = (&tested.core().name, self.text(array));
                    let message = format!(
                        "`{}` has index {at} when {counter} is {round}, and `{array}` has {length} elements",
                        self.text(lvalue)
                    );
                    self.add(
                        LintKind::Index,
                        message,
                        lvalue,
                        Some((condition, "the loop runs while this holds")),
                    );
                }
            }
        }
        Some(())
    }

    /// For an array or a struct that is read, though nothing gives any part of it a value.
    fn never_assigned(&mut self, variable: &'a Node, body: &'a Node) -> Option<()> {
        let is_whole = variable.ty.is_array()
            || variable.ty.shape == Shape::Data
            || variable.ty.space == Some(Space::Local);
        let is_in_it = |lvalue: &&Node| {
            Path::of(lvalue).and_then(|it| it.variable()?.referent()) == Some(variable.id)
        };
        let is_assigned = || {
            body.descendants()
                .any(|it| it.name == "=" && it.modified().is_some_and(|it| is_in_it(&it)))
        };
        if !is_whole || self.program.exposed.contains_key(&variable.id) || is_assigned() {
            return None;
        }
        let read = body
            .descendants()
            .filter_map(|it| it.loaded().or(it.modified()))
            .find(is_in_it)?;
        let message = format!(
            "`{}` is read, and nothing gives `{}` a value",
            self.text(read),
            variable.name
        );
        self.add(
            LintKind::Unset,
            message,
            read,
            Some((variable, "declared here, without a value")),
        );
        Some(())
    }
}
