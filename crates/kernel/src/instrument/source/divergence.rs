//! Finds the barriers that part of a work-group might miss.
//!
//! A value varies if it may differ within a group, and code is divergent if a varying value decides
//! whether it runs. What is read from shared memory at one address is taken to be the same for all:
//! it can differ only by a race.

use super::path::Path;
use super::program::{Callee, Function, ParsedProgram};
use super::read::{Cast, Id, Kind, Node};
use crate::syntax::builtins::{BuiltIn, varies};
use crate::syntax::lexer::Lexer;
use clwhy_launch::instrumented::Space;
use std::collections::{HashMap, HashSet};

/// Whether a call brings the group together.
#[derive(Clone, Copy)]
pub enum Gathering<'a> {
    Never,
    Maybe,
    /// At this call of a built-in function, in the function of this index.
    Always(usize, &'a Node),
}

pub struct Divergence<'a> {
    program: &'a ParsedProgram<'a>,
    /// By function.
    gatherings: Vec<Gathering<'a>>,
    /// Variables, functions with a varying result, and loops and switches with a divergent exit.
    varying: HashSet<Id>,
    /// The calls that gather the group in divergent code, each with the latest condition that varies.
    pub divergent_calls: HashMap<Id, Option<&'a Node>>,
    /// Whether a value varies only if it is seen to come from a work-item's id.
    is_by_ids: bool,
}

/// The way through one function.
struct Walk<'a> {
    function: usize,
    /// The loops and switches around.
    around: Vec<&'a Node>,
    /// Whether part of the group may have returned or jumped.
    thinned: bool,
    /// The varying conditions around, and those earlier ones that decide a jump.
    conditions: Vec<&'a Node>,
}

/// Whether the kernel requires groups of size 1 in the dimension that the call asks about.
fn is_flat(program: &ParsedProgram, function: &Function, call: &Node) -> bool {
    let head = function.node.range.start..function.body.range.start;
    let words = Lexer::new(program.units[function.unit].text.at(&head)).map(|it| it.text);
    let required: Vec<_> = words
        .skip_while(|it| *it != "reqd_work_group_size")
        .skip(2)
        .take_while(|it| *it != ")")
        .collect();
    let axis = call
        .arguments()
        .first()
        .and_then(|it| it.core().name.parse().ok());
    axis.is_some_and(|axis| required.split(|it| *it == ",").nth(axis) == Some(&["1"]))
}

impl<'a> Divergence<'a> {
    pub fn find(program: &'a ParsedProgram<'a>, is_by_ids: bool) -> Self {
        let mut found = Self {
            program,
            gatherings: vec![Gathering::Never; program.functions.len()],
            varying: HashSet::new(),
            divergent_calls: HashMap::new(),
            is_by_ids,
        };
        let mut visited = HashSet::new();
        (0..program.functions.len()).for_each(|index| found.summarize(index, &mut visited));
        if (found.gatherings.iter()).all(|it| matches!(it, Gathering::Never)) {
            return found;
        }
        loop {
            let before = found.varying.len();
            for (index, function) in program.functions.iter().enumerate() {
                let mut walk = Walk {
                    function: index,
                    around: Vec::new(),
                    conditions: Vec::new(),
                    thinned: found.varying.contains(&function.body.id),
                };
                found.visit(function.body, false, &mut walk);
            }
            if found.varying.len() == before {
                return found;
            }
        }
    }

    /// `function` holds the node.
    pub fn gathering(&self, function: usize, node: &'a Node) -> Gathering<'a> {
        match (node.kind == Kind::Call).then(|| self.program.callee(node)) {
            Some(Callee::Own(index)) => self.gatherings[index],
            Some(Callee::BuiltIn(_, it)) if it.gathers_group() => Gathering::Always(function, node),
            _ => Gathering::Never,
        }
    }

    pub fn gathers(&self, node: &'a Node) -> bool {
        !matches!(self.gathering(0, node), Gathering::Never)
    }

    /// Whether the function of this index may bring the group together.
    pub fn gathers_in(&self, function: usize) -> bool {
        !matches!(self.gatherings[function], Gathering::Never)
    }

    fn summarize(&mut self, index: usize, visited: &mut HashSet<usize>) {
        if !visited.insert(index) {
            return;
        }
        let body = self.program.functions[index].body;
        for call in body.descendants().filter(|it| it.kind == Kind::Call) {
            if let Callee::Own(callee) = self.program.callee(call) {
                self.summarize(callee, visited);
            }
        }
        self.gatherings[index] = match self.first_certain(index, body) {
            Ok(Some(gathering)) => gathering,
            _ if body.descendants().any(|it| self.gathers(it)) => Gathering::Maybe,
            _ => Gathering::Never,
        };
    }

    /// The first gathering that no `if` can avoid. An error if a jump comes before it.
    fn first_certain(&self, function: usize, node: &'a Node) -> Result<Option<Gathering<'a>>, ()> {
        let leaves = |it: &Node| matches!(it.kind, Kind::Return | Kind::Goto);
        if matches!(node.kind, Kind::If | Kind::Switch) || is_choice(node) {
            return match node.descendants().any(leaves) {
                true => Err(()),
                false => Ok(None),
            };
        }
        for child in &node.children {
            if let Some(found) = self.first_certain(function, child)? {
                return Ok(Some(found));
            }
        }
        match self.gathering(function, node) {
            certain @ Gathering::Always(..) => Ok(Some(certain)),
            _ => Ok(None),
        }
    }

    /// Gives whether the node's value varies.
    fn visit(&mut self, node: &'a Node, divergent: bool, walk: &mut Walk<'a>) -> bool {
        let divergent = divergent || walk.thinned;
        if node.is_loop() || node.kind == Kind::Switch {
            self.visit_loop(node, divergent, walk);
            return false;
        }
        let decides = node.kind == Kind::If || is_choice(node);
        let mut values = Vec::new();
        for child in &node.children {
            let inside = divergent || decides && values.first() == Some(&true);
            values.push(self.visit(child, inside, walk));
            walk.conditions
                .extend((decides && values == [true]).then_some(child));
        }
        // One that has sent no work-item away ends here.
        if decides && values[0] && !node.descendants().any(is_jump) {
            walk.conditions.retain(|it| it.id != node.children[0].id);
        }
        let mut value = values.contains(&true);
        let program = self.program;
        let function = &program.functions[walk.function];
        let mut now_varying = Vec::new();
        match node.kind {
            Kind::Reference(id) => {
                let is_exposed = program.exposed.get(&id) == Some(&Some(Space::Private));
                return is_exposed && !self.is_by_ids || self.varying.contains(&id);
            }
            Kind::Cast(Cast::Load) => {
                let lvalue = &node.children[0];
                let is_own = matches!(lvalue.ty.space, None | Some(Space::Private));
                value |= is_own
                    && !self.is_by_ids
                    && Path::of(lvalue).is_some_and(|it| it.variable().is_none());
            }
            Kind::Unseen(_) => value |= !self.is_by_ids,
            Kind::Variable { .. } if value => now_varying.push(node.id),
            Kind::Assembly => now_varying.extend(node.descendants().filter_map(Node::referent)),
            Kind::Return => {
                now_varying.extend((value || divergent).then_some(function.node.id));
                now_varying.extend(walk.around.iter().filter(|_| divergent).map(|it| it.id));
                walk.thinned |= divergent;
            }
            Kind::Goto if divergent => now_varying.push(function.body.id),
            Kind::Break | Kind::Continue if divergent => {
                let mut around = walk.around.iter().rev();
                let left = around.find(|it| node.kind == Kind::Break || it.is_loop());
                now_varying.extend(left.map(|it| it.id));
            }
            Kind::Call => {
                if divergent && self.gathers(node) {
                    self.divergent_calls
                        .insert(node.id, walk.conditions.last().copied());
                }
                value = match program.callee(node) {
                    Callee::Own(index) => {
                        let callee = program.functions[index].node;
                        let passed = callee.parameters().zip(&values[1..]);
                        now_varying.extend(passed.filter(|it| *it.1).map(|it| it.0.id));
                        self.varying.contains(&callee.id)
                    }
                    Callee::BuiltIn(name, BuiltIn::Collective) => varies(name),
                    Callee::BuiltIn(name, _) => {
                        value
                            || varies(name)
                                && (!self.is_by_ids
                                    || name.ends_with("_id") && !is_flat(program, function, node))
                    }
                };
            }
            _ if value || divergent => {
                let changed = node.modified().and_then(|it| Path::of(it)?.variable());
                let own = changed.filter(|it| it.ty.space == Some(Space::Private));
                now_varying.extend(own.and_then(Node::referent));
            }
            _ => {}
        }
        self.varying.extend(now_varying);
        value
    }

    fn visit_loop(&mut self, node: &'a Node, divergent: bool, walk: &mut Walk<'a>) {
        let condition = usize::from(matches!(node.kind, Kind::For | Kind::Do));
        let outer = walk.conditions.len();
        walk.around.push(node);
        for (index, child) in node.children.iter().enumerate() {
            let is_start = node.kind == Kind::For && index == 0;
            let inside = divergent || !is_start && self.varying.contains(&node.id);
            if self.visit(child, inside, walk) && index == condition {
                self.varying.insert(node.id);
                walk.conditions.push(child);
            }
        }
        if !walk.thinned {
            walk.conditions.truncate(outer);
        }
        walk.around.pop();
    }
}

/// Whether its first operand decides if the others are evaluated.
pub fn is_choice(node: &Node) -> bool {
    node.kind == Kind::Conditional
        || node.kind == Kind::Binary && matches!(&node.name[..], "&&" | "||")
}

pub fn is_jump(node: &Node) -> bool {
    matches!(
        node.kind,
        Kind::Return | Kind::Goto | Kind::Break | Kind::Continue
    )
}
