//! Has each reference used through its address: `r` becomes `(*&r)`, and what is bound to one
//! becomes `*(&(x))`.

use super::Lowering;
use crate::clang::dump::Raw;
use crate::instrument::source::read::cpp::expressions::{
    bare, core, is_call, is_explicit_cast, is_object, is_object_only_in_cpp, is_temporary,
    is_unevaluated, names_reference, whole,
};

pub const THROUGH_ADDRESS: [&str; 2] = ["(*&", ")"];
/// A lambda may not take the address of a variable that it has captured, but may that of this.
const OF_VARIABLE: &str = "&((void)0,";

impl<'a> Lowering<'a> {
    pub(super) fn expression(&mut self, raw: &'a Raw<'a>) {
        match raw.kind {
            _ if is_unevaluated(raw) => {}
            "CXXDefaultArgExpr"
            | "CXXDefaultInitExpr"
            | "SubstNonTypeTemplateParmExpr"
            | "BlockExpr" => {}
            _ if is_call(raw) => self.call(raw),
            "LambdaExpr" => self.lambda(raw),
            _ if names_reference(raw) => {
                self.wrap(raw, [&format!("(*{OF_VARIABLE}"), "))"], |_| {})
            }
            _ if self.declarations.is_reference_field(raw) => {
                self.wrap(raw, THROUGH_ADDRESS, |this| this.owner(raw));
            }
            "MemberExpr" => self.owner(raw),
            _ if is_explicit_cast(raw) && self.has_address(raw) => {
                self.wrap(raw, THROUGH_ADDRESS, |this| this.bind(&raw.inner[0]));
            }
            "ImplicitCastExpr" if raw.cast_kind == "LValueToRValue" => self.value(&raw.inner[0]),
            "ConditionalOperator" if self.has_address(raw) => {
                self.wrap(raw, ["(*(", "))"], |this| this.address(raw));
            }
            "ConditionalOperator" => self.without_hoisting(|this| this.children(raw)),
            "BinaryOperator" if matches!(raw.opcode, "&&" | "||" | ",") => {
                self.without_hoisting(|this| this.children(raw));
            }
            _ => self.children(raw),
        }
    }

    /// For what a member belongs to, which the source may leave out.
    pub(super) fn owner(&mut self, member: &'a Raw<'a>) {
        match core(&member.inner[0]).is_implied {
            true => self.insert(self.range(member).start, "this->"),
            false => self.children(member),
        }
    }

    /// For an object that is only read. A choice between two then needs no address.
    fn value(&mut self, raw: &'a Raw<'a>) {
        match &bare(raw).inner[..] {
            [condition, first, second] if bare(raw).kind == "ConditionalOperator" => {
                self.visit(condition);
                self.without_hoisting(|this| {
                    [first, second].into_iter().for_each(|it| this.value(it))
                });
            }
            _ => self.visit(raw),
        }
    }

    /// Whether `&` gives a pointer that can be followed back to its memory.
    pub(super) fn has_address(&self, raw: &Raw) -> bool {
        let (object, whole) = (bare(raw), whole(raw));
        let is_lvalue = object.value_category == "lvalue" && !self.range(raw).is_empty();
        is_lvalue
            && !is_temporary(raw)
            && match whole.kind {
                "ConditionalOperator" => whole.inner[1..].iter().all(|it| self.has_address(it)),
                _ if is_explicit_cast(whole) => self.has_address(&whole.inner[0]),
                _ if is_call(whole) => self.is_lowered(whole),
                "DeclRefExpr" => whole
                    .referenced_decl
                    .as_ref()
                    .is_some_and(|it| it.kind.contains("Var")),
                "MemberExpr" | "ArraySubscriptExpr" | "UnaryOperator" => {
                    !is_object_only_in_cpp(whole)
                }
                _ => false,
            }
    }

    /// Makes a pointer of an object that has an address.
    pub(super) fn address(&mut self, raw: &'a Raw<'a>) {
        match &bare(raw).inner[..] {
            [condition, first, second] if bare(raw).kind == "ConditionalOperator" => {
                self.visit(condition);
                self.without_hoisting(|this| {
                    [first, second].into_iter().for_each(|it| this.address(it))
                });
            }
            _ if bare(raw).kind == "DeclRefExpr" && !names_reference(bare(raw)) => {
                self.wrap(raw, [OF_VARIABLE, ")"], |_| {})
            }
            _ => self.wrap(raw, ["&(", ")"], |this| this.visit(raw)),
        }
    }

    /// For an argument, an initializer or a result. One that is an object goes to a reference.
    pub(super) fn bind(&mut self, raw: &'a Raw<'a>) {
        match is_object(raw) && self.has_address(raw) {
            true => self.wrap(raw, ["*(", ")"], |this| this.address(raw)),
            false => self.visit(raw),
        }
    }
}
