//! Turns each call, operator and conversion into a call of a copy by its name.

use super::Lowering;
use super::references::THROUGH_ADDRESS;
use crate::clang::dump::Raw;
use crate::instrument::source::read::cpp::Definition;
use crate::instrument::source::read::cpp::expressions::core;

impl<'a> Lowering<'a> {
    /// None if the call stays as it is.
    fn target(&self, call: &Raw) -> Option<Definition<'a>> {
        let (declarations, callee) = (self.declarations, core(&call.inner[0]));
        let definition = declarations.definition(declarations.callee(call)?)?;
        // The copy has no `using` of its own.
        let is_imported =
            (callee.found_referenced_decl.as_ref()).is_some_and(|it| it.kind == "UsingShadowDecl");
        let is_by_name = call.kind != "CXXOperatorCallExpr" && !self.is_conversion(call);
        let names_operator =
            is_by_name && self.text.find(&self.range(callee), "operator").is_some();
        let stays = call.value_category == "xvalue"
            || is_imported
            || names_operator
            || declarations.is_constant(call);
        (!stays && (definition.is_lambda || self.can_copy(definition))).then_some(definition)
    }

    pub(super) fn is_lowered(&self, call: &Raw) -> bool {
        self.target(call).is_some()
    }

    /// Whether it is one that the source only implies.
    fn is_conversion(&self, call: &Raw) -> bool {
        let object = core(&call.inner[0]).inner.first();
        call.kind == "CXXMemberCallExpr"
            && object.is_some_and(|it| self.range(it) == self.range(call))
    }

    pub(super) fn call(&mut self, call: &'a Raw<'a>) {
        match self.target(call) {
            None if self.declarations.is_constant(call) => {}
            None => self.children(call),
            Some(target) if call.value_category == "lvalue" => {
                self.wrap(call, THROUGH_ADDRESS, |this| this.redirect(call, target));
            }
            Some(target) => self.redirect(call, target),
        }
    }

    fn redirect(&mut self, call: &'a Raw<'a>, target: Definition<'a>) {
        let operands = call.inner[1..].iter();
        let operands: Vec<_> = operands
            .filter(|it| it.kind != "CXXDefaultArgExpr")
            .collect();
        if target.is_lambda {
            self.visit(operands[0]);
            return operands[1..].iter().for_each(|it| self.bind(it));
        }
        let is_operator = call.kind == "CXXOperatorCallExpr";
        let given =
            operands.len() - usize::from(is_operator && self.declarations.takes_object(target.raw));
        let name = self.copy(target.raw, given);
        if is_operator {
            return self.operator(call, target.raw, &operands, &name);
        }
        let callee = core(&call.inner[0]);
        if self.is_conversion(call) {
            let access = self.object(&callee.inner[0], self.range(call).start);
            return self.insert(self.range(call).end, format!("{access}{name}()"));
        }
        match callee.inner.first().filter(|_| callee.kind == "MemberExpr") {
            Some(object) if !callee.is_arrow && self.declarations.takes_object(target.raw) => {
                let (access, end) = (
                    self.object(object, self.range(call).start),
                    self.range(object).end,
                );
                self.replace(end..self.text.past_group(end), access);
            }
            Some(_) => self.owner(callee),
            None => {}
        }
        if let Some(old) = self.text.find(&self.range(callee), &target.raw.name) {
            self.replace(old, name);
        }
        operands.iter().for_each(|it| self.bind(it));
    }

    /// Gives what goes between it and its method. What stands from `start` up to it is dropped.
    fn object(&mut self, object: &'a Raw<'a>, start: usize) -> &'static str {
        self.replace(start..self.range(object).start, "(");
        if self.has_address(object) {
            self.address(object);
            return ")->";
        }
        self.visit(object);
        ")."
    }

    fn operator(
        &mut self,
        call: &Raw,
        function: &'a Raw<'a>,
        operands: &[&'a Raw<'a>],
        name: &str,
    ) {
        let is_postfix =
            matches!(&*function.name, "operator++" | "operator--") && operands.len() == 2;
        let (first, rest) = (operands[0], if is_postfix { &[] } else { &operands[1..] });
        let (whole, start) = (self.range(call), self.range(first));
        let separator = if self.declarations.takes_object(function) {
            let access = self.object(first, whole.start);
            format!("{access}{name}(")
        } else {
            self.replace(whole.start..start.start, format!("{name}("));
            self.bind(first);
            String::from(if operands.len() > 1 { "," } else { "" })
        };
        let (Some(second), Some(last)) = (rest.first(), rest.last()) else {
            let marker = if is_postfix { "0" } else { "" };
            let end = if function.name == "operator->" {
                start.end
            } else {
                whole.end
            };
            return self.replace(start.end..end, format!("{separator}{marker})"));
        };
        self.replace(start.end..self.range(second).start, separator);
        rest.iter().for_each(|it| self.bind(it));
        self.replace(self.range(last).end..whole.end, ")");
    }
}
