//! Data: expressions without side effects that are defined for any input.
//!
//! Signed integers compute as unsigned ones. Floats are small wherever they are kept, and
//! expressions are shallow, so none becomes infinite.

use super::Generator;
use super::memory::{Shape, Sharing};
use super::types::{Kind, Type};

impl Generator {
    /// An expression of exactly this type, which needs no further parentheses as an operand.
    pub(super) fn value(&mut self, ty: Type, depth: u8) -> String {
        let Some(depth) = depth.checked_sub(1) else {
            return self.leaf(ty);
        };
        match self.rng.u8(..20) {
            0..6 => self.load(ty),
            6..12 if ty.is_float() => self.float_operation(ty, depth),
            6..12 => self.integer_operation(ty, depth),
            12 => {
                let from = Type::scalar(&mut self.rng).with_lanes(ty.lanes);
                let value = self.value(from, depth);
                self.converted(&value, from, ty)
            }
            13 => self.selection(ty, depth),
            14 if ty.lanes <= 4 => {
                let wide = ty.with_lanes(self.pick([4, 8]));
                let lanes: String = (0..ty.lanes)
                    .map(|_| self.rng.digit(wide.lanes as u32))
                    .collect();
                format!("({}).s{lanes}", self.value(wide, depth))
            }
            15 if ty.lanes > 1 => {
                let low = self.value(ty.with_lanes(ty.lanes / 2), depth);
                let high = self.value(ty.with_lanes((ty.lanes + 1) / 2), 0);
                format!("(({ty})({low}, {high}))")
            }
            16 if !ty.is_float() && ty.lanes != 3 && ty.bytes() <= 16 => {
                let bytes = Type {
                    kind: Kind::Unsigned,
                    lane_bytes: 1,
                    lanes: ty.bytes(),
                };
                format!("as_{ty}({})", self.value(bytes, depth))
            }
            17 if !self.provable => {
                let (a, b) = (self.value(ty, depth), self.value(ty, 0));
                let index = self.index_below(2);
                self.pick([
                    format!("(({ty}[]){{ {a}, {b} }})[{index}]"),
                    format!("((struct {{ {ty} a, b; }}){{ .b = {a}, .a = {b} }}).b"),
                ])
            }
            18 => self.call(ty, depth),
            _ => self.load(ty),
        }
    }

    /// A value that is small enough to keep.
    pub(super) fn storable_value(&mut self, ty: Type) -> String {
        let value = self.value(ty, 2);
        match ty.kind {
            Kind::Float => format!("clamp({value}, -99.0f, 99.0f)"),
            _ => value,
        }
    }

    pub(super) fn literal(&mut self, ty: Type) -> String {
        match ty.kind {
            Kind::Float => format!("({ty})({:.2}f)", self.rng.f32() * 8.0 - 4.0),
            _ => format!("({ty})({})", self.rng.u8(..128)),
        }
    }

    fn leaf(&mut self, ty: Type) -> String {
        let variable = self.rng.choice(&self.scope.variables).cloned();
        match (self.rng.u8(..10), variable) {
            (0..5, Some((name, from))) => self.converted(&name, from, ty),
            (0..3 | 5, _) => self.converted("sum", Type::UINT, ty),
            (6, _) if !self.renumbers_lines && self.chance(30) => format!("({ty})(__LINE__)"),
            (7, _) => format!("({ty})({} & 63)", self.index(0)),
            _ => self.literal(ty),
        }
    }

    fn converted(&mut self, value: &str, from: Type, to: Type) -> String {
        if from == to {
            return value.into();
        }
        if from.lanes > 1 && from.lanes != to.lanes {
            let lane = format!("({value}).s{:x}", self.rng.i64(0..from.lanes));
            return self.converted(&lane, from.with_lanes(1), to);
        }
        if from.lanes != to.lanes {
            return format!("({to})({})", self.converted(value, from, to.with_lanes(1)));
        }
        match (from.is_float(), to.is_float()) {
            (false, true) => format!("(convert_{to}({value} & ({from})(63)) * 0.37f)"),
            (true, _) => format!(
                "convert_{to}_sat{}({value})",
                self.pick(["", "_rte", "_rtn"])
            ),
            _ if to.lanes == 1 && self.chance(70) => format!("({to})({value})"),
            _ => format!("convert_{to}{}({value})", self.pick(["", "_sat"])),
        }
    }

    fn integer_operation(&mut self, ty: Type, depth: u8) -> String {
        let (a, b) = (self.value(ty, depth), self.value(ty, depth));
        if self.chance(30) {
            let function = self.pick([
                "min", "max", "add_sat", "sub_sat", "hadd", "rotate", "mul_hi",
            ]);
            return format!("{function}({a}, {b})");
        }
        // A narrow scalar would be promoted to `int`, and could overflow there.
        let (unsigned, back) = match ty.lanes {
            1 if ty.lane_bytes == 8 => ("(ulong)".into(), format!("({ty})")),
            1 => ("(uint)".into(), format!("({ty})")),
            _ => (format!("as_{}", ty.unsigned()), format!("as_{ty}")),
        };
        let operator = self.pick(["+", "-", "*", "^", "&", "|", "<<", ">>", "/", "%"]);
        let b = match operator {
            "/" | "%" => format!("{b} | ({ty})(1)"),
            _ => b,
        };
        format!("{back}({unsigned}({a}) {operator} {unsigned}({b}))")
    }

    fn float_operation(&mut self, ty: Type, depth: u8) -> String {
        let (a, b, c) = (self.value(ty, depth), self.value(ty, depth), self.leaf(ty));
        self.pick([
            format!("({a} * {b} + {c})"),
            format!("({c} - {a} * {b})"),
            format!("({a} * 0.3f + {b} * {c})"),
            format!("({a} + {b})"),
            format!("fma({a}, {b}, {c})"),
            format!("fmax({a}, floor({b}))"),
            format!("({a} / (fabs({b}) + 1.0f))"),
        ])
    }

    fn selection(&mut self, ty: Type, depth: u8) -> String {
        let (a, b) = (self.value(ty, depth), self.value(ty, depth));
        if ty.lanes > 1 && self.chance(50) {
            return format!("select({a}, {b}, {} < {})", self.leaf(ty), self.leaf(ty));
        }
        format!("({ty})({} ? {a} : {b})", self.data_condition(depth))
    }

    pub(super) fn data_condition(&mut self, depth: u8) -> String {
        let (a, b) = (self.value(Type::UINT, depth), self.value(Type::INT, depth));
        self.pick([
            format!("({a} % 3 == 1 && {b} > 9)"),
            format!("({a} & 4 || !{b})"),
            format!("({a} < (uint){b})"),
        ])
    }

    /// Calls a new helper that reads through a pointer.
    fn call(&mut self, ty: Type, depth: u8) -> String {
        let (name, argument) = (self.name("mix"), self.value(ty, depth));
        let (memory, index) = self.element(false);
        let first = match memory.shape {
            Shape::Plain => "p[i]",
            Shape::Row(_) => "p[i][1]",
            Shape::Record(_) => "(p + i)->items[1]",
        };
        let loaded = self.converted(first, memory.ty, ty);
        let head = format!("{ty} {name}({ty} x, {} *p, int i)", memory.pointee());
        self.define(format!("{head} {{ return max(x, {loaded}); }}"));
        let (pointer, subscript) = (&memory.pointer, memory.subscript(&index));
        format!("{name}({argument}, {pointer}, {subscript})")
    }

    fn load(&mut self, ty: Type) -> String {
        let (value, from) = match self.rng.u8(..24) {
            0 if self.images => self.read_image(),
            1 => self.load_halves(),
            _ => self.load_element(),
        };
        self.converted(&value, from, ty)
    }

    fn load_element(&mut self) -> (String, Type) {
        let (memory, index) = self.element(false);
        let lanes = self.pick([2, 3, 4, 8]);
        let is_owned = matches!(memory.sharing, Sharing::Owned(_));
        if is_owned || !memory.holds_scalars() || memory.length < lanes || self.chance(75) {
            return (self.place(&memory, &index), memory.ty);
        }
        let (mut offset, mut first) = ("0".to_owned(), "0".to_owned());
        match self.chance(50) {
            true => offset = self.index_below(memory.length / lanes).to_string(),
            false => first = self.index_below(memory.length - lanes + 1).to_string(),
        }
        let load = format!("vload{lanes}({offset}, {})", self.address(&memory, &first));
        (load, memory.ty.with_lanes(lanes))
    }

    fn load_halves(&mut self) -> (String, Type) {
        let (name, index) = (self.name("h"), self.index(1));
        let (index, length) = self.tight(&index, 9000);
        let (suffix, lanes) = self.pick([("", 1), ("3", 3), ("4", 4)]);
        let declaration = format!("const global half *{name}");
        self.add_buffer(declaration, length * lanes * 2, "halves");
        let load = format!("vload_half{suffix}({index}, {name})");
        (load, Type::FLOAT.with_lanes(lanes))
    }

    fn read_image(&mut self) -> (String, Type) {
        let (name, x, y) = (self.name("image"), self.index(1), self.index(0));
        let (inside, side) = self.tight(&x, 32);
        self.add_argument(format!("read_only image2d_t {name}"), "image", side);
        let sampler = self.name("sampler");
        let operands = match self.rng.u8(..3) {
            0 => format!("(int2)({inside}, {})", self.fitted(&y, side)),
            1 => {
                self.add_argument(format!("sampler_t {sampler}"), "sampler", 0);
                format!("{sampler}, (int2)({x}, {y})")
            }
            _ => {
                let flags = "CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST";
                self.define(format!("constant sampler_t {sampler} = {flags};"));
                format!("{sampler}, (int2)({x}, {y})")
            }
        };
        let load = format!("read_imageui({name}, {operands})");
        (load, Type::UINT.with_lanes(4))
    }
}
