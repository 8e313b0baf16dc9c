//! Takes an lvalue apart: where it starts, and the members and elements that it goes through.

use super::read::{Cast, Kind, Node, Shape};
use clwhy_launch::instrumented::Space;

pub struct Path<'a> {
    pub root: Root<'a>,
    pub steps: Vec<Step<'a>>,
}

#[derive(Clone, Copy)]
pub enum Root<'a> {
    /// The reference to it.
    Variable(&'a Node),
    /// `*base`, `base->` or `base[index]`.
    Pointer {
        base: &'a Node,
        index: Option<&'a Node>,
    },
}

#[derive(Clone, Copy)]
pub enum Step<'a> {
    Member(&'a str),
    /// An array, and an index into it.
    Index(&'a Node, &'a Node),
    /// The whole expression, such as `v.xy`.
    Swizzle(&'a Node),
    /// An index into a vector of so many lanes.
    Lane(&'a Node, u8),
}

impl<'a> Path<'a> {
    /// None for part of a literal or of a function's result.
    pub fn of(lvalue: &'a Node) -> Option<Self> {
        let node = lvalue.bare();
        let start = |root| Self {
            root,
            steps: Vec::new(),
        };
        let pointer = |base, index| start(Root::Pointer { base, index });
        let first = node.children.first();
        let (mut path, step) = match node.kind {
            Kind::Reference(_) => return Some(start(Root::Variable(node))),
            Kind::Unary { .. } if node.name == "*" => return Some(pointer(first?, None)),
            Kind::Member { is_arrow: true } => (pointer(first?, None), Step::Member(&node.name)),
            Kind::Member { .. } => (Self::of(first?)?, Step::Member(&node.name)),
            Kind::Swizzle if first?.ty.is_pointer() => (pointer(first?, None), Step::Swizzle(node)),
            Kind::Swizzle => (Self::of(first?)?, Step::Swizzle(node)),
            Kind::Subscript => {
                let (base, index) = operands(node);
                match (&base.ty.shape, decayed(base)) {
                    (&Shape::Vector { lanes, .. }, _) => {
                        (Self::of(base)?, Step::Lane(index, lanes))
                    }
                    (_, Some(array)) => (Self::of(array)?, Step::Index(array, index)),
                    _ => return Some(pointer(base, Some(index))),
                }
            }
            _ => return None,
        };
        path.steps.push(step);
        Some(path)
    }

    /// None for the generic one.
    pub fn space(&self) -> Option<Space> {
        match self.root {
            Root::Variable(variable) => variable.ty.space,
            Root::Pointer { base, .. } => base.ty.pointee_space(),
        }
    }

    /// The reference to the variable that it lies in.
    pub fn variable(&self) -> Option<&'a Node> {
        match self.root {
            Root::Variable(reference) => Some(reference),
            Root::Pointer { .. } => None,
        }
    }
}

/// The base and the index of a subscript, in whichever order they are written.
pub fn operands(subscript: &Node) -> (&Node, &Node) {
    let (left, right) = (&subscript.children[0], &subscript.children[1]);
    match right.ty.is_pointer() {
        true => (right, left),
        false => (left, right),
    }
}

/// The array that this pointer is the start of.
fn decayed(pointer: &Node) -> Option<&Node> {
    let cast = pointer.bare();
    let array = cast.children.first()?;
    (cast.kind == Kind::Cast(Cast::Decay) && array.ty.is_array()).then_some(array)
}

/// The lvalue that this expression takes the address of, by `&` or as an array decays.
pub fn addressed(node: &Node) -> Option<&Node> {
    (node.kind == Kind::Cast(Cast::Decay) || node.is_unary("&")).then(|| &node.children[0])
}

/// The lanes that an accessor such as `xy`, `s3A` or `hi` picks from these.
pub fn swizzle(from: &[u8], accessor: &str) -> Vec<u8> {
    let half = from.len().div_ceil(2);
    let lanes = from.iter().copied();
    let pick = |position: Option<usize>| from.get(position?).copied();
    match (accessor, accessor.strip_prefix(['s', 'S'])) {
        ("lo", _) => lanes.take(half).collect(),
        ("hi", _) => lanes.skip(half).collect(),
        ("even", _) => lanes.step_by(2).collect(),
        ("odd", _) => lanes.skip(1).step_by(2).collect(),
        (_, Some(digits)) => (digits.chars())
            .filter_map(|digit| pick(digit.to_digit(16).map(|it| it as usize)))
            .collect(),
        _ => (accessor.chars())
            .filter_map(|letter| pick("xyzw".find(letter).or("rgba".find(letter))))
            .collect(),
    }
}
