//! Has clang measure a unit's pointers, arrays and `sizeof`s where they stand.
//!
//! A second reading of the unit has a typedef beside each such expression, whose array lengths are
//! the answers. So no name is taken out of its scope, and no layout is worked out here.

use super::{Cast, Id, Kind, Node, Shape, Text};
use crate::clang::dump;
use crate::syntax::lexer::words;
use clwhy_launch::instrumented::Space;
use std::collections::HashMap;
use std::ops::Range;

/// How the typedefs' names begin.
pub const QUESTION: &str = "clwhy_size_";

#[derive(Default)]
pub struct Sizes(HashMap<Subject, Vec<u64>>);

/// One answer serves all references to a variable.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Subject {
    Variable(Id),
    Expression(Range<usize>),
}

/// What a pointer points to, or an array holds.
#[derive(Clone, Copy)]
pub struct Element {
    pub bytes: u64,
    pub alignment: u64,
}

impl Subject {
    fn of(node: &Node) -> Self {
        let mut node = node.bare();
        while let Kind::Cast(Cast::Load | Cast::Decay) = node.kind {
            node = node.children[0].bare();
        }
        (node.referent()).map_or_else(|| Self::Expression(node.range.clone()), Self::Variable)
    }
}

impl Sizes {
    /// The size of an lvalue, or the value of a `sizeof`.
    pub fn bytes(&self, node: &Node) -> Option<u64> {
        self.0.get(&Subject::of(node))?.first().copied()
    }

    /// Where an integer lies in the struct variable that it is a member of.
    pub fn offset(&self, member: &Node) -> Option<u64> {
        let &[_, after] = &self.0.get(&Subject::of(member))?[..] else {
            return None;
        };
        Some(after - 1)
    }

    /// Of a pointer or an array, before any conversion that its place implies.
    pub fn element(&self, node: &Node) -> Option<Element> {
        self.element_of(&Subject::of(node.as_written()))
    }

    /// Of a parameter that its function uses.
    pub fn element_of_parameter(&self, parameter: &Node) -> Option<Element> {
        self.element_of(&Subject::Variable(parameter.id))
    }

    fn element_of(&self, subject: &Subject) -> Option<Element> {
        let &[_, bytes @ (1..), alignment] = &self.0.get(subject)?[..] else {
            return None;
        };
        Some(Element { bytes, alignment })
    }
}

#[derive(Default)]
pub struct SizeQuestions {
    numbers: HashMap<Subject, usize>,
    /// Text to put before each of these offsets, in order.
    insertions: Vec<(usize, String)>,
}

impl SizeQuestions {
    pub fn about(items: &[Node], text: &Text) -> Self {
        let mut questions = Self::default();
        let is_function = |it: &&Node| matches!(it.kind, Kind::Function(_));
        let functions = items.iter().filter(is_function);
        functions.for_each(|function| questions.visit(text, function, false));
        questions.insertions.sort_by_key(|it| it.0);
        questions
    }

    fn visit(&mut self, text: &Text, node: &Node, is_addressed: bool) {
        // Its initializer has to stay a constant.
        if node.is_variable() && node.ty.space != Some(Space::Private) {
            return;
        }
        let (subject, number) = (Subject::of(node), self.numbers.len());
        let lengths = Self::lengths(text, node, is_addressed);
        let lengths = lengths.filter(|_| !self.numbers.contains_key(&subject));
        if let Some(lengths) = &lengths {
            self.numbers.insert(subject, number);
            let question = format!("({{ typedef char {QUESTION}{number}{lengths}; }})");
            let opening = format!(" __builtin_choose_expr(0, {question}, (");
            self.insertions.push((node.range.start, opening));
        }
        let passes_on = is_addressed && node.kind == Kind::Parentheses;
        for child in &node.children {
            self.visit(text, child, passes_on || node.is_unary("&"));
        }
        (self.insertions).extend(lengths.map(|_| (node.range.end, "))".to_owned())));
    }

    fn lengths(text: &Text, node: &Node, is_addressed: bool) -> Option<String> {
        let is_explicit = |it: &Node| it.children[0].range != it.range;
        let is_expression = match node.kind {
            Kind::Unevaluated => node.name == "sizeof",
            Kind::Cast(_) => is_explicit(node),
            Kind::Reference(_) | Kind::Unary { .. } | Kind::Binary | Kind::Assignment => true,
            Kind::Conditional | Kind::Subscript | Kind::Member { .. } | Kind::Call => true,
            _ => false,
        };
        let code = Some(text.at(&node.range)).filter(|it| is_expression && !it.is_empty())?;
        let element = match &node.ty.shape {
            _ if node.kind == Kind::Unevaluated => return Some(format!("[{code}]")),
            Shape::Pointer(element) | Shape::Array(element, _) => element.innermost(),
            Shape::Integer { .. } if let Some((variable, members)) = member_of_variable(node) => {
                return Some(format!(
                    "[sizeof({code})][1 + __builtin_offsetof(__typeof__({variable}), {members})]"
                ));
            }
            _ => return is_addressed.then(|| format!("[sizeof({code})]")),
        };
        // The size of a pointer is the device's own.
        let has_size = element.shape != Shape::Void && !element.is_pointer();
        has_size.then(|| {
            format!("[sizeof({code})][sizeof *({code})][__alignof__(__typeof__(*({code})))]")
        })
    }

    /// The unit with the typedefs in it. None if nothing is asked.
    pub fn source(&self, text: &Text) -> Option<String> {
        let (code, mut source, mut copied) = (&text.code, String::new(), 0);
        for (offset, insertion) in &self.insertions {
            source += &code[copied..*offset];
            source += insertion;
            copied = *offset;
        }
        (!source.is_empty()).then(|| [&text.prelude, &source, &code[copied..]].concat())
    }

    /// `dump` has clang's tree of each typedef, or of the whole unit. One that clang refused stays
    /// without an answer.
    pub fn answered(self, dump: &str, is_whole: bool) -> Sizes {
        let trees: Vec<_> = match is_whole {
            true => dump::unit(dump).into_iter().collect(),
            false => dump::trees(dump).map_while(Result::ok).collect(),
        };
        let typedefs = trees.iter().flat_map(|it| it.descendants());
        // In the pattern of a template, the lengths are still expressions.
        let is_answer = |it: &&dump::Raw| {
            it.kind == "TypedefDecl" && !it.is_invalid && !it.ty.qual_type.contains('(')
        };
        let valid = typedefs.filter(is_answer);
        let mut answers: HashMap<_, _> = valid.map(|it| (&*it.name, &it.ty.qual_type)).collect();
        let answer = |(subject, number)| {
            let array = answers.remove(&*format!("{QUESTION}{number}"))?;
            let lengths = words(array).filter_map(|it| it.parse().ok());
            Some((subject, lengths.collect()))
        };
        Sizes(self.numbers.into_iter().filter_map(answer).collect())
    }
}

/// For `a.b.c`, these are `a` and `b.c`.
fn member_of_variable(node: &Node) -> Option<(&str, String)> {
    let is_named = node.kind == Kind::Member { is_arrow: false } && !node.name.is_empty();
    let whole = node.children.first().filter(|_| is_named)?.bare();
    match whole.referent() {
        Some(_) => Some((&whole.name, node.name.clone())),
        None => member_of_variable(whole).map(|(variable, it)| (variable, it + "." + &node.name)),
    }
}
