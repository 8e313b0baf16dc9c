//! Writes a kernel's addresses as formulas, so that a launch's numbers can prove checks needless.
//!
//! The kernel is walked once, and each helper once for each call. A variable stands for a term, and
//! a condition narrows the terms that it compares. Whatever is read from memory may be anything.
//!
//! Only the constructs that [`is_understood`] lists are followed. A kernel with any other keeps all
//! its checks, and so does an access whose sizes clang has not measured.

mod accesses;
mod conditions;
mod drift;
mod expressions;
mod given;
mod loops;
mod operands;
mod terms;
mod understood;

use super::program::{Function, ParsedProgram};
use super::read::Shape;
use super::read::{Id, Kind, Node, Sizes};
use clwhy_launch::instrumented::{Bounds, Claim, Operation, Proof, Space};
use drift::Drift;
use itertools::Itertools;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::mem::replace;
use terms::{TermId, Terms, ZERO};
use understood::is_understood;

/// A kernel that takes more keeps all its checks.
const MOST_STEPS: usize = 400_000;
const DEEPEST_CALL: usize = 16;
/// They are evaluated for each new set of a launch's numbers.
const MOST_TERMS: usize = 16384;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Value {
    Unknown,
    Integer(TermId),
    /// With its offset in bytes.
    Pointer(Bounds, TermId),
    /// A struct or a vector, as the argument of this index has it.
    Given(u32),
}

/// What is known at one point of a function.
#[derive(Clone, Default)]
struct State {
    variables: BTreeMap<Id, Value>,
    /// From a term to the same value, narrowed by a condition.
    facts: HashMap<TermId, TermId>,
    /// Whether the way here ends in a jump.
    has_left: bool,
}

/// The kernel is too large, or has a construct that is not understood.
struct GaveUp;

struct Prover<'a> {
    program: &'a ParsedProgram<'a>,
    kernel: &'a Function<'a>,
    /// Those of the function being walked.
    sizes: &'a Sizes,
    /// From an lvalue or a call to its site.
    sites: &'a HashMap<Id, u32>,
    terms: Terms,
    state: State,
    /// For each call in progress, what it may return.
    results: Vec<Option<Value>>,
    claims: Vec<Claim>,
    /// The changes of variables since the outermost loop of the function began.
    drifts: Vec<Drift>,
    /// The sites that no launch can prove.
    unprovable: HashSet<u32>,
    /// Whether there is an access that may be to a buffer, and has no claim.
    has_unclaimed: bool,
    /// Whether a part of a loop is only being tried out, and so claims nothing.
    is_rehearsing: bool,
    steps: usize,
}

/// It has claims only for the `checked` sites, which the instrumented kernel can come to.
pub fn proof(
    program: &ParsedProgram,
    kernel: &Function,
    sites: &HashMap<Id, u32>,
    checked: &[u32],
) -> Proof {
    let mut prover = Prover {
        program,
        kernel,
        sizes: &program.units[kernel.unit].sizes,
        sites,
        terms: Terms::new(),
        state: State::default(),
        results: Vec::new(),
        claims: Vec::new(),
        drifts: Vec::new(),
        unprovable: HashSet::new(),
        has_unclaimed: false,
        is_rehearsing: false,
        steps: 0,
    };
    let arguments = (0..)
        .zip(kernel.node.parameters())
        .map(|(index, it)| match it.ty.shape {
            Shape::Pointer(_) => Value::Pointer(Bounds::Argument(index), ZERO),
            Shape::Data | Shape::Vector { .. } => Value::Given(index),
            _ => prover.part_of_argument(index, 0, &it.ty).into(),
        });
    let arguments = arguments.collect();
    if prover.enter(kernel, arguments).is_err() {
        return Proof::default();
    }
    let claims = prover.claims.into_iter().unique();
    let provable = &HashSet::from_iter(checked.iter().copied()) - &prover.unprovable;
    let (claims, dropped): (_, Vec<_>) = claims.partition(|claim| provable.contains(&claim.site));
    let has_unclaimed = prover.has_unclaimed
        || dropped
            .iter()
            .any(|it| matches!(it.object, Bounds::Argument(_)));
    let proof = prover.terms.into_proof(claims, !has_unclaimed);
    match proof.terms.len() + proof.claims.len() {
        ..=MOST_TERMS => proof,
        _ => Proof::default(),
    }
}

impl From<Option<TermId>> for Value {
    fn from(term: Option<TermId>) -> Self {
        term.map_or(Self::Unknown, Self::Integer)
    }
}

impl Value {
    /// An integer itself, or a pointer's offset.
    fn term(self) -> Option<TermId> {
        match self {
            Self::Integer(term) | Self::Pointer(_, term) => Some(term),
            Self::Unknown | Self::Given(_) => None,
        }
    }

    fn with_term(self, term: TermId) -> Self {
        match self {
            Self::Pointer(object, _) => Self::Pointer(object, term),
            _ => Self::Integer(term),
        }
    }
}

impl State {
    fn narrowest(&self, mut term: TermId) -> TermId {
        while let Some(&narrower) = self.facts.get(&term) {
            term = narrower;
        }
        term
    }

    fn narrowed(&self, value: Value) -> Value {
        value
            .term()
            .map_or(value, |it| value.with_term(self.narrowest(it)))
    }
}

impl<'a> Prover<'a> {
    fn enter(&mut self, function: &Function<'a>, arguments: Vec<Value>) -> Result<Value, GaveUp> {
        if self.results.len() > DEEPEST_CALL {
            return Err(GaveUp);
        }
        let caller = self.snapshot();
        self.state.variables.clear();
        for (parameter, value) in function.node.parameters().zip(arguments) {
            self.set(parameter.id, value);
        }
        self.results.push(None);
        let sizes = replace(&mut self.sizes, &self.program.units[function.unit].sizes);
        let drifts = self.drifts.len();
        self.visit(function.body)?;
        self.drifts.truncate(drifts);
        (self.state, self.sizes) = (caller, sizes);
        Ok(self.results.pop().flatten().unwrap_or(Value::Unknown))
    }

    /// Goes through a statement or an expression, and gives its value here.
    fn visit(&mut self, node: &'a Node) -> Result<Value, GaveUp> {
        self.steps += 1;
        if self.steps > MOST_STEPS || !is_understood(node) {
            return Err(GaveUp);
        }
        let value = match (&node.kind, &node.children[..]) {
            (Kind::If | Kind::Conditional, [condition, first, second @ ..]) => {
                self.choose(condition, Some(first), second.first())?
            }
            (Kind::For, [start, condition, step, body]) => {
                self.visit(start)?;
                self.repeat(node, Some(condition), body, Some(step))?
            }
            (Kind::While, [condition, body]) => self.repeat(node, Some(condition), body, None)?,
            (Kind::Do, [body, condition]) => self.repeat(node, None, body, Some(condition))?,
            (Kind::Switch, [selector, body]) => self.switch(selector, body)?,
            (Kind::Variable { .. }, _) => {
                let value = self.visit_all(&node.children)?.pop();
                self.set(node.id, value.unwrap_or(Value::Unknown))
            }
            (Kind::Return | Kind::Break | Kind::Continue, result) => {
                if let Some(value) = self.visit_all(result)?.pop() {
                    let earlier = self.results.pop().flatten();
                    let either = self.either(earlier.unwrap_or(value), value);
                    self.results.push(Some(either));
                }
                self.state.has_left = true;
                Value::Unknown
            }
            _ => self.expression(node)?,
        };
        Ok(match value {
            Value::Unknown => self.terms.any(&node.ty).into(),
            _ => self.state.narrowed(value),
        })
    }

    fn visit_all(&mut self, nodes: &'a [Node]) -> Result<Vec<Value>, GaveUp> {
        nodes.iter().map(|node| self.visit(node)).collect()
    }

    fn snapshot(&mut self) -> State {
        self.steps += (self.state.variables.len() + self.state.facts.len()) / 8;
        self.state.clone()
    }

    /// A variable whose address is taken is not followed.
    fn set(&mut self, id: Id, mut value: Value) -> Value {
        if let Some(variable) = self.program.variable(id)
            && !self.program.exposed.contains_key(&id)
            && variable.ty.space == Some(Space::Private)
        {
            let is_stale = matches!(value, Value::Given(_)) && !self.program.is_fixed(id);
            if value == Value::Unknown || is_stale {
                value = self.terms.any(&variable.ty).into();
            }
            self.state.variables.insert(id, value);
        }
        value
    }

    /// Lets the variables that change within the node be anything.
    fn forget(&mut self, node: &'a Node) {
        for inner in node.descendants() {
            self.steps += 1;
            if let Some(id) = inner.modified().and_then(Node::referent) {
                self.set(id, Value::Unknown);
            }
        }
    }

    fn either(&mut self, first: Value, second: Value) -> Value {
        let mut either = |a, b| self.terms.apply(Operation::Either, a, b);
        match (first, second) {
            _ if first == second => first,
            (Value::Integer(a), Value::Integer(b)) => Value::Integer(either(a, b)),
            (Value::Pointer(object, a), Value::Pointer(other, b)) if object == other => {
                Value::Pointer(object, either(a, b))
            }
            _ => Value::Unknown,
        }
    }
}
