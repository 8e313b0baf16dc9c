//! Values as expressions of C. Each can stand as an operand without further parentheses.

use super::schedule::Form;
use super::{Writer, name};
use crate::ir::*;
use clwhy_launch::instrumented::Space;
use clwhy_launch::number::{NumberKind, NumberType, Scalar};
use itertools::Itertools;

/// The generic space has none.
pub fn qualifier(space: Option<Space>) -> &'static str {
    match space {
        Some(Space::Global) => "__global ",
        Some(Space::Constant) => "__constant ",
        Some(Space::Local) => "__local ",
        Some(Space::Private) => "__private ",
        None => "",
    }
}

/// For any type but a pointer.
pub fn spelled(ty: Type) -> String {
    match ty {
        Type::Number(number) => number.to_string(),
        Type::Image(access, name) => format!("{access} {name}"),
        Type::Bool => "bool".into(),
        Type::Sampler => "sampler_t".into(),
        Type::Event => "event_t".into(),
        Type::Void | Type::Pointer(_) => "void".into(),
    }
}

pub fn literal(ty: Scalar, bits: u64) -> String {
    let (bits, signed) = (truncated(bits, ty.bytes), sign_extended(bits, ty.bytes));
    let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
    let (name, long) = (spelled(ty.into()), if ty.bytes == 8 { "l" } else { "" });
    let text = match (ty.kind, ty.bytes) {
        (NumberKind::Float, 4) if single.is_finite() => format!("{single:e}f"),
        (NumberKind::Float, 8) if double.is_finite() => format!("{double:e}"),
        (NumberKind::Float, bytes) => format!("as_{name}({})", literal(unsigned(bytes), bits)),
        (NumberKind::Signed, ..4) => format!("(({name}){signed})"),
        (NumberKind::Unsigned, ..4) => format!("(({name}){bits})"),
        (NumberKind::Unsigned, _) => format!("{bits}u{long}"),
        _ if i128::from(signed) == ty.limits().0 => format!("{}{long} - 1", signed + 1),
        _ => format!("{signed}{long}"),
    };
    if text.starts_with('-') {
        format!("({text})")
    } else {
        text
    }
}

impl Writer<'_> {
    /// The name of a type that may stand for any other in memory, as all do in SPIR-V.
    pub(super) fn in_memory(&mut self, ty: NumberType, alignment: u64) -> String {
        let name = format!("sv_{ty}_{alignment}");
        let aligned = match alignment < ty.size() {
            true => format!(", aligned({alignment})"),
            false => String::new(),
        };
        let definition = format!("typedef {ty} __attribute__((may_alias{aligned})) {name};");
        self.declarations
            .insert(name.clone(), (definition, ty.to_string()));
        name
    }

    pub(super) fn element(&mut self, pointer: Value) -> String {
        let element = self.pointers.element(pointer);
        self.in_memory(element, element.size())
    }

    /// The type of a pointer of this one's family.
    pub(super) fn pointer_type(
        &self,
        pointer: Value,
        space: Option<Space>,
        element: &str,
    ) -> String {
        let constness = if self.pointers.is_const(pointer) {
            "const "
        } else {
            ""
        };
        format!("{}{constness}{element} *", qualifier(space))
    }

    pub(super) fn type_of(&mut self, value: Value) -> String {
        match self.kernel[value].ty {
            Type::Pointer(_) => {
                let element = self.element(value);
                self.pointer_type(value, self.pointers.space(value), &element)
            }
            ty => spelled(ty),
        }
    }

    /// A pointer as one into this space.
    pub(super) fn pointer_in(&mut self, pointer: Value, space: Option<Space>) -> String {
        let (own, element) = (self.pointers.space(pointer), self.element(pointer));
        let ty = self.pointer_type(pointer, space, &element);
        // A kernel only comes to a cast between two named spaces if it is never run.
        let is_null =
            self.kernel.bits(pointer).is_some() || own.zip(space).is_some_and(|(a, b)| a != b);
        match is_null {
            true => format!("(({ty})0)"),
            false if own == space => self.value(pointer),
            false => format!("(({ty}){})", self.value(pointer)),
        }
    }

    /// An operand as the type of what it becomes a part of.
    pub(super) fn like(&mut self, operand: Value, whole: Value) -> String {
        match self.kernel[whole].ty {
            Type::Pointer(_) => self.pointer_in(operand, self.pointers.space(whole)),
            ty => self.typed(operand, ty),
        }
    }

    pub(super) fn typed(&mut self, value: Value, ty: Type) -> String {
        match (self.kernel.bits(value), ty.number()) {
            (Some(bits), Some(to)) if to.lanes == 1 => literal(to.scalar, bits),
            _ if self.kernel[value].ty == ty => self.value(value),
            (_, Some(to)) if to.lanes > 1 => format!("convert_{to}({})", self.value(value)),
            _ => format!("(({}){})", spelled(ty), self.value(value)),
        }
    }

    pub(super) fn value(&mut self, value: Value) -> String {
        let Instruction { op, ty, .. } = &self.kernel[value];
        match (op, ty) {
            (Op::Constant(bits), Type::Number(number)) if number.lanes == 1 => {
                literal(number.scalar, *bits)
            }
            (Op::Constant(0), Type::Bool) => "false".into(),
            (Op::Constant(_), Type::Bool) => "true".into(),
            (Op::Constant(_), Type::Event) => "0".into(),
            (Op::Constant(_), Type::Sampler) => name(value),
            (Op::Constant(_), _) => format!("(({})0)", self.type_of(value)),
            (&Op::Address(it), _)
                if matches!(self.kernel.variables[it].contents, Contents::Argument(_)) =>
            {
                format!("{}.sv_all", name(value))
            }
            _ if self.schedule.forms[value.0] == Form::Inline => self.computed(value),
            _ => name(value),
        }
    }

    /// The operation itself, even if it has a name.
    pub(super) fn computed(&mut self, value: Value) -> String {
        let Instruction {
            op,
            ty,
            operands,
            place,
        } = &self.kernel[value];
        let text = match (op, &operands[..]) {
            (Op::Binary(operator), &[a, b]) => self.binary(operator, *ty, [a, b]),
            (Op::Compare(operator, ty), &[a, b]) => {
                let [a, b] = [a, b].map(|it| self.typed(it, (*ty).into()));
                format!("{a} {operator} {b}")
            }
            (Op::Unary(operator), &[a]) => {
                let text = format!("{operator}{}", self.typed(a, *ty));
                narrowed(text, *ty)
            }
            // Proofs learn more from a condition that is written so.
            (Op::Select, &[a, b, no]) if *ty == Type::Bool && self.kernel.bits(no) == Some(0) => {
                format!("{} && {}", self.value(a), self.value(b))
            }
            (Op::Select, &[condition, a, b]) => {
                let [a, b] = [a, b].map(|it| self.like(it, value));
                format!("{} ? {a} : {b}", self.value(condition))
            }
            (Op::Convert(from), &[a]) => {
                format!("({}){}", spelled(*ty), self.typed(a, (*from).into()))
            }
            (Op::Reinterpret, &[a]) => format!("as_{}({})", spelled(*ty), self.value(a)),
            (Op::Vector, lanes) => {
                let lane = ty.number().map_or(*ty, |it| it.scalar.into());
                let lanes = lanes.iter().map(|it| self.typed(*it, lane)).join(", ");
                format!("({})({lanes})", spelled(*ty))
            }
            (Op::Lane(lane), &[a]) => format!("({}){}.s{lane:x}", spelled(*ty), self.value(a)),
            (Op::Offset(_), &[base, _]) => {
                format!("{} + {}", self.like(base, value), self.index(value))
            }
            (Op::ToInteger(space), &[pointer]) => {
                let own = self.pointers.space(pointer);
                // Only these two spaces may count addresses otherwise than the generic one.
                let is_moved =
                    space.is_none() && matches!(own, Some(Space::Local | Space::Private));
                format!(
                    "(ulong){}",
                    self.pointer_in(pointer, own.filter(|_| !is_moved))
                )
            }
            (Op::FromInteger, &[a]) => {
                format!("({}){}", self.type_of(value), self.typed(a, ULONG.into()))
            }
            (Op::Narrow, &[pointer]) if self.pointers.space(pointer).is_none() => {
                let space = qualifier(self.pointers.space(value)).trim_matches(['_', ' ']);
                format!("to_{space}({})", self.value(pointer))
            }
            (Op::Narrow, &[pointer]) => self.like(pointer, value),
            (Op::Load(access), &[pointer]) => self.lvalue(pointer, *ty, *access),
            (Op::Call(call), _) => {
                self.declare(call, *ty);
                self.call(call, operands)
            }
            _ => name(value),
        };
        format!("({}{text})", self.mark(place))
    }

    fn binary(&mut self, operator: &str, ty: Type, [a, b]: [Value; 2]) -> String {
        // C would compute narrow integers as signed ones, which must not overflow.
        let wraps = matches!(operator, "+" | "-" | "*" | "<<")
            && ty.integer().is_some_and(|it| it.bytes < 4);
        let wide = if wraps { UINT.into() } else { ty };
        let text = match (operator, wide.integer().zip(self.kernel.bits(b))) {
            ("+", Some((own, bits)))
                if sign_extended(bits, own.bytes) < 0 && own.kind == NumberKind::Unsigned =>
            {
                format!(
                    "{} - {}",
                    self.typed(a, wide),
                    literal(own, bits.wrapping_neg())
                )
            }
            _ => format!("{} {operator} {}", self.typed(a, wide), self.typed(b, wide)),
        };
        narrowed(text, ty)
    }

    /// How many elements an offset moves its pointer.
    fn index(&mut self, offset: Value) -> String {
        let size = self.pointers.element(offset).size();
        let (Op::Offset(stride), &[_, count]) =
            (&self.kernel[offset].op, &self.kernel[offset].operands[..])
        else {
            return "0".into();
        };
        if let Some(bytes) = self.kernel.distance(offset) {
            return literal(LONG, (bytes / size as i64) as u64);
        }
        let signed = self.kernel[count].ty.signed_as(NumberKind::Signed);
        let count = self.typed(count, signed);
        match stride / size {
            1 => count,
            factor => format!("((long)((ulong){count} * {factor}ul))"),
        }
    }

    pub(super) fn lvalue(&mut self, pointer: Value, ty: Type, access: Access) -> String {
        let Some(mut number) = ty.number() else {
            return name(pointer);
        };
        if !number.scalar.is_float() {
            number = number.with(integer(number.scalar.bytes));
        }
        let is_element =
            number == self.pointers.element(pointer) && access.alignment >= number.size();
        if !is_element || access.is_volatile {
            let volatile = if access.is_volatile { "volatile " } else { "" };
            let element = self.in_memory(number, access.alignment.min(number.size()));
            let ty = self.pointer_type(pointer, self.pointers.space(pointer), &element);
            return format!("*({volatile}{ty}){}", self.value(pointer));
        }
        match (&self.kernel[pointer].op, self.schedule.forms[pointer.0]) {
            (Op::Offset(_), Form::Inline) => {
                let base = self.kernel[pointer].operands[0];
                format!("{}[{}]", self.like(base, pointer), self.index(pointer))
            }
            _ => format!("{}[0]", self.value(pointer)),
        }
    }

    /// Clang does not know Intel's functions.
    fn declare(&mut self, call: &Call, result: Type) {
        if call.name.starts_with("intel_") {
            let takes = call.takes.iter().filter_map(|it| match it {
                Takes::Value(ty) => Some(spelled(*ty)),
                Takes::Pointer { .. } => None,
            });
            let head = format!("{} {}({})", spelled(result), call.name, takes.format(", "));
            let declaration = format!("__attribute__((overloadable, convergent)) {head};");
            self.declarations.insert(head, (declaration, String::new()));
        }
    }

    fn call(&mut self, call: &Call, operands: &[Value]) -> String {
        let argument = |(takes, &operand): (&Takes, &Value)| match *takes {
            Takes::Value(ty) => self.typed(operand, ty),
            Takes::Pointer { to, space, writes } => {
                let space = space.or(self.pointers.space(operand));
                let (pointer, constness) = (
                    self.pointer_in(operand, space),
                    if writes { "" } else { "const " },
                );
                match self.pointers.element(operand) == to {
                    true => pointer,
                    false => format!("({}{constness}{to} *){pointer}", qualifier(space)),
                }
            }
        };
        format!(
            "{}({})",
            call.name,
            call.takes.iter().zip(operands).map(argument).join(", ")
        )
    }
}

/// C gives an `int` where the operands are narrower.
fn narrowed(text: String, ty: Type) -> String {
    match ty.integer() {
        Some(it) if it.bytes < 4 => format!("({})({text})", spelled(ty)),
        _ => text,
    }
}
