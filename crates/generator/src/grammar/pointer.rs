//! The many ways to reach one element.

use super::Generator;
use super::launch::Argument;
use super::memory::{Memory, Shape};
use super::types::Type;
use crate::case::Space;

impl Generator {
    /// An lvalue of the memory's type, within an element.
    pub(super) fn place(&mut self, memory: &Memory, index: &str) -> String {
        let pointer = self.pointer(memory);
        let index = memory.subscript(index);
        let element = match self.rng.u8(..14) {
            0 => format!("({index})[{pointer}]"),
            1 => format!("(*({pointer} + {index}))"),
            2 => {
                let bytes = format!("({} char *){pointer}", memory.qualifiers);
                let (pointee, size) = (memory.pointee(), memory.element_bytes);
                format!("(*({pointee} *)({bytes} + {index} * {size}))")
            }
            3 => {
                let (name, pointee) = (self.name("at"), memory.pointee());
                let head = format!("{pointee} *{name}({pointee} *p, int i)");
                self.define(format!("{head} {{ return p + i; }}"));
                format!("(*{name}({pointer}, {index}))")
            }
            4 => {
                let name = self.name("AT");
                self.define(format!("#define {name}(p, i) (p)[i]"));
                format!("{name}(({pointer}), {index})")
            }
            5 => format!("{pointer}[({}){index}]", self.pick(["long", "ptrdiff_t"])),
            6..11 => format!("{pointer}[{}]", in_size_t(&index)),
            _ => format!("{pointer}[{index}]"),
        };
        self.member(memory, &element)
    }

    pub(super) fn member(&mut self, memory: &Memory, element: &str) -> String {
        match memory.shape {
            Shape::Plain => element.into(),
            Shape::Row(count) => format!("{element}[{}]", self.index_below(count)),
            Shape::Record(count) => match self.rng.u8(..5) {
                0 => format!("{element}.last.one"),
                1 => format!("(&{element})->last.all[0]"),
                _ => format!("{element}.items[{}]", self.index_below(count)),
            },
        }
    }

    /// The address of an element, for a built-in function.
    pub(super) fn address(&mut self, memory: &Memory, index: &str) -> String {
        let (pointer, index) = (self.pointer(memory), memory.subscript(index));
        self.pick([
            format!("{pointer} + {index}"),
            format!("&{pointer}[{index}]"),
        ])
    }

    /// An expression that equals the memory's pointer.
    fn pointer(&mut self, memory: &Memory) -> String {
        if self.chance(if self.provable { 92 } else { 70 }) {
            return memory.pointer.clone();
        }
        let (inner, pointee) = (self.pointer(memory), memory.pointee());
        if self.generic && !memory.qualifiers.contains(&memory.space.to_string()) && self.chance(30)
        {
            return format!("(({pointee} *)to_{}({inner}))", memory.space);
        }
        match self.rng.u8(..6) {
            0 => format!("(&{inner}[0])"),
            1 => format!("({inner} + 1 - 1)"),
            2 => format!("(({pointee} *)({} void *){inner})", memory.qualifiers),
            3 => format!("({} ? {inner} : {})", self.condition(0), memory.pointer),
            4 => format!("((void)0, {inner})"),
            _ => format!("((__typeof__(&*{})){inner})", memory.pointer),
        }
    }

    /// Declares another name for a memory.
    pub(super) fn view(&mut self, memory: &Memory) -> Memory {
        let mut view = memory.clone();
        let name = self.name("p");
        view.pointer = name.clone();
        let is_buffer = |it: &Argument| it.declaration.ends_with(&format!("*{}", memory.pointer));
        if let Some(position) = self.arguments.iter().position(is_buffer)
            && memory.space == Space::Global
            && self.chance(25)
        {
            let declaration = format!("{} *{name}", memory.pointee());
            self.add_argument(declaration, "alias", position as i64);
            return view;
        }
        let mut target = self.pointer(memory);
        if self.chance(40) {
            let start = self.index_below(memory.length);
            target = format!("{target} + {}", memory.subscript(&start.to_string()));
            view.start = Some(start);
        }
        let may_be_generic = self.generic && memory.space != Space::Constant;
        if (may_be_generic || memory.space == Space::Private) && self.chance(70) {
            view.qualifiers = memory.qualifiers.replace(&memory.space.to_string(), "");
        }
        let pointee = view.pointee();
        let way = self.rng.u8(..if self.provable { 16 } else { 9 });
        self.line(match way {
            0 => format!("typedef {pointee} *Type_{name}; Type_{name} {name} = {target};"),
            1 => format!("{pointee} *to_{name} = {target}, **{name} = &to_{name};"),
            2 => format!("struct {{ int tag; {pointee} *to; }} {name} = {{ .to = {target} }};"),
            3 => format!("{pointee} *{name}[2] = {{ 0, {target} }};"),
            4 => format!("{pointee} *{name} = 0; {{ {pointee} **to = &{name}; *to = {target}; }}"),
            5 => format!("{pointee} *{name} = {target}; {name}++; {name} -= 1;"),
            _ => format!("{pointee} *{name} = {target};"),
        });
        let pointer = match way {
            1 => format!("(*{name})"),
            2 => format!("{name}.to"),
            3 => format!("{name}[1]"),
            _ => name,
        };
        Memory { pointer, ..view }
    }

    /// Declares a pointer to one of two new memories, whichever a condition picks.
    pub(super) fn pointer_to_either(&mut self) {
        let space = self.pick([Space::Global, Space::Constant, Space::Private]);
        let ty = Type::storable(&mut self.rng);
        let (first, _) = self.tight_memory(space, ty, false);
        if first.shape != Shape::Plain {
            return;
        }
        let second = self.plain_memory(space, ty, first.length + 1, first.sharing.clone());
        let (name, condition, pointee) = (self.name("p"), self.condition(1), first.pointee());
        let (a, b) = (&first.pointer, &second.pointer);
        let declaration = self.pick([
            format!("{pointee} *{name} = {condition} ? {a} : ({pointee} *){b} + 1;"),
            format!("{pointee} *{name} = {a}; if ({condition}) {name} = ({pointee} *){b};"),
        ]);
        self.line(declaration);
        self.scope.memories.push(Memory {
            pointer: name,
            ..first
        });
    }
}

/// Leaves the work-item functions uncast, as most programs do, if wrapping cannot change the index.
fn in_size_t(index: &str) -> String {
    let uncast = index.replace("(int)get_", "get_");
    let does_more = uncast.contains(|c| "/%&|^<>=?,~".contains(c)) || uncast.contains("(int)");
    if does_more { index.into() } else { uncast }
}
