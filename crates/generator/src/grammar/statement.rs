//! Statements that declare, compute and store.

use super::Generator;
use super::memory::{Shape, Sharing, longest};
use super::types::{Kind, Type};
use crate::case::Space;

impl Generator {
    pub(super) fn statement(&mut self) {
        self.statements_left = self.statements_left.saturating_sub(1);
        if self.chance(10 * self.scope.depth as u8) {
            self.plant();
        }
        let may_nest = self.scope.depth < 4 && self.statements_left > 0;
        match self.rng.u8(..46) {
            0..4 if may_nest => self.branch(),
            4..9 if may_nest => self.repeat(),
            9 if may_nest => self.switch(),
            10 if may_nest && !self.provable => self.branch_on_data(),
            11..14 if self.scope.uniform => self.cooperate(),
            14 if self.scope.depth == 1 && !self.scope.in_helper => self.return_early(),
            15..19 => self.declare_index(),
            19..22 => self.declare_variable(),
            22..25 => {
                let (memory, _) = self.element(false);
                let view = self.view(&memory);
                self.scope.memories.push(view);
            }
            25 => self.pointer_to_either(),
            26..31 => self.store(),
            31 => self.store_by_function(),
            32 => self.atomic(),
            33 => self.step_in_subscript(),
            34 => self.shadow_type(),
            35 => self.assign_variable(),
            36 if self.renumbers_lines => {
                let number = self.rng.u32(1..500);
                self.line(format!("#line {number}"));
            }
            37..40 if may_nest => self.call_helper(),
            40 if self.images => self.write_image(),
            41 => self.walk_with_pointer(),
            42 => self.copy_record(),
            _ => self.accumulate(),
        }
    }

    /// The inside of a block.
    pub(super) fn statements(&mut self) {
        self.statement();
        while self.statements_left > 0 && self.chance(45) {
            self.statement();
        }
    }

    pub(super) fn accumulate(&mut self) {
        let ty = Type::scalar(&mut self.rng);
        let value = self.value(ty, 2);
        self.add_to_sum(ty, &value);
    }

    pub(super) fn add_to_sum(&mut self, ty: Type, value: &str) {
        let operator = self.pick(["+=", "^=", "= sum * 31 +"]);
        self.line(format!("sum {operator} {};", ty.checksum(value)));
    }

    fn declare_index(&mut self) {
        let (name, mut index) = (self.name("i"), self.index(2));
        let (least, most) = index.extremes();
        if self.chance(35) {
            let (flag, step) = (self.condition(0), self.rng.i64(-3..4));
            self.line(format!("int {name} = {index};"));
            self.nudge(&name, &flag.to_string(), step);
            index = index.zip(&flag, name, |value, flag| value + flag * step);
        } else if self.chance(10) {
            self.line(format!(
                "enum {{ {name}_least = {least}, {name}_most = {most} }} {name} = {index};"
            ));
            index = index.spelt(format!("(int){name}"));
        } else {
            let ty = match self.pick(["int", "const int", "long", "uint", "size_t", "ushort"]) {
                "uint" | "size_t" | "ushort" if least < 0 || most > 0xffff => "__typeof__(id)",
                ty => ty,
            };
            self.line(format!("{ty} {name} = {index};"));
            index = index.spelt(match ty {
                "int" => name,
                _ => format!("(int){name}"),
            });
        }
        self.scope.indices.push(index);
    }

    fn declare_variable(&mut self) {
        let (name, ty) = (self.name("v"), Type::any(&mut self.rng));
        let value = self.storable_value(ty);
        self.line(format!("{ty} {name} = {value};"));
        self.add_to_sum(ty, &name);
        self.scope.variables.push((name, ty));
    }

    fn assign_variable(&mut self) {
        let Some((name, ty)) = self.rng.choice(&self.scope.variables).cloned() else {
            return self.declare_variable();
        };
        let target = self.pick([name.clone(), format!("(*&{name})")]);
        self.assign(&target, ty);
        self.add_to_sum(ty, &name);
    }

    fn store(&mut self) {
        let (memory, index) = self.element(true);
        let place = self.place(&memory, &index);
        self.assign(&place, memory.ty);
    }

    /// Writes all of an lvalue, or some of its lanes.
    fn assign(&mut self, place: &str, ty: Type) {
        let (place, ty) = match self.pick(["", "", ".s1", ".s10", ".hi", ".even"]) {
            _ if matches!(ty.lanes, 1 | 3) => (place.into(), ty),
            "" => (place.into(), ty),
            ".s1" => (format!("{place}.s1"), ty.with_lanes(1)),
            ".s10" => (format!("{place}.s10"), ty.with_lanes(2)),
            half => (format!("{place}{half}"), ty.with_lanes(ty.lanes / 2)),
        };
        let operator = match ty.kind {
            Kind::Unsigned if self.chance(10) => return self.line(format!("{place}++;")),
            Kind::Unsigned => self.pick(["=", "=", "+=", "-=", "^="]),
            Kind::Signed => self.pick(["=", "=", "^=", "|="]),
            Kind::Float => self.pick(["=", "=", "+="]),
        };
        let value = self.storable_value(ty);
        self.line(format!("{place} {operator} {value};"));
    }

    /// Fills a new buffer with `vstore` or `vstore_half`.
    fn store_by_function(&mut self) {
        let (name, lanes) = (self.name("g"), self.pick([2, 3, 4, 8]));
        let (index, length) = self.tight_index(Space::Global, true, 0);
        let ty = Type::scalar(&mut self.rng);
        let (function, element, bytes) = match ty.is_float() && self.chance(60) {
            true => ("vstore_half", "half".into(), 2),
            false => ("vstore", ty.to_string(), ty.bytes()),
        };
        let declaration = format!("global {element} *restrict {name}");
        self.add_buffer(declaration, length * lanes * bytes, "bits");
        let value = self.storable_value(ty.with_lanes(lanes));
        self.line(format!("{function}{lanes}({value}, {index}, {name});"));
    }

    fn write_image(&mut self) {
        let (name, side) = (self.name("image"), self.grid.items().isqrt() as i64 + 1);
        self.add_argument(format!("write_only image2d_t {name}"), "image", side);
        let color = self.value(Type::UINT.with_lanes(4), 1);
        self.line(format!(
            "write_imageui({name}, (int2)(id % {side}, id / {side}), {color} & 255u);"
        ));
    }

    /// Reads the last elements of a memory, and leaves the pointer just past its end.
    fn walk_with_pointer(&mut self) {
        let ty = Type::storable(&mut self.rng);
        let space = self.pick([Space::Global, Space::Constant, Space::Local, Space::Private]);
        let (memory, _) = self.tight_memory(space, ty, false);
        let (name, array, pointee) = (self.name("p"), &memory.pointer, memory.pointee());
        let (end, count) = (self.number(memory.length), memory.length.min(3));
        let checksum = ty.checksum(&self.member(&memory, &format!("(*{name})")));
        self.line(format!("for ({pointee} *{name} = {array} + {end} - {count}; {name} < {array} + {end}; {name}++)"));
        self.line(format!("    sum += {checksum};"));
    }

    fn copy_record(&mut self) {
        let (ty, index) = (Type::storable(&mut self.rng), self.index(1));
        let space = self.pick([Space::Global, Space::Constant, Space::Private]);
        let (index, length) = self.tight(&index, longest(space));
        let memory = self.memory(space, ty, Shape::Record(2), length, Sharing::ReadOnly);
        let name = self.name("record");
        let (element, array) = (&memory.element, &memory.pointer);
        self.line(format!("{element} {name} = {array}[{index}];"));
        let place = self.member(&memory, &name);
        self.add_to_sum(ty, &place);
    }

    /// Updates a new buffer with one function, so that the order does not matter.
    fn atomic(&mut self) {
        let (index, ty) = (self.index(2), self.pick([Type::INT, Type::UINT]));
        let (index, length) = self.tight(&index, 500);
        let memory = self.plain_memory(Space::Global, ty, length, Sharing::Private);
        let address = self.address(&memory, &index.to_string());
        let call = self.atomic_call(&address, ty);
        self.line(call);
    }

    pub(super) fn atomic_call(&mut self, address: &str, ty: Type) -> String {
        match self.pick(["add", "sub", "inc", "dec", "min", "max", "and", "or", "xor"]) {
            function @ ("inc" | "dec") => format!("atomic_{function}({address});"),
            function => format!("atomic_{function}({address}, {});", self.value(ty, 1)),
        }
    }

    /// The sum shows whether a subscript's side effect happened just once.
    fn step_in_subscript(&mut self) {
        let is_written = self.chance(50);
        let (memory, index) = self.element(is_written);
        let name = self.name("i");
        let (before, subscript) = self.pick([
            ("", format!("{name}++")),
            (" + 1", format!("--{name}")),
            (" - 2", format!("({name} += 2)")),
            (" - 1", format!("({name}++, {name})")),
        ]);
        self.line(format!("int {name} = {index}{before};"));
        let place = self.place(&memory, &format!("({subscript})"));
        if is_written {
            self.assign(&place, memory.ty);
        } else {
            let lane = if memory.ty.lanes > 1 { ".s1" } else { "" };
            self.add_to_sum(memory.ty.with_lanes(1), &format!("{place}{lane}"));
        }
        self.add_to_sum(Type::INT, &name);
    }

    /// Accesses memory where the name of its element type means something else.
    fn shadow_type(&mut self) {
        let (memory, index) = self.element(false);
        let name = &memory.element;
        let element = format!("{}[{}]", memory.pointer, memory.subscript(&index));
        let place = self.member(&memory, &element);
        if !name.starts_with("Type") {
            return self.add_to_sum(memory.ty, &place);
        }
        let shadow = self.pick([
            format!("typedef char {name}[7];"),
            format!("short {name} = 1;"),
        ]);
        let checksum = memory.ty.checksum(&place);
        self.line(format!(
            "{{ {shadow} sum += sizeof({name}) + {checksum}; }}"
        ));
    }
}
