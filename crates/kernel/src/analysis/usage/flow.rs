//! Finds all that a kernel may do with its arguments, whichever way its branches go.
//!
//! Each register and private variable gets the set of places that it may point to, and the sets
//! grow until they hold. A function is followed anew for each call, so a helper that is given two
//! buffers in turn does not mix them up.

use super::calls::{CallEffect, classify};
use crate::analysis::ir::{Function, Instruction, Module, Op, Operand};
use std::collections::{BTreeSet, HashMap};

const MOST_STEPS: u32 = 4_000_000;
const DEEPEST_CALL: u32 = 64;

#[derive(Clone, Copy, Default)]
pub struct Found {
    pub line: Option<u32>,
    /// The pointer there may as well come from another argument.
    pub ambiguous: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Flow {
    pub read: Option<Found>,
    pub write: Option<Found>,
    pub plain_access: bool,
    /// It went where it cannot be followed.
    pub escapes: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Pointee {
    Argument(usize),
    /// By call and register.
    Variable(usize, usize),
}

struct TooLarge;

type Pointees = BTreeSet<Pointee>;

#[derive(Default)]
struct State {
    flows: Vec<Flow>,
    /// By call, then register. The last is the result.
    registers: Vec<Vec<Pointees>>,
    /// By the calling call and the instruction's position in it.
    calls: HashMap<(usize, usize), usize>,
    held: HashMap<Pointee, Pointees>,
    escaped: Pointees,
    grew: bool,
    steps: u32,
}

/// One for each parameter. None if the kernel is too large to follow.
pub fn of(module: &Module, kernel: &Function) -> Option<Vec<Flow>> {
    let mut state = State {
        flows: vec![Flow::default(); kernel.parameters.len()],
        grew: true,
        ..State::default()
    };
    let call = state.add_call(kernel);
    for index in (0..kernel.parameters.len()).filter(|index| kernel.parameters[*index]) {
        let register = state.registers[call].get_mut(index)?;
        register.insert(Pointee::Argument(index));
    }
    while std::mem::take(&mut state.grew) {
        // What was unambiguous in an earlier round may be so no longer.
        state.flows.fill(Flow::default());
        state.visit(module, kernel, call, (None, 0)).ok()?;
        state.escape(state.held_in(&state.escaped));
    }
    arguments(&state.escaped).for_each(|index| state.flows[index].escapes = true);
    Some(state.flows)
}

fn grow(set: &mut Pointees, more: Pointees) -> bool {
    let before = set.len();
    set.extend(more);
    set.len() > before
}

impl State {
    fn add_call(&mut self, function: &Function) -> usize {
        self.registers
            .push(vec![Pointees::new(); function.registers + 1]);
        self.registers.len() - 1
    }

    fn visit(
        &mut self,
        module: &Module,
        function: &Function,
        call: usize,
        (caller_line, depth): (Option<u32>, u32),
    ) -> Result<(), TooLarge> {
        for (position, instruction) in function.blocks.iter().flatten().enumerate() {
            self.steps += 1;
            if self.steps >= MOST_STEPS || depth >= DEEPEST_CALL {
                return Err(TooLarge);
            }
            let line = instruction.line.or(caller_line);
            let places = |operand: &Operand| match operand {
                Operand::Register(register) => self.registers[call][*register].clone(),
                _ => Pointees::new(),
            };
            let operands: Vec<_> = instruction.operands.iter().map(places).collect();
            let callee = match &instruction.op {
                Op::Call(name, _) => module.function(name),
                _ => None,
            };
            let result = match callee {
                Some(_) if operands.iter().all(Pointees::is_empty) => Pointees::new(),
                Some(callee) => {
                    let known = self.calls.get(&(call, position)).copied();
                    let inner = known.unwrap_or_else(|| self.add_call(callee));
                    self.calls.insert((call, position), inner);
                    for (parameter, given) in self.registers[inner].iter_mut().zip(operands) {
                        self.grew |= grow(parameter, given);
                    }
                    self.visit(module, callee, inner, (line, depth + 1))?;
                    self.registers[inner][callee.registers].clone()
                }
                None => self.step(instruction, call, &operands, line),
            };
            let returned = matches!(instruction.op, Op::Return).then_some(function.registers);
            if let Some(register) = instruction.result.or(returned) {
                self.grew |= grow(&mut self.registers[call][register], result);
            }
        }
        Ok(())
    }

    fn step(
        &mut self,
        instruction: &Instruction,
        call: usize,
        operands: &[Pointees],
        line: Option<u32>,
    ) -> Pointees {
        let all = || operands.iter().flatten().copied().collect::<Pointees>();
        match (&instruction.op, operands) {
            (Op::Variable, _) => {
                let variable = instruction.result.map(|it| Pointee::Variable(call, it));
                return variable.into_iter().collect();
            }
            (Op::Load(_), [pointer]) => return self.load(pointer, line),
            (Op::Store(_), [value, pointer]) => self.store(pointer, value.clone(), line),
            (Op::Call(name, _), _) => return self.builtin(classify(name), operands, line),
            (Op::Compare(..) | Op::Branch(..), _) => {}
            (Op::Other, _) => self.escape(all()),
            _ => return all(),
        }
        Pointees::new()
    }

    fn builtin(
        &mut self,
        effect: CallEffect,
        operands: &[Pointees],
        line: Option<u32>,
    ) -> Pointees {
        let all = || operands.iter().flatten().copied().collect::<Pointees>();
        let all_but = |skipped: usize| {
            let others = operands.iter().enumerate().filter(|(at, _)| *at != skipped);
            others.flat_map(|(_, places)| places).copied().collect()
        };
        match (effect, operands) {
            (CallEffect::VectorLoad, [_, pointer]) => return self.load(pointer, line),
            (CallEffect::Load(at), _) if at < operands.len() => {
                return self.load(&operands[at], line);
            }
            (CallEffect::Store(at), _) if at < operands.len() => {
                self.store(&operands[at], all_but(at), line)
            }
            (CallEffect::AlsoStores, [.., pointer]) => self.store(pointer, Pointees::new(), line),
            (CallEffect::Copy, [to, from, ..]) => {
                let value = self.load(from, line);
                self.store(to, value, line);
            }
            (CallEffect::Atomic { reads, writes }, [pointer, ..]) => {
                self.note(pointer, line, reads, writes);
                self.escape(all_but(0));
            }
            (CallEffect::SamePointer, _) => return all(),
            (CallEffect::Inert, _) => {}
            _ => self.escape(all()),
        }
        Pointees::new()
    }

    fn held_in(&self, places: &Pointees) -> Pointees {
        let held = places.iter().filter_map(|place| self.held.get(place));
        held.flatten().copied().collect()
    }

    fn load(&mut self, pointer: &Pointees, line: Option<u32>) -> Pointees {
        self.note_plain(pointer, line, false);
        self.held_in(pointer)
    }

    fn store(&mut self, pointer: &Pointees, value: Pointees, line: Option<u32>) {
        self.note_plain(pointer, line, true);
        let is_variable = |place: &&Pointee| matches!(place, Pointee::Variable(..));
        let is_private = |place| is_variable(&place) && !self.escaped.contains(place);
        if pointer.is_empty() || !pointer.iter().all(is_private) {
            self.escape(value.clone());
        }
        for place in pointer.iter().filter(is_variable) {
            self.grew |= grow(self.held.entry(*place).or_default(), value.clone());
        }
    }

    fn escape(&mut self, places: Pointees) {
        self.grew |= grow(&mut self.escaped, places);
    }

    fn note_plain(&mut self, pointer: &Pointees, line: Option<u32>, writes: bool) {
        self.note(pointer, line, !writes, writes);
        arguments(pointer).for_each(|index| self.flows[index].plain_access = true);
    }

    fn note(&mut self, pointer: &Pointees, line: Option<u32>, reads: bool, writes: bool) {
        let ambiguous = arguments(pointer).count() > 1;
        for index in arguments(pointer) {
            let Flow { read, write, .. } = &mut self.flows[index];
            for (found, happens) in [(read, reads), (write, writes)] {
                if happens && found.is_none_or(|it| it.ambiguous && !ambiguous) {
                    *found = Some(Found { line, ambiguous });
                }
            }
        }
    }
}

fn arguments(places: &Pointees) -> impl Iterator<Item = usize> {
    places.iter().filter_map(|place| match place {
        Pointee::Argument(index) => Some(*index),
        _ => None,
    })
}
