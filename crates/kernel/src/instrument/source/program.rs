//! What must be known of the whole program before any function is rewritten.

use super::path::{Path, Root, addressed, operands};
use super::read::{Cast, HAS_GLOBALS, Id, Kind, Node, Reach, Shape, Type, Unit};
use crate::Error;
use crate::syntax::builtins::BuiltIn;
use clwhy_launch::instrumented::Space;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

#[derive(Default)]
pub struct ParsedProgram<'a> {
    pub units: &'a [Unit],
    /// Those with a body.
    pub functions: Vec<Function<'a>>,
    /// From each declaration of a function to its index.
    definitions: HashMap<Id, usize>,
    /// Variables and parameters, each with its unit.
    pub variables: HashMap<Id, (usize, &'a Node)>,
    /// The variables that a pointer may point to.
    pub exposed: BTreeMap<Id, Option<Space>>,
    /// The variables that are assigned, incremented or decremented by name, whole or in part.
    modified: HashSet<Id>,
    /// The pointers that are used for anything but reading an element.
    handed_on: HashSet<Id>,
    /// The kernels that are also called.
    pub called_kernels: BTreeSet<usize>,
    /// Whether some code stays as it is written, and so may call the original of a function.
    pub has_sealed_code: bool,
    /// The same for C++, where the originals always stay.
    has_unseen_code: bool,
    /// Whether a pointer may point to something that is neither an argument nor a variable.
    pub has_foreign_pointers: bool,
    /// The same for strings, which lie in constant memory only.
    has_strings: bool,
    /// Whether a pointer is made to point to another type.
    pub recasts: bool,
    pub casts_const_away: bool,
    /// Whether a field of some struct is a pointer.
    pub fields_point: bool,
    pub has_atomics: bool,
    pub prints: bool,
    /// The bytes of the largest number or vector, counting at least 4 for a lane.
    pub widest: u32,
    /// The smallest number that such a pointer, or a field of a struct, may stand for.
    smallest_recast: Option<u8>,
    smallest_field: Option<u8>,
}

pub struct Function<'a> {
    pub unit: usize,
    pub node: &'a Node,
    pub body: &'a Node,
    pub is_kernel: bool,
    pub is_lambda: bool,
    /// The type of what it returns, unless that is nothing.
    pub result: Option<&'a Type>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Callee<'a> {
    /// An index into [`ParsedProgram::functions`].
    Own(usize),
    BuiltIn(&'a str, BuiltIn),
}

impl<'a> ParsedProgram<'a> {
    pub fn survey(units: &'a [Unit]) -> Result<Self, Error> {
        let mut program = Self {
            units,
            ..Self::default()
        };
        program.link();
        for (unit, node) in nodes(units) {
            match node.kind {
                Kind::Variable { .. }
                    if node.ty.space == Some(Space::Global) && !node.ty.is_const =>
                {
                    return Err(Error::Unsuited(HAS_GLOBALS));
                }
                Kind::Variable { .. } | Kind::Parameter => {
                    program.variables.insert(node.id, (unit, node));
                }
                Kind::Field => {
                    let field = node.ty.innermost();
                    program.fields_point |= field.is_pointer();
                    program.smallest_field = least(program.smallest_field, field.lane_bytes());
                }
                _ => {}
            }
        }
        let [mut not_addresses, mut accessed, mut read_through]: [HashSet<Id>; 3] =
            Default::default();
        for (_, node) in nodes(units) {
            program.note_exposure(node, &mut accessed);
            program.note_unnamed(node, &mut not_addresses);
            program.note_use(node, &mut read_through);
            program.note_call(node);
            program.note_cast(node);
            if let Some(number) = node.ty.innermost().number() {
                let bytes = u32::from(number.lanes).next_power_of_two()
                    * u32::from(number.scalar.bytes.max(4));
                program.widest = program.widest.max(bytes);
            }
            program.has_foreign_pointers |= makes_foreign_pointer(node, program.fields_point);
        }
        program.note_captures();
        Ok(program)
    }

    fn link(&mut self) {
        // A static function is known only in its unit, and others prefer their own unit too.
        let mut symbols = HashMap::new();
        let mut declarations = Vec::new();
        for (unit, node) in nodes(self.units) {
            let Kind::Function(declared) = &node.kind else {
                continue;
            };
            let symbol = &declared.mangled;
            declarations.push((node.id, unit, symbol));
            if let Some(body) = node.body() {
                symbols.insert((Some(unit), symbol), self.functions.len());
                if !declared.is_static {
                    symbols.insert((None, symbol), self.functions.len());
                }
                self.functions.push(Function {
                    unit,
                    node,
                    body,
                    is_kernel: declared.is_kernel,
                    is_lambda: declared.is_lambda,
                    result: result(body),
                });
            }
        }
        for (id, unit, symbol) in declarations {
            let index = (symbols.get(&(Some(unit), symbol))).or(symbols.get(&(None, symbol)));
            self.definitions.extend(index.map(|&index| (id, index)));
        }
    }

    /// A variable is exposed by any use of its name that is not known to be a read or a write of
    /// it. `accessed` gathers the references that are, and parents come before their children.
    fn note_exposure(&mut self, node: &'a Node, accessed: &mut HashSet<Id>) {
        let path = node.loaded().or(node.modified()).and_then(Path::of);
        accessed.extend(path.and_then(|it| it.variable()).map(|it| it.id));
        self.has_sealed_code |= node.kind == Kind::Sealed;
        self.has_unseen_code |= matches!(node.kind, Kind::Unseen(_));
        if let Kind::Lambda(_) = node.kind {
            accessed.extend(node.children.iter().map(|it| it.id));
        }
        let exposed = match node.kind {
            Kind::Sealed => node.descendants().collect(),
            Kind::Reference(_) if !accessed.contains(&node.id) => vec![node],
            _ => return,
        };
        for id in exposed.into_iter().filter_map(Node::referent) {
            let variable = self.variable(id);
            self.exposed.extend(variable.map(|it| (id, it.ty.space)));
        }
    }

    /// A lambda takes along the span of a pointer that never changes. Any other variable that it
    /// captures is reached from two functions, as through a pointer.
    fn note_captures(&mut self) {
        let lambdas = nodes(self.units).filter(|it| matches!(it.1.kind, Kind::Lambda(_)));
        for id in lambdas
            .flat_map(|it| &it.1.children)
            .filter_map(Node::referent)
        {
            let variable = self.variable(id);
            let is_carried = |it: &&Node| has_span(&it.ty) && !self.modified.contains(&id);
            let exposed = variable.filter(|it| !is_carried(it));
            self.exposed.extend(exposed.map(|it| (id, it.ty.space)));
        }
    }

    /// As the source has it.
    pub fn name_of(&self, function: &Function) -> String {
        match &function.node.kind {
            Kind::Function(symbol) if !symbol.is_lambda => {
                let text = &self.units[function.unit].text;
                text.quote(&(symbol.name_at..symbol.name_at + function.node.name.len()))
            }
            _ => function.node.name.clone(),
        }
    }

    pub fn is_cpp(&self) -> bool {
        self.units.iter().any(|it| it.language.is_cpp)
    }

    /// Notes a pointer to a literal. `not_addresses` gathers those that are only subscripted or printed.
    fn note_unnamed(&mut self, node: &'a Node, not_addresses: &mut HashSet<Id>) {
        let is_unnamed = |it: &&Node| !not_addresses.contains(&node.id) && Path::of(it).is_none();
        match addressed(node).filter(is_unnamed).map(|it| it.ty.space) {
            Some(Some(Space::Constant)) => self.has_strings = true,
            Some(_) => self.has_foreign_pointers = true,
            None => {}
        }
        let operands = match node.kind {
            Kind::Subscript => std::slice::from_ref(operands(node).0),
            // These may take a pointer, but touch no memory that is ours to check.
            Kind::Call
                if let Callee::BuiltIn(_, BuiltIn::Inert | BuiltIn::Print) = self.callee(node) =>
            {
                node.arguments()
            }
            _ => &[],
        };
        let operands = operands.iter().map(Node::bare);
        let decayed = operands.filter(|it| it.kind == Kind::Cast(Cast::Decay));
        not_addresses.extend(decayed.map(|it| it.id));
    }

    /// `read_through` gathers the references to pointers that only serve to read an element.
    fn note_use(&mut self, node: &'a Node, read_through: &mut HashSet<Id>) {
        let variable = node
            .modified()
            .and_then(|it| Path::of(it)?.variable()?.referent());
        self.modified.extend(variable);
        if let Some(Root::Pointer { base, .. }) = node.loaded().and_then(Path::of).map(|it| it.root)
        {
            read_through.extend(base.bare().loaded().map(|it| it.bare().id));
        }
        if let Kind::Reference(id) = node.kind
            && !read_through.contains(&node.id)
        {
            self.handed_on.insert(id);
        }
    }

    /// Whether the variable keeps the value that it begins with.
    pub fn is_fixed(&self, id: Id) -> bool {
        !self.modified.contains(&id) && !self.exposed.contains_key(&id)
    }

    /// Whether the source alone gives its value. Such an expression may stand where only a constant
    /// can, and whatever it comes to is meant.
    pub fn is_constant(&self, node: &'a Node) -> bool {
        match node.kind {
            Kind::Reference(id) => self.variable(id).is_some_and(|it| {
                let is_fixed = it.ty.is_const || it.ty.space == Some(Space::Constant);
                let is_earlier =
                    |value: &Node| it.is_variable() && !value.range.contains(&node.range.start);
                let value = it.children.first().filter(|it| is_fixed && is_earlier(it));
                it.ty.number().is_some() && value.is_some_and(|it| self.is_constant(it))
            }),
            Kind::Call => {
                let is_built_in = node.children[0].core().name.starts_with("__builtin_");
                is_built_in && node.arguments().iter().all(|it| self.is_constant(it))
            }
            Kind::Block | Kind::Sealed | Kind::Assignment => false,
            Kind::Unseen(_) | Kind::Lambda(_) => false,
            _ => node.children.iter().all(|it| self.is_constant(it)),
        }
    }

    /// Whether nothing is written through this pointer, whatever its type allows.
    pub fn is_only_read(&self, id: Id) -> bool {
        !self.handed_on.contains(&id)
            && !self.exposed.contains_key(&id)
            && !self.has_foreign_pointers
    }

    fn note_call(&mut self, node: &'a Node) {
        match (node.kind == Kind::Call).then(|| self.callee(node)) {
            Some(Callee::Own(index)) if self.functions[index].is_kernel => {
                self.called_kernels.insert(index);
            }
            Some(Callee::BuiltIn(_, BuiltIn::Atomic { .. })) => self.has_atomics = true,
            Some(Callee::BuiltIn(_, BuiltIn::Print)) => self.prints = true,
            _ => {}
        }
    }

    fn note_cast(&mut self, node: &Node) {
        let (Kind::Cast(cast), Some(to)) = (&node.kind, node.ty.pointee()) else {
            return;
        };
        let from = node.children[0].ty.pointee();
        if matches!(cast, Cast::Load | Cast::Decay | Cast::Null) {
            return;
        }
        self.casts_const_away |= !to.is_const && from.is_none_or(|from| from.is_const);
        if from.is_none_or(|from| from.shape != to.shape || to.shape == Shape::Data) {
            self.recasts = true;
            self.smallest_recast = least(self.smallest_recast, self.smallest_part(to));
        }
    }

    fn smallest_part(&self, ty: &Type) -> Option<u8> {
        match ty.innermost() {
            record if record.shape == Shape::Data => self.smallest_field,
            other => other.lane_bytes(),
        }
    }

    /// Whether every pointer into this space leads to an argument or a variable.
    pub fn knows_all_of(&self, space: Option<Space>) -> bool {
        // C++ takes addresses where the source shows none, and makes objects that are no variables.
        let is_addressed = |it: &Option<Space>| *it == space;
        let hides_objects = self.is_cpp()
            && (space == Some(Space::Private)
                || self.has_unseen_code && self.exposed.values().any(is_addressed));
        !(self.has_foreign_pointers
            || hides_objects
            || self.has_strings && space == Some(Space::Constant))
    }

    /// The bytes that a cell of shadow memory may stand for, in memory of this type.
    pub fn grain(&self, ty: &Type) -> u8 {
        least(self.smallest_part(ty), self.smallest_recast).map_or(4, |bytes| bytes.min(4))
    }

    pub fn variable(&self, id: Id) -> Option<&'a Node> {
        Some(self.variables.get(&id)?.1)
    }

    /// The index of the function that this declares, if the program defines it.
    pub fn definition(&self, declaration: Id) -> Option<usize> {
        self.definitions.get(&declaration).copied()
    }

    pub fn callee(&self, call: &'a Node) -> Callee<'a> {
        let function = call.children[0].core();
        match function.referent().and_then(|id| self.definition(id)) {
            Some(index) => Callee::Own(index),
            None => Callee::BuiltIn(&function.name, BuiltIn::named(&function.name)),
        }
    }

    /// The variable that this names, if it is a pointer, image or sampler that changes only by
    /// assignments to its name. Another variable can then carry its span.
    pub fn tracked(&self, lvalue: &Node) -> Option<Id> {
        lvalue.referent().filter(|&id| self.is_tracked(id))
    }

    pub fn is_tracked(&self, id: Id) -> bool {
        let has_span = |variable: &Node| match variable.kind {
            Kind::Parameter => has_span(&variable.ty),
            _ => variable.ty.is_pointer() && variable.ty.space == Some(Space::Private),
        };
        self.variable(id).is_some_and(has_span) && !self.exposed.contains_key(&id)
    }
}

impl<'a> Function<'a> {
    /// Its variables in local memory.
    pub fn locals(&self) -> impl Iterator<Item = &'a Node> {
        let variables = self.body.descendants().filter(|it| it.is_variable());
        variables.filter(|it| it.ty.space == Some(Space::Local))
    }

    pub fn returns_pointer(&self) -> bool {
        self.result.is_some_and(Type::is_pointer)
    }

    /// Whether it declares what only a kernel may, so that it cannot be copied as a helper.
    pub fn needs_to_be_kernel(&self) -> bool {
        (self.body.descendants()).any(|it| it.is_variable() && it.ty.space != Some(Space::Private))
    }
}

/// Whether a parameter of this type comes with a span.
pub fn has_span(ty: &Type) -> bool {
    ty.is_pointer() || matches!(ty.shape, Shape::Image { .. } | Shape::Sampler)
}

fn result(node: &Node) -> Option<&Type> {
    match node.kind {
        Kind::Return => Some(&*node.children.first()?.ty).filter(|it| it.shape != Shape::Void),
        Kind::Sealed => None,
        _ => node.children.iter().find_map(result),
    }
}

fn nodes(units: &[Unit]) -> impl Iterator<Item = (usize, &Node)> {
    units.iter().enumerate().flat_map(|(index, unit)| {
        let nodes = unit.items.iter().flat_map(Node::descendants);
        nodes.map(move |node| (index, node))
    })
}

fn least(a: Option<u8>, b: Option<u8>) -> Option<u8> {
    a.into_iter().chain(b).min()
}

fn makes_foreign_pointer(node: &Node, fields_point: bool) -> bool {
    let holds_pointer = |ty: &Type| ty.may_hold_pointer(fields_point);
    match node.kind {
        Kind::Cast(Cast::Load) => {
            let lvalue = &node.children[0];
            let is_literal = lvalue.bare().kind == Kind::Unnamed;
            // A generic pointer to shared memory counts where it is made.
            holds_pointer(&node.ty)
                && !matches!(lvalue.ty.space, None | Some(Space::Private))
                && !is_literal
        }
        Kind::Cast(Cast::FromInteger) => {
            !(node.descendants()).any(|it| it.kind == Kind::Cast(Cast::ToInteger))
        }
        Kind::Cast(cast @ (Cast::Reinterpret | Cast::ChangeSpace)) => {
            let (to, from) = (node.ty.pointee(), node.children[0].ty.pointee());
            let differ = |(to, from): &(&Type, &Type)| {
                let was_shared = !matches!(from.space, None | Some(Space::Private));
                to.shape != from.shape
                    || holds_pointer(to) != holds_pointer(from)
                    || cast == Cast::ChangeSpace && was_shared
            };
            let pointees = to.zip(from).filter(differ);
            pointees.is_some_and(|(to, from)| holds_pointer(to) || holds_pointer(from))
        }
        Kind::Record { is_union: true } => node.children.iter().any(|it| holds_pointer(&it.ty)),
        Kind::Function(ref symbol) if symbol.is_kernel => {
            (node.parameters()).any(|it| !it.ty.is_pointer() && holds_pointer(&it.ty))
        }
        Kind::Assembly | Kind::Sealed | Kind::Unseen(Reach::Anything) => true,
        // It may load one from the memory that it is given.
        Kind::Unseen(Reach::Memory) => node.children.iter().any(|operand| {
            let given = operand.as_written().ty.pointee().unwrap_or(&operand.ty);
            given.space == Some(Space::Global) && holds_pointer(given)
        }),
        _ => false,
    }
}
