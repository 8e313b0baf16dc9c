//! Instructions as statements of C.

use super::expressions::qualifier;
use super::schedule::Form;
use super::{Writer, name};
use crate::ir::*;
use crate::refusal::{Result, unsupported};
use itertools::Itertools;

/// A longer copy is a loop.
const MOST_AT_ONCE: u64 = 256;

/// Nothing in it can be taken for anything but text.
fn string_literal(bytes: &[u8]) -> String {
    let escaped = bytes
        .iter()
        .take_while(|it| **it != 0)
        .map(|byte| match byte {
            b'%' | b' ' | b'.' => char::from(*byte).to_string(),
            _ if byte.is_ascii_alphanumeric() => char::from(*byte).to_string(),
            _ => format!("\\{byte:03o}"),
        });
    format!("\"{}\"", String::from_iter(escaped))
}

impl Writer<'_> {
    /// None if it is written elsewhere.
    pub(super) fn statement(&mut self, value: Value) -> Result<Option<String>> {
        let Instruction {
            op,
            ty,
            operands,
            place,
        } = &self.kernel[value];
        let text = match (op, &operands[..]) {
            _ if self.schedule.forms[value.0] == Form::Inline => return Ok(None),
            (Op::Phi(_), _) => return Ok(None),
            (Op::Load(_), _) if ty.is_opaque() => return Err(in_memory()),
            (Op::Store(_), &[_, stored]) if self.kernel[stored].ty.is_opaque() => {
                return Err(in_memory());
            }
            (Op::Store(access), &[pointer, stored]) => {
                let number = self.kernel[stored]
                    .ty
                    .number()
                    .map(|it| match it.scalar.is_float() {
                        true => it,
                        false => it.with(integer(it.scalar.bytes)),
                    });
                let ty = number.map_or(Type::Void, Type::Number);
                format!(
                    "{} = {};",
                    self.lvalue(pointer, ty, *access),
                    self.typed(stored, ty)
                )
            }
            (Op::Copy(alignment), &[target, source, size]) => {
                self.copy([target, source], size, *alignment)
            }
            (Op::Atomic(what), _) => self.atomic(value, what),
            (Op::Barrier, &[execution, memory, semantics]) => {
                self.barrier(execution, memory, semantics)?
            }
            (Op::Fence, &[scope, semantics]) => self.fence(scope, semantics),
            (Op::Wait, &[event]) => {
                format!(
                    "{{ event_t sv_event = {}; wait_group_events(1, &sv_event); }}",
                    self.value(event)
                )
            }
            (Op::Print, _) => {
                let call = self.print(operands)?;
                self.assigned(value, &call)
            }
            _ => {
                let computed = self.computed(value);
                self.assigned(value, &computed)
            }
        };
        Ok(Some(self.mark(place) + &text))
    }

    pub(super) fn assigned(&mut self, value: Value, text: &str) -> String {
        match self.schedule.forms[value.0] {
            Form::Declared => format!("{} {} = {text};", self.type_of(value), name(value)),
            Form::Hoisted => format!("{} = {text};", name(value)),
            Form::Inline | Form::Dropped => format!("{text};"),
        }
    }

    fn print(&mut self, operands: &[Value]) -> Result<String> {
        let mut arguments = Vec::new();
        for &operand in operands {
            arguments.push(match self.kernel.constant_bytes(operand, 1) {
                Some(bytes) => string_literal(bytes),
                None if arguments.is_empty() => {
                    return Err(unsupported("a format that is not constant"));
                }
                None => self.value(operand),
            });
        }
        arguments.extend(operands.is_empty().then(|| string_literal(&[])));
        Ok(format!("printf({})", arguments.join(", ")))
    }

    /// As a struct where it can, since a struct may be copied with parts that nothing has written.
    fn copy(&mut self, both: [Value; 2], size: Value, alignment: u64) -> String {
        let known = self.kernel.bits(size);
        let unit = unsigned(grain(alignment | known.unwrap_or(1)));
        let mut element = self.in_memory(unit.into(), unit.bytes.into());
        let at_once = known.filter(|it| (1..=MOST_AT_ONCE).contains(it));
        if let Some(bytes) = at_once {
            let (name, count) = (
                format!("sv_struct_{bytes}_{}", unit.bytes),
                bytes / u64::from(unit.bytes),
            );
            let definition = format!(
                "typedef struct __attribute__((may_alias)) {{ {element} sv_all[{count}]; }} {name};"
            );
            self.declarations
                .insert(name.clone(), (definition, String::new()));
            element = name;
        }
        let [target, source] = [(both[0], ""), (both[1], "const ")].map(|(pointer, constness)| {
            let space = qualifier(self.pointers.space(pointer));
            format!("(({space}{constness}{element} *){})", self.value(pointer))
        });
        match at_once {
            Some(_) => format!("*{target} = *{source};"),
            None => {
                let count = format!(
                    "(ulong){} / {}",
                    self.typed(size, self.kernel[size].ty.signed_as(ULONG.kind)),
                    unit.bytes
                );
                format!(
                    "for (ulong sv_at = 0; sv_at < {count}; sv_at++) {target}[sv_at] = {source}[sv_at];"
                )
            }
        }
    }

    /// Gives the phis of a block their values, all at once, on the way there from another.
    pub(super) fn arrive(&mut self, from: BlockId, to: BlockId) -> Vec<String> {
        let (kernel, mut pending) = (self.kernel, Vec::new());
        for &phi in &kernel.blocks[to].body {
            let Op::Phi(ways) = &kernel[phi].op else {
                continue;
            };
            let operand = ways
                .iter()
                .zip(&kernel[phi].operands)
                .find(|it| *it.0 == from);
            if let Some((_, &operand)) = operand.filter(|it| *it.1 != phi) {
                pending.push((phi, self.like(operand, phi)));
            }
        }
        let (mut first, mut last) = (Vec::new(), Vec::new());
        while !pending.is_empty() {
            let is_free = |(phi, _): &(Value, String)| {
                let own = name(*phi);
                pending
                    .iter()
                    .all(|it| it.0 == *phi || !it.1.contains(&own))
            };
            let free = pending
                .iter()
                .find_position(|it| is_free(it))
                .map(|it| it.0);
            let (phi, text) = pending.remove(free.unwrap_or(0));
            let (own, kept) = (name(phi), format!("sv_next{}_{from}", phi.0));
            if free.is_some() {
                first.push(format!("{own} = {text};"));
            } else {
                first.push(format!("{} {kept} = {text};", self.type_of(phi)));
                last.push(format!("{own} = {kept};"));
            }
        }
        [first, last].concat()
    }
}

fn in_memory() -> crate::Refusal {
    unsupported("an image, a sampler or an event that is kept in memory")
}
