//! Writes the instrumented program: each function's text, with checks spliced in.
//!
//! Every pointer has a span, the memory that it was derived from. A pointer variable has a second
//! variable for it, and a helper takes the spans of its arguments as further parameters. A helper
//! gets a new name, and its old declaration stays, so that any expression as it was written is
//! still good for `__typeof__`: the instrumented program never spells a type of the program's.

mod access;
mod calls;
mod endless;
mod images;
mod kernel;
mod keys;
mod lambdas;
mod lockstep;
mod operands;
mod origins;
mod places;
mod retrace;
mod skim;
mod spans;
pub mod splice;
mod statements;
mod trail;
mod unit;
mod unset;

use super::divergence::Divergence;
use super::intervals::quiet_accesses;
use super::program::{Function, ParsedProgram};
use super::read::{Id, Kind, Node, Text};
use super::stretches::{self, Stretches};
use clwhy_launch::instrumented::{
    Action, CheckSite, CheckedVariable, Checks, InstrumentedProgram, SourceLine, Space, Step,
    WhyUnchecked,
};
use clwhy_launch::number::NumberType;
use kernel::Closure;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::Range;

/// The most variables of one address space among which a pointer is looked up.
const MOST_SLOTS: usize = 64;
const LONGEST_QUOTE: usize = 80;
/// Each pass carries an unknown span through at least one more call.
const MOST_PASSES: usize = 6;

/// What one pass learns that an earlier part of it should have known.
#[derive(Clone, Default, PartialEq)]
struct Lessons {
    /// The address spaces in which a pointer is looked up.
    searched: HashSet<Space>,
    /// The variables and the functions whose span may be unknown.
    unsure: HashSet<Id>,
    /// Whether assembly or an unknown function may write a private variable.
    has_unseen_writes: bool,
}

/// One pass over the program.
struct Pass<'a> {
    program: &'a ParsedProgram<'a>,
    divergence: &'a Divergence<'a>,
    checks: Checks,
    /// The accesses that a deep instrumented kernel need not watch for races.
    quiet: &'a HashSet<Id>,
    stretches: &'a Stretches<'a>,
    lessons: Lessons,
    /// Where in the table of known spans each variable goes. A kernel's arguments come first.
    slots: HashMap<Id, usize>,
    slot_count: usize,
    /// False if unknown spans were still spreading when the passes ran out.
    is_settled: bool,
    sites: Vec<CheckSite>,
    steps: Vec<Step>,
    /// From a node to its site, where the check is left out if a launch proves it.
    provable: HashMap<Id, u32>,
    variables: Vec<CheckedVariable>,
    variable_numbers: HashMap<Id, u32>,
    /// The body of each lambda so far, by the index of its function.
    lambdas: HashMap<usize, String>,
}

/// A function's body, rewritten.
#[derive(Default)]
struct Body {
    /// From its brace to its first statement, where a pragma may stand.
    opening: String,
    /// The variables that the checks need throughout.
    declarations: String,
    /// Up to its closing brace and with it.
    statements: String,
    checked: u32,
    /// Those of its accesses that may be to memory which others share.
    watches: u32,
    gaps: BTreeMap<WhyUnchecked, u32>,
    callees: BTreeSet<usize>,
    /// The numbers of the sites that it made.
    sites: Range<u32>,
    votes: bool,
    prints: bool,
    /// Whether it uses a pipe or enqueues work.
    reaches_out: bool,
    signals: calls::Signals,
}

/// Rewrites one function.
struct Writer<'a, 'p> {
    pass: &'p mut Pass<'a>,
    program: &'a ParsedProgram<'a>,
    index: usize,
    function: &'a Function<'a>,
    source: &'a Text,
    body: Body,
    /// What goes before and after a node's text, innermost first.
    wraps: HashMap<Id, Vec<(String, String)>>,
    /// The private variables that have marks for their written bytes.
    marked: HashSet<Id>,
    /// The labels that some returns go to.
    exits: HashMap<Id, String>,
    /// The variables that may lack a value.
    unset: BTreeSet<Id>,
    /// The reads whose value matters, of structs and of variables whose address is taken. Each
    /// lvalue has its variable.
    decisive: HashMap<Id, Id>,
    /// The expression of the latest statement, whose value nothing uses.
    discarded: Option<Id>,
    /// The lvalues and calls whose place is wanted.
    located: HashSet<Id>,
    /// The tests that can end a loop, and count the NaNs that they meet.
    watched_exits: HashSet<Id>,
    jumps: lockstep::Jumps<'a>,
}

pub fn instrument(program: &ParsedProgram, checks: Checks) -> InstrumentedProgram {
    let divergence = Divergence::find(program, false);
    let quiet = match checks.deep {
        true => quiet_accesses(program),
        false => HashSet::new(),
    };
    // The other checks have effects of their own in a stretch.
    let stretches = match checks.values && !checks.deep && !checks.trail {
        true => stretches::find(program),
        false => Stretches::default(),
    };
    let mut lessons = Lessons::default();
    let mut passes = 1;
    let (pass, bodies) = loop {
        let mut pass = Pass::new(
            program,
            &divergence,
            checks,
            &quiet,
            &stretches,
            lessons.clone(),
        );
        let indices = 0..program.functions.len();
        let bodies: Vec<_> = indices.map(|index| pass.rewrite(index)).collect();
        pass.is_settled = pass.lessons == lessons;
        if pass.is_settled || passes == MOST_PASSES {
            break (pass, bodies);
        }
        (lessons, passes) = (pass.lessons, passes + 1);
    };
    let kernels = (0..program.functions.len()).filter(|&it| program.functions[it].is_kernel);
    let reaches: Vec<_> = kernels.map(|kernel| Closure::of(kernel, &bodies)).collect();
    let units = (0..program.units.len()).map(|unit| pass.unit(unit, &bodies, &reaches));
    InstrumentedProgram {
        units: units.collect(),
        kernels: reaches.iter().map(|it| pass.describe(it)).collect(),
        sites: pass.sites,
        variables: pass.variables,
        steps: pass.steps,
        checks,
    }
}

impl<'a> Pass<'a> {
    fn new(
        program: &'a ParsedProgram<'a>,
        divergence: &'a Divergence<'a>,
        checks: Checks,
        quiet: &'a HashSet<Id>,
        stretches: &'a Stretches<'a>,
        lessons: Lessons,
    ) -> Self {
        let is_searched =
            |space: Option<Space>| space.is_some_and(|it| lessons.searched.contains(&it));
        let kernels = program.functions.iter().filter(|it| it.is_kernel);
        let arguments = kernels.map(|kernel| {
            let pointees = kernel.node.parameters().filter_map(|it| it.ty.pointee());
            pointees.filter(|it| is_searched(it.space)).count()
        });
        let first = arguments.max().unwrap_or(0);
        let variables = program.exposed.iter().filter(|it| is_searched(*it.1));
        let slots: HashMap<_, _> = variables.map(|(&id, _)| id).zip(first..).collect();
        let least = usize::from(!lessons.searched.is_empty());
        Self {
            program,
            divergence,
            checks,
            quiet,
            stretches,
            slot_count: least.max(first + slots.len()),
            slots,
            lessons,
            is_settled: false,
            sites: Vec::new(),
            steps: Vec::new(),
            provable: HashMap::new(),
            variables: Vec::new(),
            variable_numbers: HashMap::new(),
            lambdas: HashMap::new(),
        }
    }

    fn rewrite(&mut self, index: usize) -> Body {
        let (program, function) = (self.program, &self.program.functions[index]);
        let first_site = self.sites.len() as u32;
        let writer = Writer {
            pass: self,
            program,
            index,
            function,
            source: &program.units[function.unit].text,
            body: Body::default(),
            wraps: HashMap::new(),
            marked: HashSet::new(),
            exits: HashMap::new(),
            unset: BTreeSet::new(),
            decisive: HashMap::new(),
            discarded: None,
            located: HashSet::new(),
            watched_exits: HashSet::new(),
            jumps: lockstep::Jumps::default(),
        };
        let mut body = writer.finish();
        body.sites = first_site..self.sites.len() as u32;
        if function.is_lambda {
            let text = format!("{}\n{}", body.declarations, body.statements);
            self.lambdas.insert(index, text);
        }
        body
    }

    /// Whether pointers into this space can be looked up, as from now on they are.
    fn search(&mut self, space: Space) -> bool {
        let variables = self.program.exposed.values();
        let is_small = variables.filter(|it| **it == Some(space)).count() <= MOST_SLOTS;
        self.lessons.searched.extend(is_small.then_some(space));
        is_small
    }

    fn place(&self, unit: usize, node: &Node) -> SourceLine {
        let (file, line) = self.program.units[unit].text.place(node.range.start);
        let unit = unit as u32;
        SourceLine { unit, file, line }
    }

    /// `function` is the index of what holds the node.
    fn quote(&self, function: usize, node: &Node) -> String {
        let unit = &self.program.units[self.program.functions[function].unit];
        let mut text = unit.text.quote(&node.range);
        if text.len() > LONGEST_QUOTE {
            text.replace_range(text.floor_char_boundary(LONGEST_QUOTE - 3).., "...");
        }
        text
    }

    /// `named` is the pointer, array or image.
    fn site(
        &self,
        function: usize,
        node: &Node,
        action: Action,
        named: Option<&Node>,
    ) -> CheckSite {
        let (text, function) = (
            self.quote(function, node),
            &self.program.functions[function],
        );
        let is_call = node.kind == Kind::Call;
        CheckSite {
            place: self.place(function.unit, node),
            function: self.program.name_of(function),
            action,
            text,
            name: named
                .map(spans::name_of)
                .unwrap_or_default()
                .replace("clwhy_", ""),
            element: named.map_or(String::new(), |it| it.as_written().type_name()),
            built_in: is_call.then(|| node.children[0].core().name.clone()),
            operands: Vec::new(),
        }
    }

    fn add_site(
        &mut self,
        function: usize,
        node: &Node,
        action: Action,
        named: Option<&Node>,
    ) -> usize {
        self.sites.push(self.site(function, node, action, named));
        self.sites.len() - 1
    }
}

impl Writer<'_, '_> {
    fn unless_proved(&mut self, node: &Node, site: usize, check: &str) -> String {
        self.pass.provable.insert(node.id, site as u32);
        format!("(CLWHY_PROVED({site}) || {check})")
    }

    fn add_operation(
        &mut self,
        node: &Node,
        action: Action,
        operands: &[&Node],
        result: NumberType,
    ) -> usize {
        let operands = operands
            .iter()
            .map(|it| self.pass.quote(self.index, it.as_written().bare()));
        self.pass.sites.push(CheckSite {
            operands: operands.collect(),
            name: node.name.clone(),
            element: result.to_string(),
            ..self.pass.site(self.index, node, action, None)
        });
        self.pass.sites.len() - 1
    }

    /// A condition. In lockstep, an idle work-item evaluates some expressions too.
    fn is_busy(&self) -> &'static str {
        if self.body.votes {
            "!clwhy_idle"
        } else {
            "true"
        }
    }

    fn add_gap(&mut self, gap: WhyUnchecked) {
        self.pass.lessons.has_unseen_writes |= self.pass.checks.deep
            && matches!(
                gap,
                WhyUnchecked::UnknownFunction | WhyUnchecked::UnrewrittenCpp
            );
        *self.body.gaps.entry(gap).or_default() += 1;
    }
}
