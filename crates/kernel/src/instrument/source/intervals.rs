//! Finds the accesses to local memory that nothing can race with.
//!
//! Two accesses can race only if a group makes both without a barrier between. So each access is put
//! down to the barriers that may be the latest before it. A read is quiet if those lead to no write,
//! and an atomic if they lead to no plain access.

use super::path::{Path, Root, addressed};
use super::program::{Callee, ParsedProgram};
use super::read::{Id, Kind, Node};
use crate::syntax::builtins::BuiltIn;
use clwhy_launch::instrumented::{Action, Space};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::mem::{replace, take};

/// A program that takes more has no quiet access.
const MOST_STEPS: usize = 2_000_000;
const DEEPEST_CALL: usize = 16;

/// Barriers by their ids, and the start of a kernel by its own.
type Barriers = BTreeSet<Id>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Manner {
    Reads,
    Atomic,
    Writes,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Access {
    node: Id,
    /// None if it may be any.
    array: Option<Id>,
    manner: Manner,
}

struct Walk<'a> {
    program: &'a ParsedProgram<'a>,
    /// The pointers that lead into an array of their own.
    arguments: HashSet<Id>,
    latest: Barriers,
    /// Those at the breaks and continues of the innermost loop, and at the returns of the function.
    at_jumps: Barriers,
    at_returns: Barriers,
    accesses: HashMap<Id, HashSet<Access>>,
    depth: usize,
    steps: usize,
}

struct GaveUp;

/// Their lvalues and calls.
pub fn quiet_accesses(program: &ParsedProgram) -> HashSet<Id> {
    let kernels = || {
        program
            .functions
            .iter()
            .enumerate()
            .filter(|it| it.1.is_kernel)
    };
    let launched = kernels().filter(|it| !program.called_kernels.contains(&it.0));
    let parameters = launched.flat_map(|it| it.1.node.parameters());
    let mut walk = Walk {
        program,
        arguments: parameters
            .map(|it| it.id)
            .filter(|it| program.is_fixed(*it))
            .collect(),
        latest: Barriers::new(),
        at_jumps: Barriers::new(),
        at_returns: Barriers::new(),
        accesses: HashMap::new(),
        depth: 0,
        steps: 0,
    };
    for (_, kernel) in kernels() {
        walk.latest = [kernel.node.id].into();
        if walk.visit(kernel.body).is_err() {
            return HashSet::new();
        }
    }
    let (mut quiet, mut exposed) = (HashSet::new(), HashSet::new());
    for accesses in walk.accesses.values() {
        let kinds: HashSet<_> = accesses.iter().map(|it| (it.array, it.manner)).collect();
        for it in accesses {
            let may_race = |&(array, manner): &(Option<Id>, Manner)| {
                array.zip(it.array).is_none_or(|(a, b)| a == b)
                    && (manner != it.manner || manner == Manner::Writes)
            };
            match kinds.iter().any(may_race) {
                true => exposed.insert(it.node),
                false => quiet.insert(it.node),
            };
        }
    }
    &quiet - &exposed
}

impl<'a> Walk<'a> {
    fn visit(&mut self, node: &'a Node) -> Result<(), GaveUp> {
        self.steps += 1;
        match &node.kind {
            _ if self.steps > MOST_STEPS => return Err(GaveUp),
            Kind::Goto | Kind::Assembly | Kind::Sealed => return Err(GaveUp),
            _ if node.hides_accesses() => return Err(GaveUp),
            Kind::Statement
                if node
                    .children
                    .first()
                    .is_some_and(|it| self.is_barrier(it.bare())) =>
            {
                self.latest = [node.id].into();
                return Ok(());
            }
            Kind::Break | Kind::Continue => self.at_jumps.extend(&self.latest),
            Kind::For | Kind::While | Kind::Do | Kind::Switch => return self.in_any_order(node),
            _ => {}
        }
        let is_sequence = matches!(
            node.kind,
            Kind::Block | Kind::Attributed | Kind::Statement | Kind::Declarations
        );
        match is_sequence || node.children.len() < 2 {
            true => node.children.iter().try_for_each(|it| self.visit(it))?,
            false => self.each_from_all(&node.children, node.kind != Kind::If)?,
        }
        if let Some(lvalue) = node.loaded() {
            self.access(lvalue, Manner::Reads);
        } else if let Some(lvalue) = node.modified() {
            self.access(lvalue, Manner::Writes);
        } else if node.kind == Kind::Call {
            self.call(node)?;
        } else if node.kind == Kind::Return {
            self.at_returns.extend(&self.latest);
        }
        Ok(())
    }

    /// For parts that may be left out, and may come `in_any_order`.
    fn each_from_all(&mut self, parts: &'a [Node], in_any_order: bool) -> Result<(), GaveUp> {
        loop {
            let before = self.latest.clone();
            for part in parts {
                let earlier = self.latest.clone();
                self.visit(part)?;
                self.latest.extend(earlier);
            }
            if !in_any_order || self.latest == before {
                return Ok(());
            }
        }
    }

    /// A loop's parts, or a switch's cases, each of which may follow any other or be left midway.
    fn in_any_order(&mut self, node: &'a Node) -> Result<(), GaveUp> {
        let outer = take(&mut self.at_jumps);
        let cases = node.body().filter(|_| node.kind == Kind::Switch);
        let is_nested_case =
            |it: &Node| it.kind != Kind::Case && it.descendants().any(|it| it.kind == Kind::Case);
        if cases.is_some_and(|it| it.children.iter().any(is_nested_case)) {
            return Err(GaveUp);
        }
        loop {
            let before = self.latest.clone();
            self.each_from_all(&node.children, false)?;
            self.each_from_all(cases.map_or(&[], |it| &it.children), false)?;
            self.latest.extend(&self.at_jumps);
            if self.latest == before {
                break;
            }
        }
        // A `continue` in a switch belongs to the loop around that.
        let own = replace(&mut self.at_jumps, outer);
        self.at_jumps
            .extend(own.into_iter().filter(|_| node.kind == Kind::Switch));
        Ok(())
    }

    fn is_barrier(&self, call: &'a Node) -> bool {
        let is_barrier = call.kind == Kind::Call
            && matches!(
                self.program.callee(call),
                Callee::BuiltIn(_, BuiltIn::Barrier)
            );
        is_barrier && call.arguments().first().is_some_and(has_local_fence)
    }

    fn call(&mut self, call: &'a Node) -> Result<(), GaveUp> {
        let manner = match self.program.callee(call) {
            Callee::Own(_) if self.depth == DEEPEST_CALL => return Err(GaveUp),
            Callee::Own(index) => {
                let outer = take(&mut self.at_returns);
                self.depth += 1;
                self.visit(self.program.functions[index].body)?;
                self.depth -= 1;
                self.latest.extend(replace(&mut self.at_returns, outer));
                return Ok(());
            }
            Callee::BuiltIn(_, BuiltIn::Vector(it)) if it.action == Action::Read => Manner::Reads,
            // One that takes a second pointer reads and writes through that plainly.
            Callee::BuiltIn(name, BuiltIn::Atomic { .. }) if !name.contains("compare_exchange") => {
                Manner::Atomic
            }
            Callee::BuiltIn(..) => Manner::Writes,
        };
        let pointers = call
            .arguments()
            .iter()
            .map(Node::as_written)
            .filter(|it| it.ty.is_pointer());
        for pointer in pointers.filter(|it| may_be_local(it.ty.pointee_space())) {
            self.note(call.id, self.array_behind(pointer), manner);
        }
        Ok(())
    }

    fn access(&mut self, lvalue: &'a Node, manner: Manner) {
        if let Some(path) = Path::of(lvalue).filter(|it| may_be_local(it.space())) {
            self.note(lvalue.id, self.array_of(&path), manner);
        }
    }

    fn array_of(&self, path: &Path) -> Option<Id> {
        match path.root {
            Root::Variable(variable) => variable.referent(),
            Root::Pointer { base, .. } => self.array_behind(base),
        }
    }

    fn array_behind(&self, pointer: &Node) -> Option<Id> {
        let pointer = pointer.bare();
        match addressed(pointer) {
            Some(lvalue) => self.array_of(&Path::of(lvalue)?),
            None => pointer
                .loaded()?
                .referent()
                .filter(|it| self.arguments.contains(it)),
        }
    }

    fn note(&mut self, node: Id, array: Option<Id>, manner: Manner) {
        self.steps += self.latest.len();
        for barrier in &self.latest {
            (self.accesses.entry(*barrier).or_default()).insert(Access {
                node,
                array,
                manner,
            });
        }
    }
}

/// None is the generic space.
fn may_be_local(space: Option<Space>) -> bool {
    matches!(space, None | Some(Space::Local))
}

/// Whether these flags of a barrier are sure to include `CLK_LOCAL_MEM_FENCE`, which is 1.
fn has_local_fence(flags: &Node) -> bool {
    let flags = flags.core();
    match flags.kind {
        Kind::Integer => flags.name.parse().is_ok_and(|it: u64| it & 1 == 1),
        Kind::Binary => flags.name == "|" && flags.children.iter().any(has_local_fence),
        _ => false,
    }
}
