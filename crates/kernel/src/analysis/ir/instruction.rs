//! Parses a function of LLVM IR.

use super::syntax::{after, bracketed, call, pieces, tokens};
use super::types::{Parts, Scalar};
use super::{Function, Instruction, Module, Op, Operand};
use std::collections::HashMap;

struct Parser<'a> {
    module: &'a Module,
    registers: HashMap<&'a str, usize>,
    labels: HashMap<&'a str, usize>,
}

pub fn function<'a>(module: &'a Module, text: &'a str) -> Function {
    let mut statements: Vec<Vec<&str>> = Vec::new();
    let mut in_switch = false;
    for words in text.lines().map(tokens).filter(|words| !words.is_empty()) {
        let goes_on = words[0] == "switch" || in_switch && words[0] != "]";
        match statements.last_mut().filter(|_| in_switch) {
            Some(switch) => switch.extend(words),
            None => statements.push(words),
        }
        in_switch = goes_on;
    }
    let mut parser = Parser {
        module,
        registers: HashMap::new(),
        labels: HashMap::new(),
    };
    let mut function = Function::default();
    let Some((head, body)) = statements.split_first() else {
        return function;
    };
    for parameter in call(head).map(|(.., all)| all).unwrap_or_default() {
        parser.register(parameter[parameter.len() - 1]);
        let points = !parameter.contains(&"byval") && parser.scalar(parameter) == Scalar::Pointer;
        function.parameters.push(points);
    }
    let is_label = |words: &Vec<&str>| matches!(words[..], [_, ":"]);
    // The entry has a label only where clang keeps names.
    let body = &body[usize::from(body.first().is_some_and(is_label))..];
    let labels = body.iter().filter(|words| is_label(words));
    parser.labels = labels.map(|words| words[0]).zip(1..).collect();
    for block in body.split(is_label) {
        let instructions = block.iter().map(|words| parser.instruction(words));
        function.blocks.push(instructions.collect());
    }
    function.registers = parser.registers.len();
    function
}

impl<'a> Parser<'a> {
    fn register(&mut self, name: &'a str) -> usize {
        let next = self.registers.len();
        *self.registers.entry(name).or_insert(next)
    }

    fn block(&self, piece: &[&str]) -> Option<usize> {
        let label = piece.last()?.strip_prefix('%')?;
        Some(self.labels.get(label).copied().unwrap_or(0))
    }

    fn scalar(&self, piece: &[&str]) -> Scalar {
        let ty = self.module.types.first(piece);
        ty.map_or(Scalar::Not, |it| it.scalar)
    }

    fn size(&self, piece: &[&str]) -> Option<u64> {
        Some(self.module.types.first(piece)?.packed_size())
    }

    /// The value that ends the piece.
    fn operand(&mut self, piece: &[&'a str], scalar: Scalar) -> Operand {
        match piece.last().copied().unwrap_or_default() {
            name if name.starts_with('%') => Operand::Register(self.register(name)),
            "null" | "zeroinitializer" | "false" => Operand::Bits(0),
            "true" => Operand::Bits(1),
            "undef" | "poison" => Operand::Undefined,
            number => bits(number, scalar).map_or(Operand::Constant, Operand::Bits),
        }
    }

    fn typed_operands(&mut self, all: &[&[&'a str]]) -> Vec<Operand> {
        let typed = |piece: &&[&'a str]| self.operand(piece, self.scalar(piece));
        all.iter().map(typed).collect()
    }

    fn instruction(&mut self, words: &[&'a str]) -> Instruction {
        let line = after(words, "!dbg").and_then(|name| self.module.lines.get(name).copied());
        let (result, words) = match words {
            [name, "=", rest @ ..] => (Some(self.register(name)), rest),
            _ => (None, words),
        };
        let (op, operands) = self.operation(words).unwrap_or_else(|| {
            let names = words.iter().filter(|word| word.starts_with('%'));
            let registers = names.map(|name| Operand::Register(self.register(name)));
            (Op::Other, registers.collect())
        });
        Instruction {
            result,
            op,
            operands,
            line,
        }
    }

    fn operation(&mut self, words: &[&'a str]) -> Option<(Op, Vec<Operand>)> {
        let (&opcode, rest) = words.split_first()?;
        let mut all = pieces(rest);
        all.retain(|piece| !piece[0].starts_with('!') && piece[0] != "align");
        Some(match (opcode, &all[..]) {
            ("alloca", _) => (Op::Variable, Vec::new()),
            ("load", [loaded, _]) => (Op::Load(self.size(loaded)), self.typed_operands(&all[1..])),
            ("store", [stored, _]) => (Op::Store(self.size(stored)), self.typed_operands(&all)),
            ("getelementptr", [element, _, indices @ ..]) => {
                let mut operands = self.typed_operands(&all[1..]);
                let steps = self.steps(element, indices, &mut operands);
                (Op::Offset(steps), operands)
            }
            (
                "trunc" | "zext" | "sext" | "bitcast" | "addrspacecast" | "ptrtoint" | "inttoptr"
                | "fpext" | "fptrunc" | "sitofp" | "uitofp" | "fptosi" | "fptoui",
                [piece],
            ) => {
                let (from, to) = piece.split_at(piece.iter().rposition(|word| *word == "to")?);
                let op = Op::Cast(opcode.into(), self.scalar(from), self.scalar(to));
                (op, self.typed_operands(&[from]))
            }
            (
                "add" | "sub" | "mul" | "udiv" | "sdiv" | "urem" | "srem" | "shl" | "lshr" | "ashr"
                | "and" | "or" | "xor" | "fadd" | "fsub" | "fmul" | "fdiv" | "frem" | "icmp"
                | "fcmp",
                [left, right],
            ) => {
                let scalar = self.scalar(left);
                let op = match opcode {
                    "icmp" | "fcmp" => Op::Compare(predicate(left)?.into(), scalar),
                    _ => Op::Arithmetic(opcode.into(), scalar),
                };
                let operands = [left, right].map(|piece| self.operand(piece, scalar));
                (op, operands.into())
            }
            ("select", [_, _, _]) => (Op::Select, self.typed_operands(&all)),
            ("insertelement" | "insertvalue", [_, _, ..]) => {
                (Op::Insert, self.typed_operands(&all[..2]))
            }
            ("shufflevector", [_, _, _]) => (Op::Shuffle, self.typed_operands(&all[..2])),
            ("extractelement" | "extractvalue" | "fneg" | "freeze", [_, ..]) => {
                (Op::Derive, self.typed_operands(&all[..1]))
            }
            ("phi", [first, ..]) => self.phi(self.scalar(first), &all)?,
            ("call" | "tail" | "notail", _) => {
                let (name, before, arguments) = call(rest)?;
                let op = Op::Call(name, self.size(before));
                (op, self.typed_operands(&arguments))
            }
            ("br", [only]) => (Op::Branch(Vec::new(), self.block(only)?), Vec::new()),
            ("br", [_, yes, no]) => {
                let op = Op::Branch(vec![(1, self.block(yes)?)], self.block(no)?);
                (op, self.typed_operands(&all[..1]))
            }
            ("switch", [value, targets]) => {
                let (otherwise, cases) = targets.split_at_checked(2)?;
                let case = |words: &[&str]| {
                    Some((bits(words.get(1)?, self.scalar(value))?, self.block(words)?))
                };
                let cases: Option<_> = bracketed(cases)?.0.chunks(5).map(case).collect();
                let op = Op::Branch(cases?, self.block(otherwise)?);
                (op, self.typed_operands(&all[..1]))
            }
            ("ret" | "unreachable", _) => (Op::Return, self.typed_operands(&all)),
            _ => return None,
        })
    }

    fn phi(&mut self, scalar: Scalar, all: &[&[&'a str]]) -> Option<(Op, Vec<Operand>)> {
        let (mut blocks, mut operands) = (Vec::new(), Vec::new());
        for piece in all {
            let [value @ .., ",", label, "]"] = piece else {
                return None;
            };
            blocks.push(self.block(&[label])?);
            operands.push(self.operand(value, scalar));
        }
        Some((Op::Phi(blocks), operands))
    }

    /// The indices of fields become part of the fixed distance, and zeros among the operands.
    fn steps(
        &self,
        element: &[&str],
        indices: &[&[&str]],
        operands: &mut [Operand],
    ) -> Option<(i64, Vec<(u64, u32)>)> {
        let mut current = self.module.types.first(element)?;
        let (mut fixed, mut strides) = (0_i64, Vec::new());
        for (index, operand) in indices.iter().zip(&mut operands[1..]) {
            let Scalar::Integer(width) = self.scalar(index) else {
                return None;
            };
            current = match (&current.parts, *operand) {
                _ if strides.is_empty() => current,
                (Parts::Elements(element, _), _) => element.clone(),
                (Parts::Fields(fields), Operand::Bits(field)) => {
                    let (offset, field) = fields.get(field as usize)?;
                    fixed = fixed.checked_add_unsigned(*offset)?;
                    *operand = Operand::Bits(0);
                    field.clone()
                }
                _ => return None,
            };
            strides.push((current.size, width));
        }
        Some((fixed, strides))
    }
}

fn predicate<'a>(words: &[&'a str]) -> Option<&'a str> {
    const ENDINGS: [&str; 6] = ["eq", "ne", "lt", "le", "gt", "ge"];
    let is_predicate = |word: &&str| word.len() <= 3 && ENDINGS.iter().any(|it| word.ends_with(it));
    words.iter().copied().find(is_predicate)
}

fn bits(number: &str, scalar: Scalar) -> Option<u64> {
    // A float in hexadecimal is written as the double of the same value.
    let float = || match number.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok().map(f64::from_bits),
        None => number.parse().ok(),
    };
    match scalar {
        Scalar::Integer(width) => {
            Some(number.parse::<i64>().ok()? as u64 & u64::MAX >> (64 - width))
        }
        Scalar::Float(32) => Some((float()? as f32).to_bits().into()),
        Scalar::Float(64) => Some(float()?.to_bits()),
        _ => (number == "0xH0000").then_some(0),
    }
}
