//! Buffers and arrays, and who may access which of their elements.

use super::Generator;
use super::known::Known;
use super::launch::Argument;
use super::types::Type;
use crate::case::Space;

/// What an element is made of, and how many values of the memory's type its array has.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Plain,
    Row(i64),
    Record(i64),
}

/// What keeps accesses from racing.
#[derive(Clone)]
pub enum Sharing {
    ReadOnly,
    Private,
    /// Each work-item keeps to this element.
    Owned(Known),
}

#[derive(Clone)]
pub struct Memory {
    /// A pointer to the element `start`, or an array.
    pub pointer: String,
    pub start: Option<Known>,
    pub space: Space,
    /// The qualifiers of the elements. A generic pointer has no address space among them.
    pub qualifiers: String,
    /// The name of an element's type.
    pub element: String,
    pub element_bytes: i64,
    pub ty: Type,
    pub shape: Shape,
    pub length: i64,
    pub sharing: Sharing,
}

impl Memory {
    pub fn pointee(&self) -> String {
        let words = format!("{} {}", self.qualifiers, self.element);
        words.trim().into()
    }

    /// Declares it as an array.
    fn array(&self) -> String {
        match self.shape {
            Shape::Row(count) => format!("{} {}[{}][{count}]", self.ty, self.pointer, self.length),
            _ => format!("{} {}[{}]", self.element, self.pointer, self.length),
        }
    }

    /// The subscript of `pointer` that reaches an element.
    pub fn subscript(&self, index: &str) -> String {
        (self.start.as_ref()).map_or(index.into(), |start| format!("({index} - {start})"))
    }

    /// Whether `vload` and `vstore` can take it.
    pub fn holds_scalars(&self) -> bool {
        self.shape == Shape::Plain && self.ty.lanes == 1
    }
}

/// How many elements leave room for several more memories in this space.
pub fn longest(space: Space) -> i64 {
    match space {
        Space::Global => 40000,
        Space::Constant => 80,
        Space::Local => 64,
        Space::Private => 12,
    }
}

impl Generator {
    pub(super) fn shape(&mut self, space: Space) -> Shape {
        let count = self.rng.i64(2..4);
        match self.rng.u8(..if self.provable { 12 } else { 5 }) {
            0 => Shape::Row(count),
            1 if space != Space::Local => Shape::Record(count),
            _ => Shape::Plain,
        }
    }

    /// Declares memory whose elements all have values, except owned local memory.
    pub(super) fn memory(
        &mut self,
        space: Space,
        ty: Type,
        shape: Shape,
        length: i64,
        sharing: Sharing,
    ) -> Memory {
        let (element, element_bytes) = self.element_type(ty, shape);
        let is_const =
            space == Space::Global && matches!(sharing, Sharing::ReadOnly) && self.chance(50);
        let constness = if is_const { "const " } else { "" };
        let memory = Memory {
            pointer: self.name(&space.to_string()[..1]),
            start: None,
            space,
            qualifiers: format!("{constness}{space}"),
            element,
            element_bytes,
            ty,
            shape,
            length,
            sharing,
        };
        // A device need take only eight constant arguments.
        let declarations = self.arguments.iter().map(|it| &it.declaration);
        let has_room = declarations.filter(|it| it.starts_with("constant")).count() < 3;
        match space {
            Space::Global => self.declare_buffer(&memory),
            Space::Constant if has_room && self.chance(50) => self.declare_buffer(&memory),
            Space::Constant | Space::Private => self.declare_array(&memory),
            Space::Local => self.declare_local(&memory),
        }
        memory
    }

    pub(super) fn plain_memory(
        &mut self,
        space: Space,
        ty: Type,
        length: i64,
        sharing: Sharing,
    ) -> Memory {
        self.memory(space, ty, Shape::Plain, length, sharing)
    }

    fn element_type(&mut self, ty: Type, shape: Shape) -> (String, i64) {
        let name = self.name("Type");
        let (definition, values) = match shape {
            Shape::Plain if self.chance(80) => return (ty.to_string(), ty.bytes()),
            Shape::Plain => (format!("typedef {ty} {name};"), 1),
            Shape::Row(count) => (format!("typedef {ty} {name}[{count}];"), count),
            // Padding makes the tag as long as a value.
            Shape::Record(count) => (
                format!(
                    "typedef struct {{ uchar tag; {ty} items[{count}]; union {{ {ty} one, all[1]; }} last; }} {name};"
                ),
                count + 2,
            ),
        };
        self.define(definition);
        (name, values * ty.bytes())
    }

    fn declare_buffer(&mut self, memory: &Memory) {
        let declaration = format!("{} *{}", memory.pointee(), memory.pointer);
        let is_float = memory.ty.is_float();
        let fill = if is_float { "floats" } else { "bits" };
        let buffer = Argument::buffer(declaration, memory.length * memory.element_bytes, fill);
        let kind = self.pick(["buffer", "buffer", "buffer", "sub-buffer"]);
        self.arguments.push(Argument { kind, ..buffer });
    }

    fn declare_array(&mut self, memory: &Memory) {
        let Memory { length, ty, .. } = memory;
        let mut values = Vec::new();
        for at in (0..*length).step_by(*length as usize / 3 + 1) {
            let value = match memory.space {
                Space::Private => self.value(*ty, 0),
                _ => self.literal(*ty),
            };
            values.push(match memory.shape {
                Shape::Plain if at == 0 => value,
                Shape::Plain => format!("[{at}] = {value}"),
                Shape::Row(_) => format!("[{at}][1] = {value}"),
                Shape::Record(_) => format!("[{at}] = {{ .items = {{ {value} }}, .tag = 1 }}"),
            });
        }
        let declaration = format!("{} = {{ {} }};", memory.array(), values.join(", "));
        match memory.space {
            Space::Private => self.line(declaration),
            _ => self.define(format!("constant {declaration}")),
        }
    }

    fn declare_local(&mut self, memory: &Memory) {
        let (pointer, length, ty) = (&memory.pointer, memory.length, memory.ty);
        if self.scope.in_helper || self.chance(35) {
            let declaration = format!("local {} *{pointer}", memory.element);
            self.add_argument(declaration, "local", length * memory.element_bytes);
        } else {
            self.prologue.push(format!("local {};", memory.array()));
        }
        if let Sharing::ReadOnly = memory.sharing {
            let target = match memory.shape {
                Shape::Row(count) => format!("for (int j = 0; j < {count}; j++) {pointer}[k][j]"),
                _ => format!("{pointer}[k]"),
            };
            let (size, value) = (self.grid.group_size(), format!("({ty})((k + group) & 63)"));
            self.prologue.push(format!(
                "for (int k = lid; k < {length}; k += {size}) {target} = {value};"
            ));
            self.prologue.push("barrier(CLK_LOCAL_MEM_FENCE);".into());
        }
    }

    /// An index that no two work-items share, among those that see the same memory.
    pub(super) fn own_index(&mut self, space: Space) -> Known {
        let (id, count) = match space {
            Space::Local => (self.grid.lid(), self.grid.group_size() as i64),
            _ => (self.grid.id(), self.grid.items() as i64),
        };
        match self.rng.u8(..7) {
            0 => self.number(count - 1).apply("-", &id),
            1 => id.apply("^", &self.number(1)),
            2 => self.shifted(&id, 3).apply("%", &self.number(count)),
            3 if space == Space::Global => id.apply("*", &self.number(2)),
            4 if space == Space::Global => {
                let size = self.number(self.grid.group_size() as i64);
                let start = self.grid.group().apply("*", &size);
                start.apply("+", &self.grid.lid())
            }
            _ => id,
        }
    }

    /// An index that starts at 0, and the length of a memory that just holds it.
    pub(super) fn tight_index(&mut self, space: Space, is_owned: bool, depth: u8) -> (Known, i64) {
        let (index, longest) = match is_owned {
            true => (self.own_index(space), i64::MAX),
            false => (self.index(depth), longest(space)),
        };
        self.tight(&index, longest)
    }

    /// Declares memory that just holds an index, and returns both.
    pub(super) fn tight_memory(
        &mut self,
        space: Space,
        ty: Type,
        writable: bool,
    ) -> (Memory, Known) {
        let is_owned = writable && space != Space::Private;
        let (index, length) = self.tight_index(space, is_owned, 2);
        let sharing = match space {
            Space::Private => Sharing::Private,
            _ if is_owned => Sharing::Owned(index.clone()),
            _ => Sharing::ReadOnly,
        };
        let shape = self.shape(space);
        let memory = self.memory(space, ty, shape, length, sharing);
        self.scope.memories.push(memory.clone());
        (memory, index)
    }

    /// A memory in scope or a new one, and the index of an element that this work-item may access.
    pub(super) fn element(&mut self, writable: bool) -> (Memory, String) {
        let fits = |it: &&Memory| !(writable && matches!(it.sharing, Sharing::ReadOnly));
        let candidates: Vec<_> = self.scope.memories.iter().filter(fits).cloned().collect();
        let is_reused = self.chance(30 * candidates.len().min(3) as u8);
        if let Some(memory) = self.rng.choice(candidates).filter(|_| is_reused) {
            let index = self.allowed_index(&memory);
            return (memory, index);
        }
        use Space::{Constant, Global, Local, Private};
        let space = match writable {
            true => self.pick([Global, Global, Private]),
            false => self.pick([
                Global, Global, Global, Global, Constant, Constant, Local, Private,
            ]),
        };
        let ty = Type::storable(&mut self.rng);
        let (memory, index) = self.tight_memory(space, ty, writable);
        (memory, index.to_string())
    }

    pub(super) fn allowed_index(&mut self, memory: &Memory) -> String {
        match &memory.sharing {
            Sharing::Owned(index) => index.to_string(),
            _ if !self.provable && self.chance(30) => format!("(int)(sum % {}u)", memory.length),
            _ => self.index_below(memory.length).to_string(),
        }
    }
}
