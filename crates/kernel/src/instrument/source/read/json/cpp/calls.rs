//! Calls, constructions and lambdas.

use super::is_rewritten;
use crate::clang::dump::Raw;
use crate::instrument::source::read::cpp::expressions::{
    body, captures, core, function_of_lambda, is_object,
};
use crate::instrument::source::read::json::Converter;
use crate::instrument::source::read::{Kind, Node, Reach};

impl<'a> Converter<'a> {
    /// None for that of a built-in function.
    pub(super) fn call(&mut self, raw: &'a Raw<'a>) -> Option<Node> {
        let (declarations, callee) = (self.reading().declarations, core(&raw.inner[0]));
        if declarations.callee(raw).is_none() {
            let is_named = raw.kind == "CallExpr" && callee.kind == "DeclRefExpr";
            return (!is_named).then(|| self.sealed(raw));
        }
        Some(match &raw.inner[1..] {
            _ if declarations.is_constant(raw) => self.made(Kind::Unevaluated, raw, Vec::new()),
            [to, from] if declarations.is_plain_copy(raw) => {
                let children = vec![self.object(to), self.value(from)];
                Node {
                    name: "=".into(),
                    ..self.made(Kind::Assignment, raw, children)
                }
            }
            _ if !is_object(raw)
                && let Some(call) = self.own_call(raw) =>
            {
                call
            }
            // It goes through a pointer to its object, which the method counts as its own.
            _ if callee.is_arrow => {
                let node = self.unseen(raw, callee.inner.iter().chain(&raw.inner[1..]));
                let Kind::Unseen(reach) = node.kind else {
                    return Some(node);
                };
                Node {
                    kind: Kind::Unseen(reach.max(Reach::Memory)),
                    ..node
                }
            }
            operands => self.unseen(raw, callee.inner.iter().chain(operands)),
        })
    }

    fn is_lowered_lambda(&self, function: &Raw) -> bool {
        let first = body(function).and_then(|it| it.inner.first());
        first.is_some_and(|it| {
            it.kind == "NullStmt" && self.text.is_added(self.text.range_of(it).start)
        })
    }

    /// None if it calls code that is not rewritten. A method's first argument is its object.
    pub(super) fn own_call(&mut self, raw: &'a Raw<'a>) -> Option<Node> {
        let (declarations, callee) = (self.reading().declarations, core(&raw.inner[0]));
        let function = declarations.definition(declarations.callee(raw)?)?;
        let is_lambda = function.is_lambda
            && raw.kind == "CXXOperatorCallExpr"
            && self.is_lowered_lambda(function.raw);
        if !is_lambda && !is_rewritten(function.raw) {
            return None;
        }
        let (id, name) = (
            self.declaration_id(function.raw),
            function.raw.name.to_string(),
        );
        let mut named = Node {
            range: self
                .text
                .find(&self.text.range_of(callee), &name)
                .unwrap_or_default(),
            name,
            ty: Default::default(),
            ..self.made(Kind::Reference(id), callee, Vec::new())
        };
        let (mut operands, mut arguments) = (&raw.inner[1..], Vec::new());
        match callee.inner.first() {
            _ if is_lambda => {
                named.children.push(self.object(&operands[0]));
                operands = &operands[1..];
            }
            Some(object) if declarations.takes_object(function.raw) => {
                arguments.push(self.argument(object))
            }
            object => named.children.extend(object.map(|it| self.object(it))),
        }
        arguments.extend(operands.iter().map(|it| self.argument(it)));
        arguments.insert(0, named);
        Some(self.made(Kind::Call, raw, arguments))
    }

    fn argument(&mut self, raw: &'a Raw<'a>) -> Node {
        match is_object(raw) {
            true => self.bound(raw),
            false => self.node(raw),
        }
    }

    pub(super) fn construction(&mut self, raw: &'a Raw<'a>) -> Node {
        let declarations = self.reading().declarations;
        match &raw.inner[..] {
            // The one byte of an empty class is never written, and is not copied.
            [_] if declarations.is_plain_copy(raw)
                && declarations.is_class_that(raw, |it| it.is_empty) =>
            {
                let children = vec![self.object(&raw.inner[0])];
                self.made(Kind::Unseen(Reach::Variables), raw, children)
            }
            [source] if declarations.is_plain_copy(raw) => self.value(source),
            operands => self.unseen(raw, operands),
        }
    }

    pub(super) fn lambda(&mut self, raw: &'a Raw<'a>) -> Node {
        let Some(function) = function_of_lambda(raw).filter(|it| self.is_lowered_lambda(it)) else {
            return self.sealed(raw);
        };
        let function = self.function(function, true);
        let captured = self.stand_ins(captures(raw).flat_map(Raw::descendants));
        let lambda = self.made(Kind::Lambda(function.id), raw, captured);
        self.reading().items.push(function);
        lambda
    }
}
