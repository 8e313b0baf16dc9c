//! Brings statements into the forms that C has, and gives each lambda a declaration of its own.

use super::Lowering;
use crate::clang::dump::Raw;
use crate::instrument::source::read::cpp::expressions::{
    body, captures, core, function_of_lambda, initializer, is_object, names_reference, parameters,
};
use crate::instrument::source::read::text::Part;
use std::mem::{replace, take};

impl<'a> Lowering<'a> {
    pub(super) fn visit(&mut self, raw: &'a Raw<'a>) {
        if raw.kind.is_empty() || !self.visited.insert(raw.id) {
            return;
        }
        match raw.kind {
            "VarDecl" if raw.is_constexpr || !raw.storage_class.is_empty() => {}
            "VarDecl" => match initializer(raw) {
                Some(value) if core(value).kind == "LambdaExpr" => {
                    self.without_hoisting(|this| this.visit(value))
                }
                value => value.into_iter().for_each(|it| self.bind(it)),
            },
            "DecompositionDecl" => initializer(raw).into_iter().for_each(|it| self.visit(it)),
            "ReturnStmt" => raw.inner.iter().for_each(|it| self.bind(it)),
            "DeclStmt" => self.children(raw),
            "IfStmt" | "SwitchStmt" => self.without_hoisting(|this| this.branch(raw)),
            kind if kind.ends_with("Stmt") => self.without_hoisting(|this| this.compound(raw)),
            kind if kind.ends_with("Decl") || kind.ends_with("Attr") => {}
            _ => self.expression(raw),
        }
    }

    pub(super) fn children(&mut self, raw: &'a Raw<'a>) {
        raw.inner.iter().for_each(|it| self.visit(it));
    }

    /// For code that may run later than its statement begins, or not at all.
    pub(super) fn without_hoisting(&mut self, visit: impl FnOnce(&mut Self)) {
        let outer = self.hoisted.take();
        visit(self);
        self.hoisted = outer;
    }

    fn compound(&mut self, raw: &'a Raw<'a>) {
        for (index, child) in raw.inner.iter().enumerate() {
            let is_statement = match raw.kind {
                "CompoundStmt" => true,
                "DoStmt" => index == 0,
                "GCCAsmStmt" => false,
                _ => index + 1 == raw.inner.len(),
            };
            match is_statement {
                true => self.statement(child),
                false => self.visit(child),
            }
        }
    }

    /// The checks take the types of expressions, which cannot be done where one holds a lambda.
    fn statement(&mut self, raw: &'a Raw<'a>) {
        let (declares, earlier) = (raw.kind == "DeclStmt", self.cuts.len());
        let outer = replace(
            &mut self.hoisted,
            (!declares || raw.inner.len() == 1).then(Vec::new),
        );
        self.visit(raw);
        let mut hoisted = replace(&mut self.hoisted, outer).unwrap_or_default();
        if hoisted.is_empty() {
            return;
        }
        let start = self.range(raw).start;
        if !declares {
            hoisted.insert(0, Part::added("{"));
            self.insert(self.text.past_statement(start), "}");
        }
        self.cuts.insert(earlier, (start..start, hoisted));
    }

    /// Moves declarations out of its head, and drops what an `if constexpr` discards.
    fn branch(&mut self, raw: &'a Raw<'a>) {
        let (text, start) = (self.text, self.range(raw).start);
        let (head, end) = (text.parenthesized(start), text.past_statement(start));
        let (declarations, rest) = raw
            .inner
            .split_at(usize::from(raw.has_init) + usize::from(raw.has_var));
        let Some((condition, branches)) = rest.split_first() else {
            return;
        };
        if declarations.is_empty() && !raw.is_constexpr {
            self.visit(condition);
            return branches.iter().for_each(|it| self.statement(it));
        }
        self.cuts.push((start..head.start, vec![Part::added("{")]));
        declarations.iter().for_each(|it| self.visit(it));
        let tested = if raw.has_init {
            text.past_statement(head.start)
        } else {
            head.start
        };
        let (keyword, after) = (text.token(start), head.end + 1);
        let chosen = condition.descendants().find(|it| it.kind == "ConstantExpr");
        if let Some(chosen) = chosen.filter(|_| raw.is_constexpr && !raw.has_var) {
            let is_first = !matches!(chosen.value.as_str(), Some("false" | "0"));
            let first_end = text.past_statement(after);
            let second = if first_end < end {
                text.past_group(first_end)
            } else {
                end
            };
            self.cuts
                .push((tested..if is_first { after } else { second }, Vec::new()));
            branches
                .get(usize::from(!is_first))
                .into_iter()
                .for_each(|it| self.statement(it));
            self.cuts
                .extend(is_first.then(|| (first_end..end, Vec::new())));
        } else {
            let keyword = format!(
                "{keyword}{}",
                if raw.is_constexpr { " constexpr" } else { "" }
            );
            match declarations
                .last()
                .filter(|_| raw.has_var)
                .and_then(|it| it.inner.first())
            {
                Some(variable) => self.insert(head.end, format!("; {keyword} ({}", variable.name)),
                None => {
                    self.insert(tested, format!("{keyword} ("));
                    self.visit(condition);
                }
            }
            branches.iter().for_each(|it| self.statement(it));
        }
        self.insert(end, "}");
    }

    pub(super) fn lambda(&mut self, raw: &'a Raw<'a>) {
        let range = self.range(raw);
        let outer = take(&mut self.cuts);
        // A copy of what a reference or `this` leads to lies outside their spans.
        let is_plain = |capture: &Raw| {
            let source = match &core(capture).inner[..] {
                [source] if self.declarations.is_plain_copy(core(capture)) => core(source),
                _ => core(capture),
            };
            match source.kind {
                "DeclRefExpr" => is_object(capture) || !names_reference(source),
                kind => kind == "CXXThisExpr" || kind.ends_with("Literal"),
            }
        };
        let is_simple = captures(raw).all(is_plain) && !self.has_pack(&range);
        let function = function_of_lambda(raw)
            .filter(|it| is_simple && parameters(it).all(|it| initializer(it).is_none()));
        if let Some(body) = function.and_then(body) {
            let after_captures = self.text.past_group(range.start);
            if self.text.token(after_captures) != "(" {
                self.insert(after_captures, "()");
            }
            // The converter knows a lambda that has been lowered by this empty statement.
            self.insert(self.range(body).start + 1, ";");
            self.visit(body);
        }
        let own = replace(&mut self.cuts, outer);
        let Some(hoisted) = self.hoisted.as_mut().filter(|_| is_simple) else {
            return self.cuts.extend(own);
        };
        let name = format!("clwhy_lambda{}", range.start);
        hoisted.push(Part::added(format!("auto {name} =")));
        hoisted.extend(Part::all(&range, own));
        hoisted.push(Part::added(";"));
        self.replace(range, name);
    }
}
