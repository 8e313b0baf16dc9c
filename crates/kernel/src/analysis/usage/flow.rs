//! Finds all that a kernel may do with its arguments, whichever way its branches go.
//!
//! Each register and private variable gets the set of places that it may point to, and the sets
//! grow until they hold. A function is followed anew for each call, so a helper that is given two
//! buffers in turn does not mix them up.

use super::builtins::{Builtin, classify};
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

#[derive(Clone, Default)]
pub struct Flow {
    pub read: Option<Found>,
    pub write: Option<Found>,
    pub plain_access: bool,
    /// It went where it cannot be followed.
    pub escapes: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Place {
    Argument(usize),
    /// By call and register.
    Variable(usize, usize),
}

type Places = BTreeSet<Place>;

#[derive(Default)]
struct State {
    flows: Vec<Flow>,
    /// By call, then register. The last is the result.
    registers: Vec<Vec<Places>>,
    /// By the calling call and the instruction's position in it.
    calls: HashMap<(usize, usize), usize>,
    held: HashMap<Place, Places>,
    escaped: Places,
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
        state.registers[call]
            .get_mut(index)?
            .insert(Place::Argument(index));
    }
    while std::mem::take(&mut state.grew) {
        // What was unambiguous in an earlier round may be so no longer.
        state.flows.fill(Flow::default());
        state.visit(module, kernel, call, (None, 0))?;
        state.escape(state.held_in(&state.escaped));
    }
    for place in &state.escaped {
        if let Place::Argument(index) = place {
            state.flows[*index].escapes = true;
        }
    }
    Some(state.flows)
}

fn grow(set: &mut Places, more: Places) -> bool {
    let before = set.len();
    set.extend(more);
    set.len() > before
}

impl State {
    fn add_call(&mut self, function: &Function) -> usize {
        self.registers
            .push(vec![Places::new(); function.registers + 1]);
        self.registers.len() - 1
    }

    fn visit(
        &mut self,
        module: &Module,
        function: &Function,
        call: usize,
        (caller_line, depth): (Option<u32>, u32),
    ) -> Option<()> {
        (depth < DEEPEST_CALL).then_some(())?;
        for (position, instruction) in function.blocks.iter().flatten().enumerate() {
            self.steps += 1;
            (self.steps < MOST_STEPS).then_some(())?;
            let line = instruction.line.or(caller_line);
            let places = |operand: &Operand| match operand {
                Operand::Register(register) => self.registers[call][*register].clone(),
                _ => Places::new(),
            };
            let operands: Vec<_> = instruction.operands.iter().map(places).collect();
            let callee = match &instruction.op {
                Op::Call(name, _) => module.function(name),
                _ => None,
            };
            let result = match callee {
                Some(_) if operands.iter().all(Places::is_empty) => Places::new(),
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
        Some(())
    }

    fn step(
        &mut self,
        instruction: &Instruction,
        call: usize,
        operands: &[Places],
        line: Option<u32>,
    ) -> Places {
        let all = || operands.iter().flatten().copied().collect::<Places>();
        match (&instruction.op, operands) {
            (Op::Variable, _) => {
                return instruction
                    .result
                    .map(|it| Place::Variable(call, it))
                    .into_iter()
                    .collect();
            }
            (Op::Load(_), [pointer]) => return self.load(pointer, line),
            (Op::Store(_), [value, pointer]) => self.store(pointer, value.clone(), line),
            (Op::Call(name, _), _) => return self.builtin(classify(name), operands, line),
            (Op::Compare(..) | Op::Branch(..), _) => {}
            (Op::Other, _) => self.escape(all()),
            _ => return all(),
        }
        Places::new()
    }

    fn builtin(&mut self, builtin: Builtin, operands: &[Places], line: Option<u32>) -> Places {
        let all = || operands.iter().flatten().copied().collect::<Places>();
        let all_but = |skipped: usize| {
            let others = operands.iter().enumerate().filter(|(at, _)| *at != skipped);
            others.flat_map(|(_, places)| places).copied().collect()
        };
        match (builtin, operands) {
            (Builtin::VectorLoad, [_, pointer]) => return self.load(pointer, line),
            (Builtin::Load(at), _) if at < operands.len() => return self.load(&operands[at], line),
            (Builtin::Store(at), _) if at < operands.len() => {
                self.store(&operands[at], all_but(at), line)
            }
            (Builtin::AlsoStores, [.., pointer]) => self.store(pointer, Places::new(), line),
            (Builtin::Copy, [to, from, ..]) => {
                let value = self.load(from, line);
                self.store(to, value, line);
            }
            (Builtin::Atomic { reads, writes }, [pointer, ..]) => {
                self.note(pointer, line, reads, writes);
                self.escape(all_but(0));
            }
            (Builtin::SamePointer, _) => return all(),
            (Builtin::Inert, _) => {}
            _ => self.escape(all()),
        }
        Places::new()
    }

    fn held_in(&self, places: &Places) -> Places {
        places
            .iter()
            .filter_map(|place| self.held.get(place))
            .flatten()
            .copied()
            .collect()
    }

    fn load(&mut self, pointer: &Places, line: Option<u32>) -> Places {
        self.note_plain(pointer, line, false);
        self.held_in(pointer)
    }

    fn store(&mut self, pointer: &Places, value: Places, line: Option<u32>) {
        self.note_plain(pointer, line, true);
        let is_private =
            |place: &Place| matches!(place, Place::Variable(..)) && !self.escaped.contains(place);
        if pointer.is_empty() || !pointer.iter().all(is_private) {
            self.escape(value.clone());
        }
        for place in pointer
            .iter()
            .filter(|place| matches!(place, Place::Variable(..)))
        {
            self.grew |= grow(self.held.entry(*place).or_default(), value.clone());
        }
    }

    fn escape(&mut self, places: Places) {
        self.grew |= grow(&mut self.escaped, places);
    }

    fn note_plain(&mut self, pointer: &Places, line: Option<u32>, writes: bool) {
        self.note(pointer, line, !writes, writes);
        arguments(pointer).for_each(|index| self.flows[index].plain_access = true);
    }

    fn note(&mut self, pointer: &Places, line: Option<u32>, reads: bool, writes: bool) {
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

fn arguments(places: &Places) -> impl Iterator<Item = usize> {
    places.iter().filter_map(|place| match place {
        Place::Argument(index) => Some(*index),
        _ => None,
    })
}
