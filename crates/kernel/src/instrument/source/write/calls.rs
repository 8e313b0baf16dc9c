//! Rewrites calls: of the program's own functions, and of built-in ones that touch memory.

use super::Writer;
use super::access::{Touch, how};
use super::splice::{type_of, zero};
use crate::instrument::source::program::{Callee, has_span};
use crate::instrument::source::read::{Node, Shape};
use crate::syntax::builtins::BuiltIn;
use clwhy_launch::instrumented::{Action, Space, WhyUnchecked};

pub const BOTH_FENCES: &str = "CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE";

/// The signs that code orders its accesses by other means than barriers.
#[derive(Clone, Copy, Default)]
pub struct Signals {
    /// Whether an atomic's result is used, in global and in local memory.
    polls: [bool; 2],
    fences: [bool; 2],
    pub sub_groups: bool,
}

impl Signals {
    pub fn join(self, other: Self) -> Self {
        let either = |a: [bool; 2], b: [bool; 2]| [a[0] || b[0], a[1] || b[1]];
        Self {
            polls: either(self.polls, other.polls),
            fences: either(self.fences, other.fences),
            sub_groups: self.sub_groups || other.sub_groups,
        }
    }

    /// Whether work-items may order their accesses to global and to local memory by polling.
    pub fn may_poll(self) -> [bool; 2] {
        let [global, local] = [0, 1].map(|space| self.polls[space] && self.fences[space]);
        [global || local, local]
    }
}

/// A call whose arguments are evaluated once, into variables.
pub struct Bound<'a> {
    pub call: &'a Node,
    declarations: String,
    /// They have no effects.
    pub arguments: Vec<String>,
}

impl Bound<'_> {
    fn again(&self) -> String {
        let name = &self.call.children[0].core().name;
        format!("{name}({})", self.arguments.join(", "))
    }

    /// `before` has expressions, each with a comma after it.
    pub fn guarded(&self, condition: &str, before: &str) -> String {
        let (declarations, call) = (&self.declarations, self.again());
        let ty = type_of(&call);
        let skipped = match self.call.ty.shape {
            Shape::Void => "(void)0".to_owned(),
            // A loop would try a failed exchange for ever.
            _ if call.starts_with("atomic_compare_exchange") => "true".to_owned(),
            _ => zero(&self.call.ty, &ty),
        };
        let value = format!("({condition}) ? ({before}{call}) : {skipped}");
        match self.call.ty.shape {
            Shape::Void => format!("({{ {declarations}{value}; CLWHY_JOIN (void)0; }})"),
            _ => format!("({{ {declarations}{ty} clwhy_read = {value}; CLWHY_JOIN clwhy_read; }})"),
        }
    }
}

impl<'a> Writer<'a, '_> {
    pub(super) fn call(&mut self, call: &'a Node) -> Option<String> {
        let (name, built_in) = match self.program.callee(call) {
            Callee::Own(index) => return self.call_own(call, index),
            Callee::BuiltIn(name, built_in) => (name, built_in),
        };
        let arguments = call.arguments();
        let is_pointer = |index: usize| arguments.get(index).is_some_and(|it| it.ty.is_pointer());
        let last = arguments.len().saturating_sub(1);
        match built_in {
            BuiltIn::Barrier => return self.pass_barrier(call, self.fences(call)),
            // The group has shared the marking of what was copied. In lockstep it has just voted.
            BuiltIn::Collective if name == "wait_group_events" && !self.body.votes => {
                let wait = self.pass_barrier(call, BOTH_FENCES)?;
                return Some(format!("(barrier({BOTH_FENCES}), {wait})"));
            }
            BuiltIn::Collective => return self.pass_barrier(call, BOTH_FENCES),
            BuiltIn::Copy if is_pointer(0) && is_pointer(1) => return Some(self.copy(call)),
            BuiltIn::Image(action) => return self.image(call, name, action),
            BuiltIn::Vector(vector) if is_pointer(last) && last > 0 => {
                return self.through_pointers(call, built_in, &[(last, vector.action)]);
            }
            BuiltIn::SecondResult if is_pointer(last) => {
                return self.through_pointers(call, built_in, &[(last, Action::Write)]);
            }
            BuiltIn::Atomic { action, hands_over } if is_pointer(0) => {
                self.note_atomic(call, hands_over);
                // An exchange whose result is dropped is how OpenCL C 1.2 stores atomically.
                let stores = name.ends_with("_xchg") && self.discarded == Some(call.id);
                let action = if stores { Action::Write } else { action };
                let both = [(0, action), (1, Action::Update)];
                let count = 1 + usize::from(name.contains("compare_exchange"));
                return self.through_pointers(call, built_in, &both[..count]);
            }
            BuiltIn::Fence => self.body.signals.fences = [true; 2],
            BuiltIn::Print => return Some(self.print(call, name)),
            BuiltIn::Outward => self.body.reaches_out = true,
            BuiltIn::Inert | BuiltIn::ChangeSpace => {}
            _ => {
                self.body.signals.sub_groups |= name == "sub_group_barrier";
                if (0..=last).any(is_pointer) {
                    self.add_gap(WhyUnchecked::UnknownFunction);
                }
            }
        }
        None
    }

    /// On copies it only evaluates its arguments, since the original prints too.
    fn print(&mut self, call: &'a Node, name: &str) -> String {
        self.body.prints = true;
        let arguments: Vec<_> = call.arguments().iter().map(|it| self.text(it)).collect();
        let dropped = arguments.iter().map(|it| format!("(void)({it}), "));
        let dropped: String = dropped.collect();
        let arguments = arguments.join(", ");
        format!("(clwhy->on_copies ? ({dropped}0) : {name}({arguments}))")
    }

    fn call_own(&mut self, call: &'a Node, index: usize) -> Option<String> {
        let callee = &self.program.functions[index];
        if callee.is_kernel && callee.needs_to_be_kernel() {
            self.add_gap(WhyUnchecked::CalledKernel);
            return None;
        }
        self.body.callees.insert(index);
        let mut more = Vec::from_iter((!callee.is_lambda).then(|| "clwhy".to_owned()));
        for (parameter, argument) in callee.node.parameters().zip(call.arguments()) {
            if has_span(&parameter.ty) {
                let span = self.span(argument);
                more.push(self.pass_on(span, parameter.id));
            }
        }
        if callee.returns_pointer() {
            more.push(format!("&{}", self.add_holder(call.id)));
        }
        let (mut edits, name) = (Vec::new(), call.children[0].core());
        (call.children.iter()).for_each(|it| self.collect(it, &mut edits));
        edits.extend(
            (!callee.is_lambda).then(|| (name.range.clone(), format!("clwhy_own_{}", name.name))),
        );
        edits.push(self.append(call.range.end - 1, &more));
        Some(self.edited(call, edits))
    }

    /// The flags of a barrier.
    pub(super) fn fences(&self, barrier: &Node) -> &'a str {
        let flags = barrier.arguments().first().filter(|it| it.is_harmless());
        flags.map_or(BOTH_FENCES, |flags| self.plain(flags))
    }

    pub(super) fn note_fences(&mut self, fences: &str) {
        self.body.signals.fences[0] |= fences.contains("GLOBAL");
    }

    fn pass_barrier(&mut self, call: &'a Node, fences: &str) -> Option<String> {
        self.note_fences(fences);
        let call = self.pass.checks.deep.then(|| self.text_within(call))?;
        Some(format!("(clwhy_pass_barrier(clwhy, {fences}), {call})"))
    }

    fn note_atomic(&mut self, call: &Node, hands_over: bool) {
        let space = call.children[1].as_written().ty.pointee_space();
        let spaces = [space != Some(Space::Local), space != Some(Space::Global)];
        if self.discarded != Some(call.id) {
            self.body.signals = self.body.signals.join(Signals {
                polls: spaces,
                fences: spaces.map(|it| it && hands_over),
                sub_groups: false,
            });
        }
    }

    pub(super) fn bind(&mut self, call: &'a Node) -> Bound<'a> {
        let mut declarations = String::new();
        let arguments = call.arguments().iter().map(|argument| {
            if let Shape::Opaque | Shape::Image { .. } | Shape::Sampler = argument.ty.shape {
                return self.text(argument);
            }
            let argument = argument.as_written();
            let text = self.text(argument);
            let name = format!("clwhy_given{}", argument.id);
            let ty = type_of(self.plain(argument));
            declarations += &format!("{ty} {name} = {text}; ");
            name
        });
        let arguments = arguments.collect();
        Bound {
            call,
            declarations,
            arguments,
        }
    }

    /// One element where the argument of this index points. It comes before [`Self::bind`].
    fn touch(&mut self, call: &'a Node, index: usize, action: Action) -> Option<Touch> {
        let pointer = call.arguments()[index].as_written();
        let span = self.span(pointer);
        let pointee = pointer.ty.pointee()?;
        let may_stray = self.count(&span, pointee, action)?;
        let name = format!("clwhy_given{}", pointer.id);
        let element = match pointee.shape {
            // A `half` has no size where it is only a format.
            Shape::Float(2) => "2".to_owned(),
            _ => format!("sizeof *{name}"),
        };
        Some(Touch {
            site: self.pass.add_site(self.index, call, action, Some(pointer)),
            span: span.text,
            at: format!("CLWHY_AT({name})"),
            bytes: element.clone(),
            alignment: match self.program.recasts {
                true => element.clone(),
                false => "1".to_owned(),
            },
            element,
            may_stray,
            is_quiet: self.pass.quiet.contains(&call.id),
            space: pointee.space,
        })
    }

    fn through_pointers(
        &mut self,
        call: &'a Node,
        built_in: BuiltIn,
        pointers: &[(usize, Action)],
    ) -> Option<String> {
        let touch = |&(index, action): &_| Some((index, action, self.touch(call, index, action)?));
        let touches: Vec<_> = pointers.iter().filter_map(touch).collect();
        let is_atomic = matches!(built_in, BuiltIn::Atomic { .. });
        let polls = self.pass.checks.deep && is_atomic && self.discarded != Some(call.id);
        if touches.is_empty() && !polls {
            return None;
        }
        let stores = touches
            .first()
            .filter(|it| it.1 == Action::Write && matches!(built_in, BuiltIn::Vector(_)));
        let followed = stores.and_then(|it| self.follow_stored(call, 0, it.2.space));
        let bound = self.bind(call);
        let (mut conditions, mut watches) = (vec!["true".to_owned()], String::new());
        for (index, action, mut touch) in touches {
            let mut flags = String::new();
            match built_in {
                BuiltIn::Atomic { .. } => flags += " | CLWHY_ATOMIC",
                BuiltIn::Vector(vector) => {
                    let (lanes, stride) = (vector.lanes, vector.stride);
                    let (offset, element) = (&bound.arguments[index - 1], &touch.element);
                    touch.at += &format!(" + (ulong)(size_t){offset} * {stride} * {element}");
                    touch.bytes = format!("{lanes} * {element}");
                    if vector.is_aligned {
                        touch.alignment = format!("{stride} * {element}");
                    }
                    if action == Action::Write {
                        flags = self.hash(&bound.arguments[0], &call.children[1].as_written().ty);
                    }
                }
                _ => {}
            }
            watches += &self.keep_place(call, &touch, ", ");
            let check = touch.is_admitted(action);
            conditions.push(match index == pointers[0].0 {
                true => self.unless_proved(call, touch.site, &check),
                false => check,
            });
            if self.pass.checks.deep {
                watches += &(touch.watch(action, &flags) + ", ");
            }
        }
        watches.extend(followed);
        if polls {
            watches += "clwhy_poll(clwhy), ";
        }
        Some(bound.guarded(&conditions.join(" && "), &watches))
    }

    /// A copy that does not fit is made with no elements, so that its event is still good.
    fn copy(&mut self, call: &'a Node) -> String {
        let sides = [(0, Action::Write), (1, Action::Read)];
        let touches = sides.map(|(index, action)| self.touch(call, index, action));
        let mut bound = self.bind(call);
        let count = bound.arguments[2].clone();
        let (mut conditions, mut watches) = (String::new(), String::new());
        for ((index, action), touch) in sides.into_iter().zip(touches) {
            let Some(mut touch) = touch else { continue };
            let space = call.arguments()[index].ty.pointee_space();
            let stride = match &bound.arguments[..] {
                [_, _, _, stride, _] if space != Some(Space::Local) => stride,
                _ => "1",
            };
            let (site, span, at, element) = (touch.site, &touch.span, &touch.at, &touch.element);
            watches += &format!(
                "clwhy_watch_copy(clwhy, {site}, {span}, {at}, {count}, {stride}, {element}, {}); ",
                how(action)
            );
            touch.bytes = format!("(((ulong){count} - 1) * {stride} + 1) * {element}");
            conditions += &format!(" & {}", touch.is_admitted(action));
        }
        bound.declarations +=
            &format!("size_t clwhy_count = {count} && (true{conditions}) ? {count} : 0; ");
        bound.arguments[2] = "clwhy_count".to_owned();
        if self.pass.checks.deep {
            bound.declarations += &format!("if (clwhy_count) {{ {watches}}} CLWHY_JOIN ");
        }
        format!("({{ {}{}; }})", bound.declarations, bound.again())
    }
}
