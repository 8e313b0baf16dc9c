//! What clang's tree says of an expression of C++.

use crate::clang::dump::{Raw, Spelling};
use crate::syntax::lexer::words;
use crate::syntax::parameter::without_template_arguments;

/// Whether it stands for an object, and so can be bound to a reference.
pub fn is_object(raw: &Raw) -> bool {
    matches!(raw.value_category, "lvalue" | "xvalue")
}

pub fn is_reference(ty: &Spelling) -> bool {
    let words: Vec<_> = words(ty.resolved()).collect();
    let outer = without_template_arguments(&words);
    // A function's parameters are in parentheses, and so is the `&` of a reference to an array.
    let mut depth = 0;
    let is_own = |(at, word): (usize, &&str)| {
        depth += i32::from(*word == "(") - i32::from(*word == ")");
        *word == "&" && (depth == 0 || outer[at - 1] == "(")
    };
    outer.iter().enumerate().any(is_own)
}

pub fn is_variable(declaration: &Raw) -> bool {
    matches!(
        declaration.kind,
        "VarDecl" | "ParmVarDecl" | "VarTemplateSpecializationDecl"
    )
}

pub fn names_reference(raw: &Raw) -> bool {
    (raw.referenced_decl.as_ref()).is_some_and(|it| is_variable(it) && is_reference(&it.ty))
}

pub fn is_call(raw: &Raw) -> bool {
    matches!(
        raw.kind,
        "CallExpr" | "CXXMemberCallExpr" | "CXXOperatorCallExpr"
    )
}

pub fn is_construction(raw: &Raw) -> bool {
    matches!(raw.kind, "CXXConstructExpr" | "CXXTemporaryObjectExpr")
}

pub fn is_explicit_cast(raw: &Raw) -> bool {
    raw.kind.ends_with("CastExpr") && !matches!(raw.kind, "ImplicitCastExpr" | "BuiltinBitCastExpr")
}

/// Whether nothing of it runs on the device.
pub fn is_unevaluated(raw: &Raw) -> bool {
    matches!(
        raw.kind,
        "UnaryExprOrTypeTraitExpr"
            | "OffsetOfExpr"
            | "ConstantExpr"
            | "TypeTraitExpr"
            | "SizeOfPackExpr"
            | "CXXNoexceptExpr"
            | "CXXScalarValueInitExpr"
            | "CXXNullPtrLiteralExpr"
            | "GNUNullExpr"
    )
}

/// The one operand of a node that changes neither the text nor which object is meant.
pub fn behind<'r, 'a>(raw: &'r Raw<'a>) -> Option<&'r Raw<'a>> {
    let is_transparent = matches!(raw.kind, "ExprWithCleanups" | "CXXBindTemporaryExpr")
        || raw.kind == "ImplicitCastExpr" && is_object(raw);
    raw.inner.first().filter(|_| is_transparent)
}

/// Without such nodes, and without parentheses.
pub fn bare<'r, 'a>(raw: &'r Raw<'a>) -> &'r Raw<'a> {
    let inner = raw.inner.first().filter(|_| raw.kind == "ParenExpr");
    inner.or(behind(raw)).map_or(raw, bare)
}

/// Without any implied conversion either.
pub fn core<'r, 'a>(raw: &'r Raw<'a>) -> &'r Raw<'a> {
    match bare(raw) {
        cast if cast.kind == "ImplicitCastExpr" => core(&cast.inner[0]),
        other => other,
    }
}

/// What an object is a member of, in the end.
pub fn whole<'r, 'a>(raw: &'r Raw<'a>) -> &'r Raw<'a> {
    match bare(raw) {
        member if member.kind == "MemberExpr" && !member.is_arrow => whole(&member.inner[0]),
        other => other,
    }
}

pub fn is_temporary(raw: &Raw) -> bool {
    whole(raw).kind == "MaterializeTemporaryExpr"
}

/// Whether it is an object in C++ and only a value in C, as the result of an assignment is.
pub fn is_object_only_in_cpp(raw: &Raw) -> bool {
    let raw = bare(raw);
    is_object(raw)
        && match raw.kind {
            "UnaryOperator" => raw.opcode != "*",
            "BinaryOperator" | "CompoundAssignOperator" | "ConditionalOperator" => true,
            _ => false,
        }
}

pub fn body<'r, 'a>(function: &'r Raw<'a>) -> Option<&'r Raw<'a>> {
    function.inner.iter().find(|it| it.kind == "CompoundStmt")
}

pub fn parameters<'r, 'a>(function: &'r Raw<'a>) -> impl Iterator<Item = &'r Raw<'a>> {
    function.inner.iter().filter(|it| it.kind == "ParmVarDecl")
}

pub fn initializer<'r, 'a>(variable: &'r Raw<'a>) -> Option<&'r Raw<'a>> {
    variable
        .inner
        .iter()
        .find(|it| !it.value_category.is_empty())
}

/// Whether it is no pattern of a template.
pub fn is_concrete(declaration: &Raw) -> bool {
    !declaration.mangled_name.is_empty()
}

/// The function of a lambda. None if it is generic and is called with several types, or never.
pub fn function_of_lambda<'r, 'a>(lambda: &'r Raw<'a>) -> Option<&'r Raw<'a>> {
    let is_call = |it: &&Raw| it.name == "operator()";
    let first = lambda.inner.first()?.inner.iter().find(is_call)?;
    let all = [first].into_iter().chain(&first.inner).filter(is_call);
    itertools::Itertools::exactly_one(all.filter(|it| is_concrete(it) && body(it).is_some())).ok()
}

/// What a lambda captures.
pub fn captures<'r, 'a>(lambda: &'r Raw<'a>) -> impl Iterator<Item = &'r Raw<'a>> {
    lambda
        .inner
        .iter()
        .filter(|it| !it.value_category.is_empty())
}
