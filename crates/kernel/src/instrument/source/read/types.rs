//! Reads the shapes of types, which tell the rewriter what to do with a value.
//!
//! Clang resolves the outermost type of each node, and prints what lies behind a pointer as it was
//! written. Whatever is not plain there is data of unknown make-up. No check rests on a size from
//! here: the device's compiler gives those that the checks use, and [`super::sizes`] the prover's.

use crate::syntax::lexer::{is_word, words};
use clwhy_launch::instrumented::Space;
use clwhy_launch::number::{NumberKind, NumberType, Scalar};
use std::collections::HashMap;
use std::rc::Rc;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Type {
    pub shape: Shape,
    /// None for a value, and in the generic address space.
    pub space: Option<Space>,
    pub is_const: bool,
    /// A reference has the shape of a pointer.
    pub is_reference: bool,
    /// Whether it is [`Shape::Data`] that is known to hold no pointer.
    is_plain_data: bool,
    /// Of a vector.
    lane_kind: Option<NumberKind>,
    /// Of a struct whose fields are known.
    fields: Option<Fields>,
}

/// Each has its name.
type Fields = Rc<[(String, Rc<Type>)]>;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Shape {
    Integer {
        bytes: u8,
        signed: bool,
    },
    Bool,
    /// Of so many bytes.
    Float(u8),
    Vector {
        lane_bytes: u8,
        lanes: u8,
    },
    Pointer(Rc<Type>),
    Array(Rc<Type>, Option<u64>),
    /// A struct, a union, an enumeration, or any other value whose make-up is not known.
    Data,
    Image {
        /// Such as `image2d_t`.
        name: String,
        is_writable: bool,
    },
    Sampler,
    Void,
    /// An event, a queue, a function, a block.
    #[default]
    Opaque,
}

impl Type {
    pub fn pointee(&self) -> Option<&Type> {
        match &self.shape {
            Shape::Pointer(pointee) => Some(pointee),
            _ => None,
        }
    }

    pub fn pointee_space(&self) -> Option<Space> {
        self.pointee()?.space
    }

    /// That of an array, if it is declared.
    pub fn length(&self) -> Option<u64> {
        match self.shape {
            Shape::Array(_, length) => length,
            _ => None,
        }
    }

    pub fn is_pointer(&self) -> bool {
        self.pointee().is_some()
    }

    /// `any_field_points` settles it for a record that is not known.
    pub fn may_hold_pointer(&self, any_field_points: bool) -> bool {
        let ty = self.innermost();
        ty.is_pointer() || any_field_points && ty.shape == Shape::Data && !ty.is_plain_data
    }

    pub fn is_array(&self) -> bool {
        matches!(self.shape, Shape::Array(..))
    }

    /// Itself, or what an array is made of in the end.
    pub fn innermost(&self) -> &Type {
        match &self.shape {
            Shape::Array(element, _) => element.innermost(),
            _ => self,
        }
    }

    /// The size of a number, or of one lane of a vector.
    pub fn lane_bytes(&self) -> Option<u8> {
        match self.shape {
            Shape::Integer { bytes, .. } | Shape::Float(bytes) => Some(bytes),
            Shape::Vector { lane_bytes, .. } => Some(lane_bytes),
            Shape::Bool => Some(1),
            _ => None,
        }
    }

    /// None unless it is a scalar or a vector of OpenCL C's own.
    pub fn number(&self) -> Option<NumberType> {
        let (kind, lanes) = match self.shape {
            Shape::Integer { signed: true, .. } => (NumberKind::Signed, 1),
            Shape::Integer { .. } => (NumberKind::Unsigned, 1),
            Shape::Float(_) => (NumberKind::Float, 1),
            Shape::Vector { lanes, .. } => (self.lane_kind?, lanes),
            _ => return None,
        };
        let number = NumberType {
            scalar: Scalar::new(kind, self.lane_bytes()?),
            lanes,
        };
        matches!(lanes, 1..=4 | 8 | 16).then_some(number)
    }

    pub fn float(&self) -> Option<NumberType> {
        self.number().filter(|it| it.scalar.is_float())
    }

    /// The numbers in a struct or an array, each after what selects it: `.corners[2].x`.
    pub fn numbers(&self) -> Box<dyn Iterator<Item = (String, NumberType)> + '_> {
        fn within(selector: String, part: &Type) -> impl Iterator<Item = (String, NumberType)> {
            part.numbers()
                .map(move |(rest, number)| (format!("{selector}{rest}"), number))
        }
        match (&self.shape, &self.fields) {
            (Shape::Array(element, length), _) if element.numbers().next().is_some() => {
                Box::new((0..length.unwrap_or(0)).flat_map(|it| within(format!("[{it}]"), element)))
            }
            (Shape::Data, Some(fields)) => {
                let named = fields.iter().filter(|it| !it.0.is_empty());
                Box::new(named.flat_map(|(name, ty)| within(format!(".{name}"), ty)))
            }
            _ => Box::new(self.number().map(|it| (String::new(), it)).into_iter()),
        }
    }

    /// None where it is the device's compiler that lays it out.
    pub fn bytes(&self) -> Option<u64> {
        match &self.shape {
            Shape::Array(element, length) => element.bytes()?.checked_mul((*length)?),
            Shape::Vector { lane_bytes, lanes } => {
                Some(u64::from(*lane_bytes) * u64::from(*lanes).next_power_of_two())
            }
            Shape::Bool => None,
            _ => self.lane_bytes().map(u64::from),
        }
    }

    fn qualify(&mut self, word: &str) -> bool {
        match word {
            "const" => self.is_const = true,
            "__global" => self.space = Some(Space::Global),
            "__constant" => self.space = Some(Space::Constant),
            "__local" => self.space = Some(Space::Local),
            "__private" => self.space = Some(Space::Private),
            "volatile" | "restrict" | "__restrict" | "__generic" | "__read_only"
            | "__write_only" | "__read_write" => {}
            _ => return false,
        }
        true
    }

    pub fn pointer_to(pointee: Rc<Self>) -> Rc<Self> {
        Rc::new(Self::of(Shape::Pointer(pointee)))
    }

    /// Clang prints `T *` as it does an array of pointers, if `T` stands for an array. This is the
    /// pointer that was meant.
    pub fn as_pointer_to_array(&self) -> Option<Self> {
        let Shape::Array(element, length) = &self.shape else {
            return self.is_pointer().then(|| self.clone());
        };
        let mut pointer = element.as_pointer_to_array()?;
        pointer.shape = Shape::Pointer(array(pointer.pointee()?.clone(), *length).into());
        Some(pointer)
    }

    fn of(shape: Shape) -> Self {
        Self {
            shape,
            ..Self::default()
        }
    }
}

#[derive(Default)]
pub struct Types {
    /// There a class goes by its name alone, as a typedef does.
    is_cpp: bool,
    typedefs: HashMap<String, Rc<Type>>,
    known: HashMap<String, Rc<Type>>,
    /// For each tag, whether all its definitions are free of pointers. The latest record without a
    /// name is under the empty one.
    plain_records: HashMap<String, bool>,
    /// The same for their fields. None for a union, or a tag with several definitions.
    fields: HashMap<String, Option<Fields>>,
}

impl Types {
    pub fn of_cpp() -> Self {
        Self {
            is_cpp: true,
            ..Self::default()
        }
    }

    /// `parts` are its bases and fields. They are kept if code anywhere may name them.
    pub fn define_class(&mut self, name: &str, parts: Fields, is_open: bool) {
        let class = Rc::new(Type {
            is_plain_data: !parts.iter().any(|it| it.1.may_hold_pointer(true)),
            fields: is_open.then_some(parts),
            ..Type::of(Shape::Data)
        });
        match name {
            "" => _ = self.typedefs.insert(String::new(), class),
            _ => self.define_as(name, class),
        }
    }

    /// With no fields if it is only declared.
    pub fn define_record(&mut self, tag: &str, fields: Fields, is_union: bool) {
        let points = fields.iter().map(|it| it.1.may_hold_pointer(true)).max();
        if !fields.is_empty() {
            let own = Some(fields).filter(|_| !is_union);
            let is_only = tag.is_empty() || self.fields.get(tag).is_none_or(|it| *it == own);
            self.fields.insert(tag.to_owned(), own.filter(|_| is_only));
        }
        let is_plain = self.plain_records.entry(tag.to_owned()).or_insert(true);
        *is_plain = (*is_plain || tag.is_empty()) && points == Some(false);
        self.known.clear();
    }

    pub fn define(&mut self, name: &str, spelled: &str) {
        // A record without a name takes that of its typedef.
        if spelled.strip_prefix("struct ") == Some(name) && !self.plain_records.contains_key(name) {
            let is_plain = self.plain_records.get("") == Some(&true);
            self.plain_records.insert(name.to_owned(), is_plain);
            self.fields
                .insert(name.to_owned(), self.fields.get("").cloned().flatten());
        }
        let is_new = self.is_cpp && !self.typedefs.contains_key(name);
        let names_record = is_new && spelled.strip_prefix("struct ") == Some(name);
        let unnamed = self.typedefs.get("").filter(|_| names_record).cloned();
        let meaning = unnamed.unwrap_or_else(|| self.read(spelled));
        self.define_as(name, meaning);
    }

    fn define_as(&mut self, name: &str, mut meaning: Rc<Type>) {
        match self.typedefs.get(name) {
            Some(before) if *before == meaning => return,
            // A type's text does not say which of the two it means.
            Some(before) => {
                meaning = Rc::new(Type {
                    space: meaning.space.filter(|it| before.space == Some(*it)),
                    is_const: meaning.is_const && before.is_const,
                    is_plain_data: !meaning.may_hold_pointer(true)
                        && !before.may_hold_pointer(true),
                    ..Type::of(Shape::Data)
                })
            }
            None => {}
        }
        self.typedefs.insert(name.to_owned(), meaning);
        self.known.clear();
    }

    pub fn read(&mut self, spelled: &str) -> Rc<Type> {
        if let Some(known) = self.known.get(spelled) {
            return known.clone();
        }
        let tokens: Vec<_> = words(spelled).collect();
        let (base, declarator) = self.base(&tokens);
        let read = Rc::new(derive(base, declarator));
        self.known.insert(spelled.to_owned(), read.clone());
        read
    }

    /// The type that the specifiers name, and the tokens after them.
    fn base<'t>(&self, mut tokens: &'t [&'t str]) -> (Type, &'t [&'t str]) {
        let mut base = Type::default();
        let (mut signed, mut is_odd) = (true, false);
        let is_writable = (tokens.iter()).any(|it| matches!(*it, "__write_only" | "__read_write"));
        loop {
            tokens = match tokens {
                ["__attribute__", rest @ ..] => {
                    let (inside, rest) = group(rest);
                    match (inside, base.lane_bytes()) {
                        (["(", "ext_vector_type", "(", lanes, ..], Some(lane_bytes))
                            if let Ok(lanes) = lanes.parse() =>
                        {
                            base.lane_kind = base.number().map(|it| it.scalar.kind);
                            base.shape = Shape::Vector { lane_bytes, lanes }
                        }
                        _ => is_odd = true,
                    }
                    rest
                }
                ["_Atomic", rest @ ..] => {
                    let (inside, rest) = group(rest);
                    base.shape = self.base(inside).0.shape;
                    rest
                }
                [word, rest @ ..]
                    if ["typeof", "typeof_unqual", "decltype", "_BitInt", "_ExtInt"]
                        .contains(word) =>
                {
                    is_odd = true;
                    group(rest).1
                }
                ["long", "long", rest @ ..] | ["__int128" | "_Complex", rest @ ..] => {
                    is_odd = true;
                    rest
                }
                [
                    "struct" | "class" | "union" | "enum" | "typename" | ":",
                    rest @ ..,
                ] if self.is_cpp => rest,
                ["<", ..] if self.is_cpp => past_template_arguments(tokens),
                ["(", "lambda" | "anonymous" | "unnamed", ..] if self.is_cpp => {
                    (base.shape, base.is_plain_data, base.fields) = (Shape::Data, false, None);
                    group(tokens).1
                }
                [tag @ ("struct" | "union" | "enum"), rest @ ..] => {
                    base.shape = Shape::Data;
                    let is_plain = rest.first().and_then(|it| self.plain_records.get(*it));
                    base.is_plain_data = *tag == "enum" || is_plain == Some(&true);
                    let fields = rest.first().and_then(|it| self.fields.get(*it));
                    base.fields = fields.filter(|_| *tag == "struct").cloned().flatten();
                    past_tag(rest)
                }
                [word, rest @ ..] if is_word(word) => {
                    signed &= *word != "unsigned";
                    if let Some(named) = self.typedefs.get(*word) {
                        base.shape = named.shape.clone();
                        base.space = base.space.or(named.space);
                        base.is_const |= named.is_const;
                        base.is_plain_data = named.is_plain_data;
                        (base.lane_kind, base.fields) = (named.lane_kind, named.fields.clone());
                    } else if !base.qualify(word) {
                        base.shape = match keyword(word, signed, is_writable) {
                            Shape::Opaque if self.is_cpp && !OPAQUE.contains(word) => Shape::Data,
                            shape => shape,
                        };
                        (base.is_plain_data, base.fields) = (false, None);
                    }
                    rest
                }
                _ => break,
            };
        }
        if is_odd {
            (base.shape, base.fields) = (Shape::Data, None);
        }
        (base, tokens)
    }
}

const OPAQUE: [&str; 5] = [
    "event_t",
    "clk_event_t",
    "queue_t",
    "reserve_id_t",
    "nullptr_t",
];

fn keyword(word: &str, signed: bool, is_writable: bool) -> Shape {
    let integer = |bytes| Shape::Integer { bytes, signed };
    match word {
        "char" => integer(1),
        "short" => integer(2),
        "int" | "unsigned" | "signed" => integer(4),
        "long" => integer(8),
        "bool" | "_Bool" => Shape::Bool,
        "half" | "__fp16" | "_Float16" => Shape::Float(2),
        "float" => Shape::Float(4),
        "double" => Shape::Float(8),
        "void" => Shape::Void,
        "sampler_t" => Shape::Sampler,
        _ if word.starts_with("image") => Shape::Image {
            name: word.to_owned(),
            is_writable,
        },
        _ => Shape::Opaque,
    }
}

/// A tag is a name, `(unnamed at ...)`, or several of these joined by `::`.
fn past_tag<'t>(tokens: &'t [&'t str]) -> &'t [&'t str] {
    let rest = match tokens {
        ["(", ..] => group(tokens).1,
        _ => tokens.get(1..).unwrap_or_default(),
    };
    match rest {
        [":", ":", rest @ ..] => past_tag(rest),
        _ => rest,
    }
}

fn past_template_arguments<'t>(tokens: &'t [&'t str]) -> &'t [&'t str] {
    let mut depth = 0;
    let close = tokens.iter().position(|&token| {
        depth += i32::from(token == "<") - i32::from(token == ">");
        depth == 0
    });
    // The name of a lambda has `<stdin>` in it, which is balanced too.
    close.map_or(&[], |it| &tokens[it + 1..])
}

/// What is inside the parentheses that open the tokens, and what follows them.
fn group<'t>(tokens: &'t [&'t str]) -> (&'t [&'t str], &'t [&'t str]) {
    let mut depth = 0;
    let close = tokens.iter().position(|&token| {
        depth += i32::from(token == "(") - i32::from(token == ")");
        depth == 0
    });
    match close {
        Some(close @ 1..) => (&tokens[1..close], &tokens[close + 1..]),
        _ => (&[], &[]),
    }
}

fn array(element: Type, length: Option<u64>) -> Type {
    Type {
        space: element.space,
        is_const: element.is_const,
        ..Type::of(Shape::Array(element.into(), length))
    }
}

/// Applies an abstract declarator.
fn derive(mut base: Type, tokens: &[&str]) -> Type {
    match tokens {
        [] => base,
        ["*", rest @ ..] => derive(Type::of(Shape::Pointer(base.into())), rest),
        ["&", "&", rest @ ..] | ["&", rest @ ..] => {
            let mut reference = Type::of(Shape::Pointer(base.into()));
            reference.is_reference = true;
            let derived = derive(reference, rest);
            derived.as_pointer_to_array().unwrap_or(derived)
        }
        ["[", rest @ ..] => {
            let close = rest.iter().position(|&it| it == "]").unwrap_or(0);
            let length = rest.first().and_then(|it| it.parse().ok());
            array(
                derive(base, rest.get(close + 1..).unwrap_or_default()),
                length,
            )
        }
        ["(", ..] => match group(tokens) {
            (inside, rest @ ["[", ..]) => derive(derive(base, rest), inside),
            _ => Type::default(),
        },
        [word, rest @ ..] if base.qualify(word) => derive(base, rest),
        _ => Type::default(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    #[test]
    fn spaces_and_sizes_are_found_through_typedefs_and_declarators() {
        let mut types = Types::default();
        types.define("float3", "float __attribute__((ext_vector_type(3)))");
        types.define("Row", "__global float3[5]");
        let rows = types.read("const Row (*restrict __private)[2]");
        assert_eq!(rows.space, Some(Space::Private));
        let pointee = rows.pointee().unwrap();
        assert_eq!(pointee.space, Some(Space::Global));
        assert_eq!((pointee.bytes(), pointee.is_const), (Some(160), true));
        let unnamed = types.read("__local struct S::(unnamed at <stdin>:3:1) *__private[4]");
        assert_eq!(unnamed.innermost().pointee().unwrap().shape, Shape::Data);
    }

    #[test]
    fn what_is_not_plain_from_its_text_is_data_of_unknown_size() {
        let mut types = Types::default();
        types.define("Cell", "int");
        types.define("Cell", "unsigned char");
        let vector = "__attribute__((__vector_size__(4 * sizeof(int)))) int";
        for base in ["Cell", "enum E", "long long", "typeof (*a)", vector] {
            let pointer = types.read(&format!("__global {base} *__private"));
            let pointee = pointer.pointee().expect(base);
            assert_eq!(
                (&pointee.shape, pointee.space),
                (&Shape::Data, Some(Space::Global))
            );
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn an_array_has_the_product_of_its_lengths(lengths in prop::collection::vec(1..99_u64, 0..5)) {
            let suffix: String = lengths.iter().map(|length| format!("[{length}]")).collect();
            let array = Types::default().read(&format!("__local unsigned short{suffix}"));
            prop_assert_eq!(array.bytes(), Some(2 * lengths.iter().product::<u64>()));
        }

        #[test]
        fn only_a_star_makes_a_pointer(text in "(int |struct |const |__attribute__|[()\\[\\]:4]){0,12}") {
            prop_assert!(!Types::default().read(&text).innermost().is_pointer());
        }
    }
}
