//! Branches and loops. Each narrows the points that are active inside it.

use super::Generator;
use super::known::Known;

impl Generator {
    fn narrow(&mut self, condition: &Known) {
        let scope = &mut self.scope;
        scope.active = scope.active.apply("&&", condition).spelt("");
        scope.uniform = scope.uniform && self.grid.is_uniform(&scope.active, scope.points);
    }

    fn statements_where(&mut self, condition: &Known) {
        self.narrow(condition);
        self.statements();
    }

    /// Writes one of the ways to run a block only if a condition is 1.
    pub(super) fn guard(&mut self, condition: &str, inside: impl FnOnce(&mut Self)) {
        let name = self.name("skip");
        let frame = match self.rng.u8(..14) {
            0 => format!("if (!{condition}) {{}} else {{ … }}"),
            1 => format!("do {{ if (!{condition}) break; … }} while (0);"),
            2 => format!("while ({condition}) {{ … break; }}"),
            3 => format!("switch ({condition}) {{ case 0: break; default: {{ … }} }}"),
            4 => format!(
                "for (int {name} = 0; {name} < 1; {name}++) {{ if (!{condition}) continue; … }}"
            ),
            5 | 6 if !self.provable => format!("if (!{condition}) goto {name}; {{ … }} {name}:;"),
            _ => format!("if ({condition}) {{ … }}"),
        };
        self.block(&frame, inside);
    }

    pub(super) fn branch(&mut self) {
        let condition = self.condition(1);
        if self.chance(70) {
            return self.guard(&condition.to_string(), |it| it.statements_where(&condition));
        }
        let (frame, otherwise) = (format!("if ({condition}) {{ … }}"), condition.negated());
        self.block(&frame, |it| it.statements_where(&condition));
        self.block("else { … }", |it| it.statements_where(&otherwise));
    }

    pub(super) fn branch_on_data(&mut self) {
        let (condition, k) = (self.data_condition(1), self.name("k"));
        let jump = self.pick(["break", "continue"]);
        let frame = self.pick([
            format!("if ({condition}) {{ … }}"),
            format!("for (uint {k} = sum % 4; {k}--;) {{ if ({condition}) {jump}; … }}"),
        ]);
        self.block(&frame, |it| {
            (it.scope.certain, it.scope.uniform) = (false, false);
            it.statements();
        });
    }

    pub(super) fn switch(&mut self) {
        let selector = self.index_below(3);
        self.block(&format!("switch ({selector}) {{ … }}"), |it| {
            let mut entered = Known::constant(0);
            for (value, label) in [(1, "case 1: {"), (2, "default: {"), (0, "case 0: {")] {
                entered = entered.apply("||", &selector.apply("==", &Known::constant(value)));
                let close = it.pick(["}", "} break;"]);
                let frame = format!("{label} … {close}");
                it.block(&frame, |it| it.statements_where(&entered));
                if close != "}" {
                    entered = Known::constant(0);
                }
            }
        });
    }

    pub(super) fn repeat(&mut self) {
        let outer_points = self.scope.points;
        if outer_points > 4 * self.grid.items() {
            return self.branch();
        }
        let most = self.rng.i64(2..5);
        let is_fixed = self.chance(65);
        let trips = match is_fixed {
            true => self.number(most),
            false => self.index_below(most + 1),
        };
        let start = match self.chance(50) {
            true => Known::constant(0),
            false => self.index(1),
        };
        let (k, step) = (self.name("k"), self.pick([1, 1, 1, 2, 5, -1, -3]));
        let frame = self.loop_around(&k, &start, &trips, step, is_fixed);
        let points = outer_points * most as usize;
        let trip = Known::new("", points, |point| (point / outer_points) as i64);
        let counter = start.zip(&trip, k, |start, trip| start + trip * step);
        self.block(&frame, |it| {
            it.scope.points = points;
            it.scope.indices.push(counter);
            it.statements_where(&trip.apply("<", &trips));
        });
    }

    /// The frame of a loop whose counter is `k`.
    fn loop_around(
        &mut self,
        k: &str,
        start: &Known,
        trips: &Known,
        step: i64,
        is_entered: bool,
    ) -> String {
        let end = match step {
            1 => format!("{start} + {trips}"),
            _ => format!("{start} + {trips} * {step}"),
        };
        let (order, advance) = match step {
            1 => ("<", format!("{k}++")),
            -1 => (">", format!("--{k}")),
            _ => (if step > 0 { "<" } else { ">" }, format!("{k} += {step}")),
        };
        let test = self.pick([
            format!("{k} {order} {end}"),
            format!("{k} {order} {end}"),
            format!("{k} {order}= {end} - {step}"),
            format!("{k} != {end}"),
        ]);
        let first = format!("int {k} = {start};");
        match self.rng.u8(..9) {
            0 => format!("{first} while ({test}) {{ … {advance}; }}"),
            1 if is_entered => format!("{first} do {{ … }} while ({advance}, {test});"),
            2 => format!("for ({first}; {advance}) {{ if (!({test})) break; … }}"),
            3 if self.may_jump_back && !self.provable => {
                format!("{first} again_{k}: if ({test}) {{ … {advance}; goto again_{k}; }}")
            }
            4 => format!("_Pragma(\"unroll 2\") for ({first} {test}; {advance}) {{ … }}"),
            _ => format!("for ({first} {test}; {advance}) {{ … }}"),
        }
    }

    pub(super) fn return_early(&mut self) {
        let leaves = self.condition(1);
        let staying = self.scope.active.apply("&&", &leaves.negated());
        let needs_everyone = self.pending.is_some_and(|it| it.rule() != "out-of-bounds");
        if needs_everyone || staying.extremes().1 == 0 {
            return self.accumulate();
        }
        self.line(format!("if ({leaves}) {{ out[id] = ~sum; return; }}"));
        self.narrow(&staying);
    }
}
