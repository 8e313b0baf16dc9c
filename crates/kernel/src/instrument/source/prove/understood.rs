//! The constructs that the prover follows.

use crate::instrument::source::divergence::is_choice;
use crate::instrument::source::read::{Kind, Node, Reach, Shape};

/// Clang's names for those that have no effects of their own, and evaluate each operand once.
const PLAIN_VALUES: [&str; 5] = [
    "FloatingLiteral",
    "CharacterLiteral",
    "CXXBoolLiteralExpr",
    "ImplicitValueInitExpr",
    "AsTypeExpr",
];
const UNARY: [&str; 8] = ["+", "-", "~", "!", "*", "&", "++", "--"];
const BINARY: [&str; 19] = [
    "+", "-", "*", "/", "%", "<<", ">>", "&", "|", "^", "<", "<=", ">", ">=", "==", "!=", "&&",
    "||", ",",
];

/// It says nothing of the node's children. The cases of a switch are read with the switch.
pub fn is_understood(node: &Node) -> bool {
    use Kind::*;
    // On vectors, all operands are evaluated.
    if is_choice(node) && matches!(node.ty.shape, Shape::Vector { .. }) {
        return node.descendants().all(|it| it.modified().is_none());
    }
    match (&node.kind, node.children.len()) {
        (Unary { .. }, 1) => UNARY.contains(&&node.name[..]),
        (Binary, 2) => BINARY.contains(&&node.name[..]),
        (Other, _) => PLAIN_VALUES.contains(&&node.name[..]),
        (If, 2 | 3) | (For, 4) | (While | Do | Switch, 2) => true,
        (Return | Variable { .. }, 0 | 1) | (Break | Continue, 0) => true,
        (Block | Declarations | Statement | Attributed | Absent, _) => true,
        (Function(_) | Parameter | Record { .. } | Field, _) => true,
        (Reference(_) | Integer | Unevaluated, 0) => true,
        (Parentheses | Cast(_) | Member { .. } | Swizzle, 1) => true,
        (Assignment | Subscript, 2) | (Conditional, 3) => true,
        (Call | List | Unnamed | Bound { .. } | Unseen(Reach::Variables), _) => true,
        _ => false,
    }
}
