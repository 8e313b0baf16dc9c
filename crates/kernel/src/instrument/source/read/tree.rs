//! The syntax tree, with no more distinctions than the rewriter draws.

use super::Type;
use clwhy_launch::instrumented::Space;
use itertools::Itertools;
use std::ops::Range;
use std::rc::Rc;

/// Unique in the whole program.
pub type Id = u32;

#[derive(Debug, Default)]
pub struct Node {
    pub id: Id,
    pub kind: Kind,
    /// Empty for what the source only implies. A statement has its semicolon, a loop its pragmas.
    pub range: Range<usize>,
    pub ty: Rc<Type>,
    /// Its type as the source names it, for messages.
    pub spelled: Rc<str>,
    /// What it declares or refers to; its operator; its digits; or clang's name for [`Kind::Other`].
    pub name: String,
    pub children: Vec<Node>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    /// Its children are its parameters and then its body, if it has one.
    Function(Symbol),
    Parameter,
    /// Its child is its initializer.
    Variable {
        /// Whether it outlives a work-item.
        is_static: bool,
    },
    Record {
        is_union: bool,
    },
    Field,

    Block,
    Declarations,
    /// An expression and a semicolon.
    Statement,
    If,
    /// Start, condition, step and body, of which the first three may be absent.
    For,
    While,
    Do,
    Switch,
    /// A `case` or `default`, whose last child is its statement.
    Case,
    Label,
    /// A loop with an attribute.
    Attributed,
    Return,
    Break,
    Continue,
    Goto,
    Assembly,

    /// To the declaration with this id.
    Reference(Id),
    /// A literal or an enumerator.
    Integer,
    Parentheses,
    Cast(Cast),
    Unary {
        is_postfix: bool,
    },
    Binary,
    /// `=` or a compound assignment.
    Assignment,
    Conditional,
    Subscript,
    Member {
        is_arrow: bool,
    },
    Swizzle,
    Call,
    List,
    /// A string or a compound literal: an object without a name.
    Unnamed,
    /// Never run: `sizeof`, a case's value.
    Unevaluated,
    /// A block literal or a generic selection, which stays as it is written.
    Sealed,
    /// It runs C++ that stays as it is written, such as a constructor. Its children are its operands,
    /// or else stand for the variables that it names.
    Unseen(Reach),
    /// Of the function with this id. Its children stand for the variables that it captures.
    Lambda(Id),
    /// Its child is bound to a reference, and has no address that the source could take.
    Bound {
        /// Whether the child is sure to be a whole object, such as a temporary one.
        is_whole: bool,
    },
    Other,
    #[default]
    Absent,
}

/// What code that is not rewritten may do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// It uses only variables and their members, which need no check.
    #[default]
    Variables,
    /// It goes through pointers or indices.
    Memory,
    /// It may also synchronize, print, or make pointers of its own.
    Anything,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    pub name_at: usize,
    /// Tells overloads apart.
    pub mangled: String,
    pub is_kernel: bool,
    pub is_static: bool,
    pub is_lambda: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cast {
    Load,
    Decay,
    Null,
    /// Between pointers of one address space, or to the same type.
    Reinterpret,
    ChangeSpace,
    /// From a pointer to a class.
    ToBase,
    FromInteger,
    ToInteger,
    /// Between integers.
    Resize,
    Other,
}

impl Node {
    /// Without parentheses.
    pub fn bare(&self) -> &Node {
        match self.kind {
            Kind::Parentheses => self.children[0].bare(),
            _ => self,
        }
    }

    /// Without parentheses and casts.
    pub fn core(&self) -> &Node {
        match self.kind {
            Kind::Parentheses | Kind::Cast(_) => self.children[0].core(),
            _ => self,
        }
    }

    /// A value before the conversions that its place implies.
    pub fn as_written(&self) -> &Node {
        match self.kind {
            Kind::Cast(Cast::Load | Cast::Decay) => self,
            Kind::Cast(_) if self.children[0].range == self.range => self.children[0].as_written(),
            _ => self,
        }
    }

    pub fn is_unary(&self, operator: &str) -> bool {
        matches!(self.kind, Kind::Unary { .. }) && self.name == operator
    }

    /// What it assigns, increments or decrements.
    pub fn modified(&self) -> Option<&Node> {
        let modifies = self.kind == Kind::Assignment || self.is_unary("++") || self.is_unary("--");
        modifies.then(|| &self.children[0])
    }

    /// The declaration that it names, in parentheses or not.
    pub fn referent(&self) -> Option<Id> {
        match self.bare().kind {
            Kind::Reference(id) => Some(id),
            _ => None,
        }
    }

    pub fn is_loop(&self) -> bool {
        matches!(self.kind, Kind::For | Kind::While | Kind::Do)
    }

    /// The name of its type without qualifiers: `float[9]`, or `float4` for `const global float4 *`.
    pub fn type_name(&self) -> String {
        let is_qualifier =
            |it: &&str| it.starts_with("__") || ["const", "volatile", "restrict"].contains(it);
        let pointee = self.spelled.rsplit_once('*');
        let pointee = pointee.filter(|_| self.ty.is_pointer());
        let words = pointee.map_or(&*self.spelled, |it| it.0).split(' ');
        let mut words = words.filter(|it| !it.is_empty() && !is_qualifier(it));
        words.join(" ").replace("*__private", "*")
    }

    /// What it reads.
    pub fn loaded(&self) -> Option<&Node> {
        (self.kind == Kind::Cast(Cast::Load)).then(|| &self.children[0])
    }

    /// Whether it runs code whose accesses are not checked.
    pub fn hides_accesses(&self) -> bool {
        matches!(self.kind, Kind::Unseen(Reach::Memory | Reach::Anything))
    }

    pub fn is_variable(&self) -> bool {
        matches!(self.kind, Kind::Variable { .. })
    }

    /// Of a function or a switch, if it is a block.
    pub fn body(&self) -> Option<&Node> {
        self.children.last().filter(|it| it.kind == Kind::Block)
    }

    /// Of a call.
    pub fn arguments(&self) -> &[Node] {
        &self.children[1..]
    }

    /// Of a function.
    pub fn parameters(&self) -> impl Iterator<Item = &Node> {
        (self.children.iter()).filter(|child| child.kind == Kind::Parameter)
    }

    /// Itself and all below it that can run, parents first.
    pub fn descendants(&self) -> impl Iterator<Item = &Node> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let node = pending.pop()?;
            pending.extend(node.children.iter().rev());
            Some(node)
        })
    }

    /// The same, without what stays as it is written.
    pub fn rewritable(&self) -> impl Iterator<Item = &Node> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let node = pending.pop()?;
            let stays = node.kind == Kind::Sealed
                || node.is_variable() && node.ty.space != Some(Space::Private);
            pending.extend(node.children.iter().rev().filter(|_| !stays));
            Some(node)
        })
    }

    /// Of a loop, a branch or a conditional expression.
    pub fn condition(&self) -> Option<&Node> {
        let position = match self.kind {
            Kind::If | Kind::While | Kind::Switch | Kind::Conditional => 0,
            Kind::For | Kind::Do => 1,
            _ => return None,
        };
        self.children
            .get(position)
            .filter(|it| it.kind != Kind::Absent)
    }

    /// Of a loop's body or step: the parts that run in each round that is followed by another.
    pub fn certain_parts(&self) -> impl Iterator<Item = &Node> {
        let may_skip = self
            .descendants()
            .any(|it| matches!(it.kind, Kind::Continue | Kind::Goto));
        let mut pending = Vec::from_iter((!may_skip).then_some(self));
        std::iter::from_fn(move || {
            let node = pending.pop()?;
            let branches = node.is_loop()
                || matches!(
                    node.kind,
                    Kind::If | Kind::Conditional | Kind::Switch | Kind::Sealed
                )
                || node.kind == Kind::Binary && matches!(&node.name[..], "&&" | "||");
            pending.extend(node.children.iter().filter(|_| !branches));
            Some(node)
        })
    }

    /// Whether it may be evaluated twice, or where it was not meant to be.
    pub fn is_harmless(&self) -> bool {
        self.descendants().all(|node| match node.kind {
            Kind::Binary => !matches!(&node.name[..], "/" | "%"),
            Kind::Unary { .. } => node.modified().is_none() && node.name != "*",
            Kind::Member { is_arrow } => !is_arrow,
            Kind::Swizzle => !node.children[0].ty.is_pointer(),
            Kind::Assignment | Kind::Subscript | Kind::Call | Kind::Block | Kind::Sealed => false,
            Kind::Unseen(_) | Kind::Lambda(_) => false,
            _ => true,
        })
    }
}
