//! Gives each pointer a type in C.
//!
//! Pointers that are derived from one another form a family, which has one element type: the widest
//! in which all its steps can be counted. Mostly that is the type of all its accesses, and then the
//! source has no cast, which would cost a check of alignment and finer shadow memory.

use crate::ir::*;
use clwhy_launch::instrumented::Space;
use clwhy_launch::number::{NumberType, Scalar};

/// What all the ways to a pointer agree on.
#[derive(Clone, Copy, Default, PartialEq)]
enum Agreed<T> {
    #[default]
    Nothing,
    One(T),
    Several,
}

impl<T: PartialEq + Copy> Agreed<T> {
    fn with(self, other: Self) -> Self {
        match (self, other) {
            (Self::Nothing, it) | (it, Self::Nothing) => it,
            _ if self == other => self,
            _ => Self::Several,
        }
    }

    fn one(self) -> Option<T> {
        match self {
            Self::One(it) => Some(it),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Family {
    accessed: Agreed<NumberType>,
    lane: Agreed<Scalar>,
    /// The bits of all its steps, sizes and alignments together.
    steps: u64,
    may_write: bool,
    holds_table: bool,
}

pub struct Pointers {
    /// These are by value.
    heads: Vec<usize>,
    families: Vec<Family>,
    spaces: Vec<Agreed<Option<Space>>>,
    roots: Vec<Agreed<Value>>,
}

/// The pointers that a value may be, or be moved from.
fn sources(it: &Instruction) -> &[Value] {
    match it.op {
        _ if !it.ty.is_pointer() => &[],
        Op::Offset(_) | Op::Narrow => &it.operands[..1],
        Op::Select => &it.operands[1..],
        Op::Phi(_) => &it.operands,
        _ => &[],
    }
}

impl Pointers {
    pub fn of(kernel: &Kernel, values: &[Value]) -> Self {
        let count = kernel.instructions.len();
        let mut pointers = Self {
            heads: (0..count).collect(),
            families: vec![Family::default(); count],
            spaces: vec![Agreed::Nothing; count],
            roots: vec![Agreed::Nothing; count],
        };
        for &value in values {
            for source in sources(&kernel[value]) {
                let [a, b] = [value, *source].map(|it| pointers.head(it));
                pointers.heads[a.max(b)] = a.min(b);
            }
        }
        for index in 0..count {
            pointers.heads[index] = pointers.heads[pointers.heads[index]];
        }
        pointers.trace(kernel, values);
        values.iter().for_each(|it| pointers.note_use(kernel, *it));
        pointers
    }

    fn head(&mut self, value: Value) -> usize {
        let mut index = value.0;
        while self.heads[index] != index {
            self.heads[index] = self.heads[self.heads[index]];
            index = self.heads[index];
        }
        index
    }

    fn trace(&mut self, kernel: &Kernel, values: &[Value]) {
        for (index, it) in kernel.instructions.iter().enumerate() {
            if let (Type::Pointer(space), [], None) =
                (it.ty, sources(it), kernel.bits(Value(index)))
            {
                (self.spaces[index], self.roots[index]) =
                    (Agreed::One(space), Agreed::One(Value(index)));
            }
            if let Op::Address(variable) = it.op {
                let (variable, family) = (&kernel.variables[variable], self.family(Value(index)));
                family.steps |= variable.size;
                family.holds_table |= matches!(variable.contents, Contents::Bytes(_));
                if let Contents::Argument(_) = variable.contents {
                    family.steps |= variable.alignment;
                }
            }
        }
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for &value in values {
                let before @ (mut space, mut root) = (self.spaces[value.0], self.roots[value.0]);
                for source in sources(&kernel[value]) {
                    (space, root) = (
                        space.with(self.spaces[source.0]),
                        root.with(self.roots[source.0]),
                    );
                }
                if let (Op::Narrow, Type::Pointer(own)) = (&kernel[value].op, kernel[value].ty) {
                    space = Agreed::One(own);
                }
                (self.spaces[value.0], self.roots[value.0]) = (space, root);
                has_changed |= before != (space, root);
            }
        }
    }

    fn family(&mut self, pointer: Value) -> &mut Family {
        &mut self.families[self.heads[pointer.0]]
    }

    fn note_access(&mut self, pointer: Value, ty: Type, alignment: u64, writes: bool) {
        let family = self.family(pointer);
        family.may_write |= writes;
        let Some(number) = ty.signed_as(ULONG.kind).number() else {
            return;
        };
        let number = match number.scalar.is_float() {
            true => number,
            false => number.with(integer(number.scalar.bytes)),
        };
        family.accessed = family.accessed.with(Agreed::One(number));
        family.lane = family.lane.with(Agreed::One(number.scalar));
        family.steps |= alignment | number.size();
    }

    fn note_use(&mut self, kernel: &Kernel, value: Value) {
        let Instruction {
            op, ty, operands, ..
        } = &kernel[value];
        match (op, &operands[..]) {
            (Op::Offset(stride), _) => {
                self.family(value).steps |= kernel.distance(value).map_or(*stride, |it| it as u64)
            }
            (Op::Load(access), &[pointer]) => {
                self.note_access(pointer, *ty, access.alignment, false)
            }
            (Op::Store(access), &[pointer, stored]) => {
                self.note_access(pointer, kernel[stored].ty, access.alignment, true)
            }
            (Op::Atomic(_), &[pointer, .., last]) => {
                let ty = if *ty == Type::Void {
                    kernel[last].ty
                } else {
                    *ty
                };
                self.note_access(pointer, ty, ty.size(), true)
            }
            (Op::Copy(_), &[target, _, _]) => self.family(target).may_write = true,
            (Op::Call(call), _) => {
                for (takes, operand) in call.takes.iter().zip(operands) {
                    if let Takes::Pointer { to, writes, .. } = *takes {
                        // A `half` may be only a format, which has no arithmetic of pointers.
                        let to = if to.size() == 2 {
                            unsigned(2).into()
                        } else {
                            Type::Number(to)
                        };
                        self.note_access(*operand, to, to.size(), writes);
                    }
                }
            }
            (Op::Narrow, _) => self.family(value).may_write = true,
            _ => {}
        }
    }

    /// None is the generic one.
    pub fn space(&self, pointer: Value) -> Option<Space> {
        match self.spaces[pointer.0] {
            Agreed::Nothing => Some(Space::Global),
            agreed => agreed.one().flatten(),
        }
    }

    /// The argument or the variable that it is always derived from.
    pub fn root(&self, pointer: Value) -> Option<Value> {
        self.roots[pointer.0].one()
    }

    pub fn element(&self, pointer: Value) -> NumberType {
        let family = self.families[self.heads[pointer.0]];
        // A table is written out as integers, whatever they stand for.
        let fits = |it: &NumberType| {
            family.steps.is_multiple_of(it.size())
                && !(family.holds_table && (it.scalar.is_float() || it.lanes > 1))
        };
        let candidates = [family.accessed.one(), family.lane.one().map(Into::into)];
        let fitting = candidates.into_iter().flatten().find(fits);
        fitting.unwrap_or(integer(grain(family.steps)).into())
    }

    /// Whether nothing is written through its family.
    pub fn is_const(&self, pointer: Value) -> bool {
        !self.families[self.heads[pointer.0]].may_write
    }
}
