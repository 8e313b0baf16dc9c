//! Finds what one work-item surely does with one argument, by running it on the launch's numbers.
//!
//! The contents of memory are unknown. Where a branch depends on them, the code up to where its
//! ways meet again is skipped, and all that it might have changed is forgotten. A read counts as an
//! input only once its value is used: stored outside private memory, branched on, or made an index.
//! A branch whose ways all leave everything as it is does not use its condition.

use super::bytes::Runs;
use super::calls::{CallEffect, classify, plain_name};
use super::item::Item;
use super::value::{self, Base, Read, Value};
use super::variable::Variable;
use crate::analysis::ir::{Function, Instruction, Module, Op, Operand, Scalar};
use clwhy_launch::Passed;
use std::ops::Range;

const MOST_STEPS: u32 = 100_000;
const DEEPEST_CALL: u32 = 64;

#[derive(Default)]
pub struct Trace {
    /// The line of its first read, and of its first write.
    pub read: Option<Option<u32>>,
    pub write: Option<Option<u32>>,
    /// The lowest and the highest of its inputs.
    pub inputs: Vec<Read>,
    /// Likewise, of those that it only copies to local memory.
    pub staged: Vec<Read>,
    pub may_have_written: bool,
    pub bytes_read: Runs,
    pub bytes_written: Runs,
    /// Code was skipped, or the end was not reached.
    pub has_gaps: bool,
}

struct Tracer<'a> {
    module: &'a Module,
    item: Item<'a>,
    /// Whether the kernel has any code that writes the argument.
    may_write: bool,
    /// What is read from now on may be the kernel's own.
    overwritten: bool,
    variables: Vec<Variable>,
    used: Value,
    staged: Value,
    steps: u32,
    trace: Trace,
}

pub fn of(
    module: &Module,
    kernel: &Function,
    subject: usize,
    may_write: bool,
    item: Item,
) -> Trace {
    let passed = kernel.parameters.iter().zip(&item.launch.arguments);
    let arguments = passed.enumerate().map(|(index, (&is_pointer, argument))| {
        let is_memory = matches!(argument.passed, Passed::Object(_) | Passed::Pointer(..));
        match &argument.passed {
            passed if !is_pointer => Value::known(passed.count()),
            Passed::Size(_) => Value::Constant,
            passed if passed.is_null() => Value::Bits(0),
            _ if is_memory && index == subject => Value::Pointer(Base::Subject, Some(0)),
            _ if is_memory => Value::Pointer(Base::Elsewhere, None),
            _ => Value::Constant,
        }
    });
    let mut tracer = Tracer {
        module,
        item,
        may_write,
        overwritten: false,
        variables: Vec::new(),
        used: Value::Unknown,
        staged: Value::Unknown,
        steps: 0,
        trace: Trace::default(),
    };
    let end = tracer.run(kernel, arguments.collect(), (None, 0));
    tracer.trace.has_gaps |= end.is_none();
    tracer.trace.may_have_written = tracer.overwritten || may_write && end.is_none();
    if tracer.steps >= MOST_STEPS {
        // A long loop does not gather a value from many reads to drop it.
        let held = tracer.variables.iter().flat_map(|it| it.parts.values());
        let gathered = held.map(|it| it.1).filter(|it| it.reads().len() > 1);
        tracer.consume(&gathered.collect::<Vec<_>>());
    }
    tracer.trace.inputs = tracer.used.reads();
    tracer.trace.staged = tracer.staged.reads();
    tracer.trace
}

/// The blocks that control may pass through, from the end of `block` to where all its ways meet.
/// Clang lays blocks out in the order of the source, so that is the block after them.
fn undecided(function: &Function, block: usize) -> Range<usize> {
    let ending = |block: usize| function.blocks[block].last();
    let mut region = block + 1..block + 1;
    loop {
        let endings = || region.clone().chain([block]).filter_map(ending);
        let targets = || endings().flat_map(|it| it.op.successors());
        let wider =
            targets().fold(region.start, usize::min)..targets().fold(region.end, usize::max);
        if wider == region {
            return region;
        }
        region = wider;
    }
}

impl Tracer<'_> {
    /// None if the trace ends here.
    fn run(
        &mut self,
        function: &Function,
        mut registers: Vec<Value>,
        (caller_line, depth): (Option<u32>, u32),
    ) -> Option<Value> {
        registers.resize(function.registers, Value::Unknown);
        let first_variable = self.variables.len();
        let (mut block, mut previous) = (0, None);
        let mut operands = Vec::new();
        'blocks: loop {
            for instruction in function.blocks.get(block)? {
                self.steps += 1;
                if self.steps >= MOST_STEPS || depth >= DEEPEST_CALL {
                    return None;
                }
                operands.clear();
                let given = instruction.operands.iter();
                operands.extend(given.map(|it| evaluate(it, &registers)));
                self.note_exposure(&instruction.op, &operands);
                let line = instruction.line.or(caller_line);
                let result = match &instruction.op {
                    Op::Return => {
                        self.variables.truncate(first_variable);
                        return Some(operands.first().copied().unwrap_or(Value::Unknown));
                    }
                    Op::Branch(cases, otherwise) => {
                        if let [Value::Input(_)] = operands[..]
                            && let Some(end) = self.end_of_idle_branch(function, block, &registers)
                        {
                            self.trace.has_gaps = true;
                            (block, previous) = (end, None);
                            continue 'blocks;
                        }
                        self.consume(&operands);
                        (block, previous) = match operands.first().map_or(Some(0), |it| it.bits()) {
                            Some(bits) => {
                                let case = cases.iter().find(|(value, _)| *value == bits);
                                (case.map_or(*otherwise, |(_, target)| *target), Some(block))
                            }
                            None => (self.skip(function, block, &mut registers)?, None),
                        };
                        continue 'blocks;
                    }
                    // A flag that is set stays so.
                    _ if keeps_flag_set(&function.blocks[block], instruction, &operands) => {
                        Value::Bits(1)
                    }
                    Op::Phi(blocks) => {
                        let taken = blocks.iter().position(|it| Some(*it) == previous);
                        taken.map_or(Value::Unknown, |position| operands[position])
                    }
                    Op::Call(name, size) => match self.module.function(name) {
                        Some(callee) => self.run(callee, operands.clone(), (line, depth + 1))?,
                        None => self.builtin(name, *size, &operands, line),
                    },
                    op => self.step(op, &operands, line)?,
                };
                if let Some(register) = instruction.result {
                    registers[register] = result;
                }
            }
            return None;
        }
    }

    /// Where the ways from the end of `block` meet, if none of them changes anything, as in
    /// `if (moved > limit) rebuild = true` when `rebuild` is true already.
    fn end_of_idle_branch(
        &mut self,
        function: &Function,
        block: usize,
        registers: &[Value],
    ) -> Option<usize> {
        let region = undecided(function, block);
        let chooses = |it: &Instruction| matches!(it.op, Op::Phi(_));
        if region.start <= block || function.blocks.get(region.end)?.iter().any(chooses) {
            return None;
        }
        // The results of the region's own instructions are unknown, and stale in `registers`.
        let mut results = Vec::new();
        for instruction in function.blocks[region.clone()].iter().flatten() {
            self.steps += 1;
            let value = |operand: &Operand| match operand {
                Operand::Register(it) if results.contains(it) => Value::Unknown,
                _ => evaluate(operand, registers),
            };
            let operands = Vec::from_iter(instruction.operands.iter().map(value));
            match (&instruction.op, &operands[..]) {
                (Op::Store(size), &[new, Value::Pointer(Base::Private(at), offset)])
                    if new.bits().is_some()
                        && self.variables.get(at)?.load(offset?, (*size)?)? == new => {}
                (Op::Call(name, _), _) if name.starts_with("llvm.fmuladd") => {}
                (Op::Store(_) | Op::Call(..) | Op::Variable | Op::Return | Op::Other, _) => {
                    return None;
                }
                _ => {}
            }
            results.extend(instruction.result);
        }
        Some(region.end)
    }

    /// Returns the block to go on with.
    fn skip(
        &mut self,
        function: &Function,
        block: usize,
        registers: &mut [Value],
    ) -> Option<usize> {
        self.trace.has_gaps = true;
        let region = undecided(function, block);
        let skipped = || function.blocks[region.clone()].iter().flatten();
        let results = skipped().filter_map(|it| it.result);
        results.for_each(|it| registers[it] = Value::Unknown);
        for Instruction { op, operands, .. } in skipped() {
            self.steps += 1;
            let operands: Vec<_> = operands.iter().map(|it| evaluate(it, registers)).collect();
            self.note_exposure(op, &operands);
            match (op, &operands[..]) {
                (Op::Return | Op::Other, _) => return None,
                (Op::Store(_), [_, Value::Pointer(Base::Private(variable), _)]) => {
                    self.variables.get_mut(*variable)?.parts.clear();
                }
                (Op::Store(_) | Op::Call(..), _) => self.forget(),
                _ => {}
            }
        }
        (region.end > block).then_some(region.end)
    }

    fn note_exposure(&mut self, op: &Op, operands: &[Value]) {
        let exposed = match op {
            Op::Load(_) => &[],
            Op::Store(_) => &operands[..1],
            _ => operands,
        };
        for operand in exposed {
            if let Value::Pointer(Base::Private(variable), _) = operand
                && let Some(variable) = self.variables.get_mut(*variable)
            {
                variable.exposed = true;
            }
        }
    }

    /// Something was written, and there is no telling where.
    fn forget(&mut self) {
        self.overwritten |= self.may_write;
        let exposed = self.variables.iter_mut().filter(|it| it.exposed);
        exposed.for_each(|it| it.parts.clear());
    }

    fn consume(&mut self, values: &[Value]) {
        self.used = Value::derived(&[self.used, Value::derived(values)]);
    }

    fn step(&mut self, op: &Op, operands: &[Value], line: Option<u32>) -> Option<Value> {
        use Value::*;
        Some(match (op, operands) {
            (Op::Variable, _) => {
                self.variables.push(Variable::default());
                Pointer(Base::Private(self.variables.len() - 1), Some(0))
            }
            (Op::Load(size), &[pointer]) => self.load(pointer, *size, line),
            (Op::Store(size), &[value, pointer]) => self.store(pointer, *size, value, line),
            (Op::Offset(steps), [base, indices @ ..]) => {
                self.consume(indices);
                let distance = steps.as_ref().and_then(|(fixed, strides)| {
                    let mut steps = strides.iter().zip(indices);
                    steps.try_fold(*fixed, |sum, (&(stride, width), index)| {
                        let index = value::signed(index.bits()?, width);
                        sum.checked_add(index.checked_mul(stride as i64)?)
                    })
                });
                moved(*base, distance)
            }
            (Op::Cast(opcode, from, to), &[value]) => value::cast(opcode, *from, *to, value),
            (Op::Arithmetic(opcode, scalar), &[a, b]) => match (opcode.as_str(), scalar, a, b) {
                (_, Scalar::Integer(width), Bits(a), Bits(b)) => {
                    Value::known(value::arithmetic(opcode, *width, a, b))
                }
                // A value may cancel itself.
                ("xor" | "sub", ..) if a == b => Unknown,
                ("mul" | "fmul", ..) => self.product(a, b),
                // It may be clearing the bits that it goes on to set.
                ("and", ..) if self.may_write => Unknown,
                ("and", ..) => self.product(a, b),
                _ => Value::derived(operands),
            },
            (Op::Compare(predicate, scalar), &[a, b]) => value::compare(predicate, *scalar, a, b)
                .map_or(Value::derived(operands), |it| Bits(it.into())),
            (Op::Select, &[Bits(0), _, chosen] | &[Bits(_), chosen, _]) => chosen,
            (Op::Select, _) => Value::derived(&operands[..1]),
            // Setting a component reads the whole vector, so a mixture is no input.
            (Op::Insert, &[Undefined, part @ Bits(0)] | &[_, part @ Input(_)]) => part,
            (Op::Shuffle, &[whole, Undefined]) | (Op::Derive, &[whole])
                if matches!(whole, Bits(0) | Input(_)) =>
            {
                whole
            }
            (Op::Insert | Op::Shuffle | Op::Derive, _) => Unknown,
            _ => return None,
        })
    }

    /// `y = a * x + beta * y` is commonly given a zero for `beta`, and an unwritten `y`.
    fn product(&self, a: Value, b: Value) -> Value {
        match (a, b) {
            (Value::Bits(0), _) | (_, Value::Bits(0)) => Value::Bits(0),
            (Value::Unknown, _) | (_, Value::Unknown) if self.may_write => Value::Unknown,
            _ => Value::derived(&[a, b]),
        }
    }

    fn builtin(
        &mut self,
        symbol: &str,
        size: Option<u64>,
        operands: &[Value],
        line: Option<u32>,
    ) -> Value {
        let is_pointer = |it: &Value| matches!(it, Value::Pointer(..));
        match (classify(symbol), operands) {
            (CallEffect::VectorLoad, &[index, pointer]) => {
                let distance = || (index.bits()? as i64).checked_mul(size? as i64);
                self.load(moved(pointer, distance()), size, line)
            }
            (CallEffect::Load(at), _) if at < operands.len() => self.load(operands[at], None, line),
            (CallEffect::Store(at), _) if at < operands.len() => {
                self.store(operands[at], None, Value::derived(operands), line)
            }
            (CallEffect::AlsoStores, &[.., pointer]) => {
                self.store(pointer, None, Value::Unknown, line);
                Value::derived(operands)
            }
            (CallEffect::Copy, &[to, from, count, ..]) => {
                // An asynchronous copy counts elements.
                let size = count.bits().filter(|_| symbol.starts_with("llvm."));
                let value = match (to, from) {
                    (
                        Value::Pointer(Base::Subject | Base::Elsewhere, _),
                        Value::Pointer(Base::Private(variable), Some(offset)),
                    ) => {
                        let parts = self.variables.get(variable).zip(size);
                        parts.map_or(Value::Unknown, |(it, size)| it.load_any(offset, size))
                    }
                    _ => self.load(from, size, line),
                };
                self.store(to, size, value, line)
            }
            (CallEffect::Atomic { reads, writes }, &[pointer, ref given @ ..]) => {
                // All atomic types have four bytes or more.
                let old = reads.then(|| self.load(pointer, Some(4), line));
                let old = old.unwrap_or(Value::Unknown);
                if writes {
                    let replacing = ["xchg", "exchange", "_and", "flag"];
                    let replaces = replacing.iter().any(|it| symbol.contains(it));
                    let kept = if replaces { Value::Unknown } else { old };
                    self.consume(given);
                    self.store(pointer, None, kept, line);
                }
                if given.iter().any(is_pointer) {
                    self.forget();
                }
                old
            }
            (CallEffect::SamePointer, &[pointer]) => pointer,
            (CallEffect::Inert, _) => Value::Unknown,
            (CallEffect::Other, _) if !operands.iter().any(is_pointer) => {
                self.compute(symbol, operands)
            }
            _ => {
                self.forget();
                Value::Unknown
            }
        }
    }

    fn compute(&self, symbol: &str, operands: &[Value]) -> Value {
        use Value::Bits;
        // Signed and unsigned agree on these, and a mangled name ends in its last type.
        let small = |bits: &[u64]| {
            bits.iter().all(|it| *it < 1 << 23) && symbol.ends_with(['i', 'j', 'l', 'm'])
        };
        match (plain_name(symbol), operands) {
            ("min", &[Bits(a), Bits(b)]) if small(&[a, b]) => Bits(a.min(b)),
            ("max", &[Bits(a), Bits(b)]) if small(&[a, b]) => Bits(a.max(b)),
            ("mul24", &[Bits(a), Bits(b)]) if small(&[a, b]) => Bits(value::truncated(a * b, 32)),
            ("mad24", &[Bits(a), Bits(b), Bits(c)]) if small(&[a, b]) => {
                Bits(value::truncated((a * b).wrapping_add(c), 32))
            }
            ("fmuladd" | "fma" | "mad" | "mad24", &[a, b, c]) => {
                Value::derived(&[self.product(a, b), c])
            }
            ("mul24", &[a, b]) => self.product(a, b),
            // Each may drop an operand.
            ("select" | "bitselect" | "mix" | "shuffle" | "shuffle2", _) => Value::Unknown,
            (name, _) if name == symbol => Value::Unknown,
            (name, _) => {
                let axis = operands.first().and_then(|it| it.bits());
                let answer = self.item.answer(name, axis);
                answer.map_or(Value::derived(operands), Bits)
            }
        }
    }

    fn load(&mut self, pointer: Value, size: Option<u64>, line: Option<u32>) -> Value {
        let found = match pointer {
            Value::Pointer(Base::Subject, offset) => {
                self.trace.read.get_or_insert(line);
                self.trace.bytes_read.note(offset, size);
                let bytes = offset.and_then(|it| it.try_into().ok()).zip(size);
                (!self.overwritten).then_some(Value::Input([Read { bytes, line }; 2]))
            }
            Value::Pointer(Base::Private(at), Some(offset)) if let Some(size) = size => {
                self.variables.get(at).and_then(|it| it.load(offset, size))
            }
            _ => None,
        };
        found.unwrap_or(Value::Unknown)
    }

    fn store(
        &mut self,
        pointer: Value,
        size: Option<u64>,
        value: Value,
        line: Option<u32>,
    ) -> Value {
        match pointer {
            Value::Pointer(Base::Private(variable), offset) => {
                if let Some(variable) = self.variables.get_mut(variable) {
                    variable.store(offset.zip(size), value);
                }
            }
            Value::Pointer(Base::Subject, offset) => {
                self.trace.write.get_or_insert(line);
                self.trace.bytes_written.note(offset, size);
                self.overwritten = true;
                self.consume(&[value]);
            }
            Value::Pointer(Base::Elsewhere, _) => self.consume(&[value]),
            Value::Constant => self.staged = Value::derived(&[self.staged, value]),
            _ => self.forget(),
        }
        Value::Unknown
    }
}

/// Whether it is an `or` of a 1 with a `bool` or a comparison that this block has widened.
fn keeps_flag_set(block: &[Instruction], instruction: &Instruction, values: &[Value]) -> bool {
    let widens =
        |op: &Op| matches!(op, Op::Cast(opcode, Scalar::Integer(1), _) if opcode == "zext");
    let is_truth = |operand| {
        (block.iter()).any(|it| it.result.map(Operand::Register) == Some(operand) && widens(&it.op))
    };
    let mut operands = instruction.operands.iter().zip(values);
    matches!(&instruction.op, Op::Arithmetic(opcode, _) if opcode == "or")
        && values.contains(&Value::Bits(1))
        && operands.all(|(it, value)| *value == Value::Bits(1) || is_truth(*it))
}

fn evaluate(operand: &Operand, registers: &[Value]) -> Value {
    match *operand {
        Operand::Register(register) => registers[register],
        Operand::Bits(bits) => Value::Bits(bits),
        Operand::Undefined => Value::Undefined,
        Operand::Constant => Value::Constant,
    }
}

fn moved(pointer: Value, distance: Option<i64>) -> Value {
    match pointer {
        Value::Pointer(base, at) => {
            Value::Pointer(base, at.and_then(|it| it.checked_add(distance?)))
        }
        Value::Constant => pointer,
        _ => Value::Unknown,
    }
}
