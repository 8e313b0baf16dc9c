//! Finds the stretches of statements that can run twice, since they change only private variables.
//!
//! Under the checks of values such a stretch is first skimmed, with no test in it. Only if it leaves a NaN
//! or an infinity behind are its variables put back, and it runs again with the tests.

use super::arithmetic::demand;
use super::endless::may_be_endless;
use super::path::{Path, Root};
use super::program::{Callee, ParsedProgram};
use super::read::{Id, Kind, Node, Shape, Type};
use crate::syntax::builtins::BuiltIn;
use crate::syntax::lexer::{Lexer, words};
use clwhy_launch::instrumented::{Action, Space};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;

/// Of a variable that is saved or tested.
const MOST_NUMBERS: usize = 64;
/// What tests cost and what a skim does, in about as many instructions.
const FLOAT_TEST: u64 = 3;
const SKIM: u64 = 8;
/// What a loop is taken to make.
const ROUNDS: u64 = 16;

pub struct Stretch<'a> {
    /// Among the statements of its block.
    pub statements: Range<usize>,
    /// The earlier variables that it may change.
    pub changed: Vec<&'a Node>,
    /// Those of its own that later statements use.
    pub left: Vec<&'a Node>,
}

#[derive(Default)]
pub struct Stretches<'a> {
    /// By the id of their block.
    pub of_blocks: HashMap<Id, Vec<Stretch<'a>>>,
    /// Expressions without effects, whose value a statement outside any stretch assigns.
    pub values: HashSet<Id>,
}

/// Of code that changes nothing but private memory, with all that it calls.
#[derive(Clone, Copy, Default)]
struct Traits {
    /// The cost of its tests.
    weight: u64,
    writes_through_pointers: bool,
    /// Whether a skim may leave one of its loops early, and so with wrong results.
    may_be_cut: bool,
}

impl Traits {
    fn join(self, other: Self) -> Self {
        Self {
            weight: self.weight.saturating_add(other.weight),
            writes_through_pointers: self.writes_through_pointers | other.writes_through_pointers,
            may_be_cut: self.may_be_cut | other.may_be_cut,
        }
    }
}

/// A stretch as it grows.
#[derive(Default)]
struct Candidate<'a> {
    traits: Traits,
    declared: Vec<&'a Node>,
    /// The earlier private variables that it names, and those that it assigns.
    named: BTreeSet<Id>,
    assigned: BTreeSet<Id>,
    /// In the second run, a variable of its own would hide what an earlier statement means by its name.
    words: HashSet<&'a str>,
}

struct Search<'a> {
    program: &'a ParsedProgram<'a>,
    traits_of_functions: HashMap<usize, Option<Traits>>,
    /// The functions that are called outside any stretch. Only they get stretches, so that code is not
    /// doubled again at each depth of calls.
    wanted: BTreeSet<usize>,
    found: Stretches<'a>,
}

pub fn find<'a>(program: &'a ParsedProgram<'a>) -> Stretches<'a> {
    let kernels = (0..program.functions.len()).filter(|&it| program.functions[it].is_kernel);
    let mut search = Search {
        program,
        traits_of_functions: HashMap::new(),
        wanted: kernels.collect(),
        found: Stretches::default(),
    };
    let mut done = HashSet::new();
    while let Some(index) = search.wanted.pop_first() {
        if done.insert(index) {
            let function = &program.functions[index];
            search.within(function.body, function.unit);
        }
    }
    search.found
}

/// Whether control can leave the statement, or enter it, other than at its ends.
fn is_open(node: &Node, [in_loop, in_switch]: [bool; 2]) -> bool {
    let around = [
        in_loop | node.is_loop(),
        in_switch | (node.kind == Kind::Switch),
    ];
    match node.kind {
        Kind::Return | Kind::Goto | Kind::Label => true,
        Kind::Break if !in_loop && !in_switch => true,
        Kind::Continue if !in_loop => true,
        Kind::Case if !in_switch => true,
        _ => node.children.iter().any(|it| is_open(it, around)),
    }
}

fn numbers(variable: &Node) -> usize {
    variable.ty.numbers().take(MOST_NUMBERS + 1).count()
}

impl<'a> Search<'a> {
    /// For a statement that is in no stretch.
    fn within(&mut self, node: &'a Node, unit: usize) {
        match node.kind {
            Kind::Block => self.divide(node, unit),
            Kind::Statement
                if let [assignment] = &node.children[..]
                    && let ("=", [lvalue, value]) =
                        (&assignment.name[..], &assignment.children[..])
                    && self.is_worth_skimming(value) =>
            {
                self.found.values.insert(value.id);
                self.want_callees(lvalue);
            }
            Kind::If
            | Kind::For
            | Kind::While
            | Kind::Do
            | Kind::Switch
            | Kind::Case
            | Kind::Label
            | Kind::Attributed => node.children.iter().for_each(|it| self.within(it, unit)),
            _ => self.want_callees(node),
        }
    }

    fn is_worth_skimming(&mut self, value: &'a Node) -> bool {
        let has_effect = |it: &Node| it.modified().is_some() || it.kind == Kind::Block;
        value.as_written().ty.number().is_some()
            && !value.descendants().any(has_effect)
            && (self.traits(value))
                .is_some_and(|it| !it.writes_through_pointers && it.weight > FLOAT_TEST)
    }

    fn want_callees(&mut self, node: &'a Node) {
        for call in node.rewritable().filter(|it| it.kind == Kind::Call) {
            if let Callee::Own(index) = self.program.callee(call) {
                self.wanted.insert(index);
            }
        }
    }

    fn divide(&mut self, block: &'a Node, unit: usize) {
        let statements = &block.children;
        let uses = block
            .descendants()
            .filter_map(|it| Some((it.referent()?, it.range.start)));
        let last_uses: HashMap<_, _> = uses.collect();
        let mut start = 0;
        while let Some(first) = statements.get(start) {
            let mut candidate = Candidate::default();
            let fits = |it: &&'a Node| {
                self.extend(&mut candidate, it, first.range.start, unit)
                    .is_some()
            };
            let end = start + statements[start..].iter().take_while(fits).count();
            let later = statements.get(end).map_or(usize::MAX, |it| it.range.start);
            let is_left = |it: &&Node| last_uses.get(&it.id).is_some_and(|at| *at >= later);
            let stretch = Stretch {
                statements: start..end,
                changed: self.changed(&candidate).collect(),
                left: candidate.declared.iter().copied().filter(is_left).collect(),
            };
            let cost: usize = (stretch.changed.iter().chain(&stretch.left))
                .map(|it| numbers(it))
                .sum();
            let end = end.max(start + 1);
            if candidate.traits.weight > SKIM + cost as u64 {
                self.found
                    .of_blocks
                    .entry(block.id)
                    .or_default()
                    .push(stretch);
            } else {
                statements[start..end]
                    .iter()
                    .for_each(|it| self.within(it, unit));
            }
            start = end;
        }
    }

    fn changed(&self, candidate: &Candidate) -> impl Iterator<Item = &'a Node> {
        let program = self.program;
        let may_change = move |it: &&Node| {
            let is_reached =
                candidate.traits.writes_through_pointers && program.exposed.contains_key(&it.id);
            candidate.assigned.contains(&it.id) || is_reached && !it.ty.innermost().is_const
        };
        candidate
            .named
            .iter()
            .filter_map(|it| program.variable(*it))
            .filter(may_change)
    }

    /// Adds the statement if it fits a stretch that begins at `start` in the source.
    fn extend(
        &mut self,
        candidate: &mut Candidate<'a>,
        statement: &'a Node,
        start: usize,
        unit: usize,
    ) -> Option<()> {
        let program = self.program;
        let traits = candidate.traits.join(self.traits(statement)?);
        let declared = match statement.kind {
            Kind::Declarations => &statement.children[..],
            _ => &[],
        };
        // The second run's own variables end with it, so those of the skim must be right and stay in use.
        let is_unfit = |it: &Node| {
            let is_hidden = |other: &Node| {
                other.name == it.name && other.referent().is_some_and(|id| id != it.id)
            };
            !it.is_variable()
                || numbers(it) > MOST_NUMBERS
                    && it
                        .ty
                        .innermost()
                        .number()
                        .is_none_or(|it| it.scalar.is_float())
                || self.may_point_to_private(&it.ty)
                || candidate.words.contains(&it.name[..])
                || words(&it.spelled).any(|word| word == it.name)
                || statement.descendants().any(is_hidden)
        };
        let declares = !(declared.is_empty() && candidate.declared.is_empty());
        if is_open(statement, [false; 2])
            || declares && traits.may_be_cut
            || declared.iter().any(is_unfit)
        {
            return None;
        }
        let is_earlier = |id: &Id| {
            (program.variable(*id))
                .is_some_and(|it| it.range.start < start && it.ty.space == Some(Space::Private))
        };
        let named = statement.descendants().filter_map(Node::referent);
        let assigned = statement
            .descendants()
            .filter_map(|it| Path::of(it.modified()?)?.variable()?.referent());
        let mut grown = Candidate {
            traits,
            named: named
                .filter(is_earlier)
                .chain(candidate.named.iter().copied())
                .collect(),
            assigned: assigned
                .filter(is_earlier)
                .chain(candidate.assigned.iter().copied())
                .collect(),
            ..Candidate::default()
        };
        let is_unsaved = |it: &Node| {
            let is_numbers = it.ty.innermost().number().is_some();
            numbers(it) > MOST_NUMBERS
                || it.ty.is_array() && !is_numbers
                // Its class may forbid copies, or count them.
                || program.is_cpp() && it.ty.shape == Shape::Data
                || self.may_point_to_private(&it.ty)
        };
        let may_lead_elsewhere = |it: &Node| {
            let is_fixed = |to: &Type| {
                to.is_const && !program.casts_const_away && !self.may_point_to_private(to)
            };
            self.may_point_to_private(&it.ty) && !it.ty.pointee().is_some_and(is_fixed)
        };
        let mut named = grown.named.iter().filter_map(|it| program.variable(*it));
        if self.changed(&grown).any(is_unsaved)
            || traits.writes_through_pointers
                && (program.has_foreign_pointers || named.any(may_lead_elsewhere))
        {
            return None;
        }
        (grown.declared, grown.words) = (
            std::mem::take(&mut candidate.declared),
            std::mem::take(&mut candidate.words),
        );
        grown.declared.extend(declared);
        let mut before = "";
        for token in Lexer::new(program.units[unit].text.at(&statement.range)) {
            grown
                .words
                .extend((!matches!(before, "." | "->")).then_some(token.text));
            before = token.text;
        }
        *candidate = grown;
        Some(())
    }

    fn may_point_to_private(&self, ty: &Type) -> bool {
        match ty.innermost().pointee() {
            Some(to) => matches!(to.space, Some(Space::Private) | None),
            None => ty.may_hold_pointer(self.program.fields_point),
        }
    }

    /// None if it has other effects, or may give something else the second time.
    fn traits(&mut self, node: &'a Node) -> Option<Traits> {
        let own = match node.kind {
            Kind::Sealed | Kind::Assembly | Kind::Unseen(_) | Kind::Lambda(_) => return None,
            Kind::Variable { is_static } if is_static || node.ty.space != Some(Space::Private) => {
                return None;
            }
            Kind::Call => self.traits_of_call(node)?,
            _ if node
                .loaded()
                .is_some_and(|it| it.spelled.contains("volatile")) =>
            {
                return None;
            }
            _ if let Some(lvalue) = node.modified() => {
                let path = Path::of(lvalue).filter(|it| it.space() == Some(Space::Private))?;
                Traits {
                    writes_through_pointers: matches!(path.root, Root::Pointer { .. }),
                    ..Traits::default()
                }
            }
            _ => Traits::default(),
        };
        let is_tested = (node.kind == Kind::Assignment || node.is_variable())
            && node.ty.float().is_some()
            && node.children.iter().any(|it| !self.program.is_constant(it));
        let weight =
            u64::from(is_tested) * FLOAT_TEST + u64::from(demand(self.program, node).is_some());
        let mut all = own.join(Traits {
            weight,
            ..Traits::default()
        });
        for child in &node.children {
            all = all.join(self.traits(child)?);
        }
        if node.is_loop() {
            all.weight = all.weight.saturating_mul(ROUNDS);
            all.may_be_cut |= may_be_endless(node);
        }
        Some(all)
    }

    fn traits_of_call(&mut self, call: &'a Node) -> Option<Traits> {
        let (name, built_in) = match self.program.callee(call) {
            Callee::BuiltIn(name, built_in) => (name, built_in),
            // What it captures is not its own.
            Callee::Own(index) if self.program.functions[index].is_lambda => return None,
            Callee::Own(index) => {
                if !self.traits_of_functions.contains_key(&index) {
                    // It stays None for a function that calls itself.
                    self.traits_of_functions.insert(index, None);
                    let traits = self.traits(self.program.functions[index].body);
                    self.traits_of_functions.insert(index, traits);
                }
                let weight = FLOAT_TEST
                    * call
                        .children
                        .iter()
                        .chain([call])
                        .filter(|it| it.ty.float().is_some())
                        .count() as u64;
                return Some(self.traits_of_functions[&index]?.join(Traits {
                    weight,
                    ..Traits::default()
                }));
            }
        };
        let mut pointers = call
            .arguments()
            .iter()
            .map(Node::as_written)
            .filter(|it| it.ty.is_pointer() || it.ty.is_array());
        let writes_through_pointers = match built_in {
            BuiltIn::Image(Action::Read) | BuiltIn::ImageQuery | BuiltIn::Inert => false,
            BuiltIn::Vector(access) if access.action == Action::Read => false,
            BuiltIn::Vector(_) | BuiltIn::SecondResult
                if pointers
                    .clone()
                    .all(|it| it.ty.pointee_space() == Some(Space::Private)) =>
            {
                true
            }
            // A vendor's own may need all work-items of a sub-group, or read a clock.
            BuiltIn::Other if name.contains("sub_group") || name.contains("clock") => return None,
            BuiltIn::Other
                if name.starts_with("__")
                    && call.ty.float().is_some()
                    && self.program.is_constant(call) =>
            {
                false
            }
            BuiltIn::Other if !name.starts_with("__") && pointers.next().is_none() => false,
            _ => return None,
        };
        Some(Traits {
            writes_through_pointers,
            ..Traits::default()
        })
    }
}
