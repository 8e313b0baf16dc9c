//! An access that is one element out.

use crate::case::Space;
use crate::grammar::Generator;
use crate::grammar::known::Known;
use crate::grammar::memory::{Memory, Shape, Sharing};
use crate::grammar::types::Type;
use crate::grammar::variant::{FAULT, either};

/// The access, apart from its index.
struct Access {
    memory: Memory,
    writes: bool,
    /// More than one for a `vload`.
    elements: i64,
}

impl Generator {
    pub(super) fn plant_access(&mut self, space: Space, writes: bool) {
        let is_owned = writes && space != Space::Private;
        let (index, length) = self.tight_index(space, is_owned, 3);
        let step = self.pick([1, 1, -1]);
        let last = length - 1;
        match self.rng.u8(..12) {
            0 | 1 if last > 0 => {
                let access = self.prepare(space, writes, last);
                self.behind_loose_guard(&access, &index, last, step);
            }
            2 | 3 if last > 0 && !is_owned => {
                let access = self.prepare(space, writes, last);
                self.behind_loose_limit(&access, &index, last, step);
            }
            4 if last > 0 && space == Space::Global => self.in_short_buffer(writes, &index, length),
            5 if !is_owned => {
                let access = self.prepare(space, writes, length);
                let (k, trips) = (self.name("k"), self.number_that_differs(1, 2));
                let index = format!("({index} + {k} * {step})");
                let frame = format!("for (int {k} = 0; {k} < {trips}; {k}++) {{ … }}");
                self.block(&frame, |it| it.perform(&access, &index));
            }
            6 | 7 => {
                let access = self.prepare(space, writes, length);
                let by = self.number_that_differs(0, step);
                self.perform(&access, &format!("({index} + {by})"));
            }
            _ => {
                let access = self.prepare(space, writes, length);
                let edge = Known::constant(if step > 0 { last } else { 0 });
                let (name, flag) = (self.name("i"), self.culprit(&index.apply("==", &edge)));
                self.line(format!("int {name} = {index};"));
                self.nudge(&name, &flag, step);
                self.perform(&access, &name);
            }
        }
    }

    /// The index takes one value too many for `length`, and the guard lets it through.
    fn behind_loose_guard(&mut self, access: &Access, index: &Known, length: i64, step: i64) {
        let (index, limit) = (self.shifted(index, step.min(0)), self.number(length));
        let (below, above) = (either("<", "<="), either(">", ">="));
        let condition = match step {
            1 => self.pick([
                format!("({index} {below} {limit})"),
                format!("({limit} - {index} {above} 0)"),
                format!("((uint){index} {below} (uint){limit})"),
                format!("({index} != {limit} + {})", either(0, 1)),
            ]),
            _ => self.pick([
                format!("({index} {above} -1)"),
                format!("({}{index} < {limit})", either("(uint)", "")),
                format!("({}{index} >= 0)", either("", "(uint)")),
            ]),
        };
        self.guard(&condition, |it| it.perform(access, &index.to_string()));
    }

    /// The index takes one value too many for `length`, and is limited too little.
    fn behind_loose_limit(&mut self, access: &Access, index: &Known, length: i64, step: i64) {
        let limited = if step > 0 {
            let last = self.number_that_differs(length - 1, length);
            self.pick([
                format!("min({index}, {last})"),
                format!("clamp({index}, 0, {last})"),
                format!("({index} % ({last} + 1))"),
                format!("({index} > {last} ? 0 : {index})"),
            ])
        } else {
            let (least, turn) = (either(0, -1), either(format!(" + {length}"), ""));
            let modulus = either(length, length + 1);
            let most = either(format!("{length} - 1u"), "~0u");
            self.pick([
                format!("max({index} - 1, {least})"),
                format!("(({index} - 1{turn}) % {modulus})"),
                format!("(int)min({index} - 1u, {most})"),
            ])
        };
        self.perform(access, &limited);
    }

    /// Only the buffer's size differs.
    fn in_short_buffer(&mut self, writes: bool, index: &Known, length: i64) {
        let ty = Type::storable(&mut self.rng);
        let memory = self.plain_memory(Space::Global, ty, length, Sharing::Private);
        let buffer = self.arguments.last_mut().expect("it is an argument");
        buffer.number = either(length * ty.bytes(), (length - 1) * ty.bytes());
        let access = Access {
            memory,
            writes,
            elements: 1,
        };
        self.perform(&access, &index.to_string());
    }

    /// Declares memory in which the access may start at `length` elements.
    fn prepare(&mut self, space: Space, writes: bool, length: i64) -> Access {
        let (ty, shape) = (Type::storable(&mut self.rng), self.shape(space));
        let is_vload = !writes && ty.lanes == 1 && shape == Shape::Plain && self.chance(20);
        let elements = if is_vload { self.rng.i64(2..5) } else { 1 };
        let sharing = match writes {
            true => Sharing::Private,
            false => Sharing::ReadOnly,
        };
        let mut memory = self.memory(space, ty, shape, length + elements - 1, sharing);
        while self.chance(25) {
            memory = self.view(&memory);
        }
        Access {
            memory,
            writes,
            elements,
        }
    }

    fn perform(&mut self, access: &Access, index: &str) {
        let (memory, writes, elements) = (&access.memory, access.writes, access.elements);
        let ty = memory.ty.with_lanes(memory.ty.lanes * elements);
        let value = self.value(ty, 0);
        let is_plain = memory.shape == Shape::Plain;
        let may_be_atomic =
            is_plain && (ty == Type::INT || ty == Type::UINT) && memory.qualifiers == "global";
        let statement = if elements > 1 {
            let lane = format!("vload{elements}(0, {}).s1", self.address(memory, index));
            format!("sum += {};{FAULT}", ty.with_lanes(1).checksum(&lane))
        } else if writes && may_be_atomic && self.chance(50) {
            let address = self.address(memory, index);
            format!("atomic_xor({address}, {value});{FAULT}")
        } else if is_plain && self.chance(15) {
            let (name, pointee) = (self.name("touch"), memory.pointee());
            let action = if writes { "p[i] = x" } else { "x = p[i]" };
            let head = format!("{ty} {name}({pointee} *p, int i, {ty} x)");
            self.define(format!("{head} {{ return {action}; }}{FAULT}"));
            let (pointer, subscript) = (&memory.pointer, memory.subscript(index));
            checksum_of_copy(ty, &format!("{name}({pointer}, {subscript}, {value})"))
        } else if writes {
            format!("{} = {value};{FAULT}", self.place(memory, index))
        } else {
            let place = self.place(memory, index);
            format!("{}{FAULT}", checksum_of_copy(ty, &place))
        };
        self.line(statement);
    }
}

/// Evaluates `value` once and whole, so that even a vector is one access.
fn checksum_of_copy(ty: Type, value: &str) -> String {
    match ty.lanes {
        1 => format!("sum += {};", ty.checksum(value)),
        _ => format!("{{ {ty} copy = {value}; sum += {}; }}", ty.checksum("copy")),
    }
}
