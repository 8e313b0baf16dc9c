//! Indices and conditions, all with known values.

use super::Generator;
use super::known::Known;
use super::launch::Argument;

/// Keeps indices far from overflow.
const LARGEST: i64 = 1 << 20;

impl Generator {
    /// One of the ways to write a number.
    pub(super) fn number(&mut self, value: i64) -> Known {
        let literal = Known::constant(value);
        if let Some((call, _)) = self.grid.sizes().into_iter().find(|size| size.1 == value)
            && self.chance(50)
        {
            return literal.spelt(call);
        }
        match self.rng.u8(..24) {
            0..6 => literal.spelt(self.scalar_argument(value.to_string())),
            6 => {
                let name = self.name("COUNT");
                let definition = self.pick([
                    format!("enum {{ {name}_BEFORE = {literal} - 1, {name} }};"),
                    format!("#define {name} {literal}"),
                    format!("constant int {name} = {literal};"),
                    format!("#if defined({name}) || __OPENCL_VERSION__ == 99\n#error\n#else\n#define {name} {literal}\n#endif"),
                ]);
                self.define(definition);
                literal.spelt(name)
            }
            7 if value > 0 => literal.spelt(format!("(int)sizeof(char[{value}])")),
            _ => literal,
        }
    }

    pub(super) fn scalar_argument(&mut self, number: String) -> String {
        let name = self.name("n");
        self.arguments.push(Argument {
            number,
            ..Argument::new(format!("int {name}"), "int", 0)
        });
        name
    }

    pub(super) fn index(&mut self, depth: u8) -> Known {
        if depth == 0 || self.chance(25) {
            // Variables and loop counters come last, and are the more interesting.
            let count = self.scope.indices.len();
            let first = if self.chance(40) { count - 2 } else { 0 };
            return self.scope.indices[self.rng.usize(first..count)].clone();
        }
        let operand = self.index(depth - 1);
        let result = match self.rng.u8(..10) {
            0..3 => {
                let other = self.index(depth - 1);
                let operator = self.pick(["+", "+", "+", "-", "*", "min", "max", "^", "|"]);
                operand.apply(operator, &other)
            }
            3..6 => {
                let operator = self.pick(["+", "-", "*", "*", "/", "%", "&", ">>"]);
                let value = self.rng.i64(1..8);
                operand.apply(operator, &self.number(value))
            }
            6 => {
                let (condition, other) = (self.condition(depth - 1), self.index(0));
                let text = format!("({condition} ? {operand} : {other})");
                let pick = |at| match condition.at(at) {
                    0 => other.at(at),
                    _ => operand.at(at),
                };
                Known::new(text, self.scope.points, pick)
            }
            7 => self.index_through_call(&operand),
            _ => self.index_through_other_type(&operand),
        };
        let (least, most) = result.extremes();
        let is_too_large = least < -LARGEST || most > LARGEST;
        if is_too_large { operand } else { result }
    }

    fn index_through_call(&mut self, operand: &Known) -> Known {
        let name = self.name("step");
        let by = self.rng.i64(1..9);
        let (definition, operation): (_, fn(i64, i64) -> i64) = match self.rng.u8(..4) {
            0 => (format!("#define {name}(x) ((x) * 2 + {by})"), |x, by| {
                x * 2 + by
            }),
            1 => (
                format!("int {name}(int x) {{ x += {by}; return x / 2; }}"),
                |x, by| (x + by) / 2,
            ),
            2 => (
                format!("int {name}(int x) {{ if (x < {by}) return {by} - x; return x; }}"),
                |x, by| if x < by { by - x } else { x },
            ),
            _ => (
                format!(
                    "static int {name}(short x) {{ for (int k = 0; k < {by}; k++) x ^= k; return x; }}"
                ),
                |x, by| (0..by).fold(i64::from(x as i16), |x, k| x ^ k),
            ),
        };
        self.define(definition);
        operand.map(format!("{name}({operand})"), |x| operation(x, by))
    }

    /// Conversions that wrap, round or saturate.
    fn index_through_other_type(&mut self, x: &Known) -> Known {
        let (text, operation): (_, fn(i64) -> i64) = match self.rng.u8(..12) {
            0 => ("(int)(uchar)#", |x| (x as u8).into()),
            1 => ("(int)(char)#", |x| (x as i8).into()),
            2 => ("(int)(ushort)(# - 1)", |x| ((x - 1) as u16).into()),
            3 => ("(int)((# - 2u) % 37u)", |x| ((x - 2) as u32 % 37).into()),
            4 => ("(int)(((size_t)# - 1) >> 60)", |x| {
                ((x - 1) as u64 >> 60) as i64
            }),
            5 => ("(int)abs(# - 9)", |x| (x - 9).abs()),
            6 => ("(int)convert_uchar_sat(#)", |x| x.clamp(0, 255)),
            7 => ("(int)(# * 0.5f)", |x| x / 2),
            8 => ("mad24(#, 3, 1)", |x| x * 3 + 1),
            9 => ("(~#)", |x| !x),
            10 => ("(int)((uint)# << 33)", |x| x * 2),
            _ => ("((int2)(0, #)).y", |x| x),
        };
        x.map(text.replace('#', &x.to_string()), operation)
    }

    /// Is 0 or 1.
    pub(super) fn condition(&mut self, depth: u8) -> Known {
        if depth > 0 && self.chance(25) {
            let (left, right) = (self.condition(depth - 1), self.condition(depth - 1));
            return left.apply(self.pick(["&&", "||"]), &right);
        }
        let left = match self.chance(25) {
            true => self.grid.group(),
            false => self.index(depth),
        };
        let (least, most) = self.range(&left);
        let value = self.rng.i64(least..=most);
        let right = self.number(value);
        let operator = self.pick(["<", "<", "<=", ">", ">=", ">=", "!=", "=="]);
        left.apply(operator, &right)
    }

    pub(super) fn range(&self, index: &Known) -> (i64, i64) {
        index.extremes_where(&self.scope.active)
    }

    pub(super) fn shifted(&mut self, index: &Known, by: i64) -> Known {
        match by {
            0 => index.clone(),
            _ => index.apply(if by < 0 { "-" } else { "+" }, &self.number(by.abs())),
        }
    }

    /// Brings an index into `0..length` at the active points, and up against one of the ends.
    pub(super) fn fitted(&mut self, index: &Known, length: i64) -> Known {
        let (least, most) = self.range(index);
        if least >= 0 && most < length && self.chance(60) {
            return index.clone();
        }
        if most - least < length {
            let by = self.pick([-least, length - 1 - most]);
            return self.shifted(index, by);
        }
        if self.chance(20) {
            let last = self.number(length - 1);
            let text = format!("clamp({index}, 0, {last})");
            return index.map(text, |x| x.clamp(0, length - 1));
        }
        let index = self.shifted(index, -least.min(0));
        let (operator, operand) = self.pick([
            ("%", length),
            ("min", length - 1),
            ("&", (1 << length.ilog2()) - 1),
            ("/", (most - least.min(0)) / length + 1),
        ]);
        index.apply(operator, &self.number(operand))
    }

    pub(super) fn index_below(&mut self, length: i64) -> Known {
        let index = self.index(1);
        self.fitted(&index, length)
    }

    /// An index that starts at 0, and the length, at most `longest`, that just holds it.
    pub(super) fn tight(&mut self, index: &Known, longest: i64) -> (Known, i64) {
        let (least, most) = self.range(index);
        let index = match most - least < longest {
            true => index.clone(),
            false => self.fitted(index, longest),
        };
        let (least, most) = self.range(&index);
        (self.shifted(&index, -least), most - least + 1)
    }

    /// Adds `step` to an `int` variable if `flag` is 1 and not 0, in a way that is easy to overlook.
    pub(super) fn nudge(&mut self, v: &str, flag: &str, step: i64) {
        let (name, step) = (self.name("nudge"), Known::constant(step));
        let by = format!("{flag} * {step}");
        if self.chance(10) {
            self.define(format!("void {name}(int *p, int by) {{ *p += by; }}"));
            return self.line(format!("{name}(&{v}, {by});"));
        }
        let statement = self.pick([
            format!("if ({flag}) {v} += {step};"),
            format!("{{ int *p = &{v}; *p += {by}; }}"),
            format!("{{ int *p = &{v}, **q = &p; q[0][0] += {by}; }}"),
            format!("{{ struct {{ int *p; }} s = {{ &{v} }}; *s.p += {by}; }}"),
            format!("(&{v})[0] += {by};"),
            format!("(void)({flag} && ({v} += {step}));"),
            format!("(void)(!{flag} || ({v} += {step}, 0));"),
            format!("{flag} ? ({v} += {step}) : 0;"),
            format!("switch ({flag}) {{ case 1: {v} += {step} + 1; case 2: {v}--; }}"),
            format!("switch ({flag}) {{ default: {v} += {step}; case 0: break; }}"),
            format!("for (int k = 0; k < {flag}; k++) {v} += {step};"),
            format!("for (int k = 0; k < 2; k++, {v} += {step}) if (k == {flag}) break;"),
            format!("for (int k = 0; k < 1; k++) {{ if (!{flag}) continue; {v} += {step}; }}"),
            format!("for (int k = 0, late = 0; k < 2; k++) {{ {v} += late; late = {by}; }}"),
            format!("{{ int k = 0; while (k++ < {flag}) {{}} {v} += (k - 1) * {step}; }}"),
            format!("do {{ if (!{flag}) break; {v} += {step}; }} while (0);"),
            format!("do {v} += {by}; while ({v} != {v});"),
            format!("if (!{flag}) goto {name}; {v} += {step}; {name}:;"),
            format!("{{ union {{ int a; uint b; }} u = {{ {v} }}; u.b += {by}; {v} = u.a; }}"),
            format!("{{ int2 pair = (int2)({v}); pair.yx += (int2)({by}, 0); {v} = pair.y; }}"),
            format!("{{ uchar small = 255; small += {flag}; if (small < 255) {v} += {step}; }}"),
            format!("{{ bool truth = {flag} * 256; {v} += truth * {step}; }}"),
            format!("if (-{flag} > 0u) {v} += {step};"),
            format!("{v} += (int)({flag} * 1.5f) * {step};"),
            format!("{v} += {by}; {{ int {v} = 0; {v} -= {step}; }}"),
            format!("{v} += {by}; (void)sizeof({v} = 0);"),
        ]);
        self.line(statement);
    }
}
