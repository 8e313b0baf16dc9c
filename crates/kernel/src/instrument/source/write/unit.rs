//! Puts a unit of the instrumented program together: the runtime, and then the rewritten
//! declarations.

use super::kernel::Closure;
use super::spans::holder;
use super::splice::{Edit, apply};
use super::{Body, Pass};
use crate::instrument::runtime::Runtime;
use crate::instrument::source::program::has_span;
use crate::instrument::source::read::{Kind, Node, Shape, Text};
use crate::syntax::lexer::{Lexer, without_attributes};
use clwhy_launch::program::StandaloneSource;
use std::collections::HashSet;
use std::fmt::Write;
use std::ops::Range;

/// Where the parts of a function's declaration are.
struct Head {
    /// Without its body or its semicolon.
    range: Range<usize>,
    name: Range<usize>,
    parameters: Range<usize>,
    body: Option<Range<usize>>,
}

impl Head {
    fn of(text: &Text, declaration: &Node) -> Self {
        let name_at = match declaration.kind {
            Kind::Function { name_at, .. } => name_at,
            _ => declaration.range.start,
        };
        let parameters = text.parenthesized(name_at);
        let body = declaration
            .children
            .last()
            .filter(|it| it.kind == Kind::Block);
        let end = body.map_or(text.past_semicolon(parameters.end) - 1, |it| it.range.start);
        Self {
            range: text.start_of_declaration(name_at)..end,
            name: name_at..name_at + declaration.name.len(),
            parameters,
            body: body.map(|body| body.range.clone()),
        }
    }

    fn with(&self, text: &Text, declaration: &Node, name: String, more: &[String]) -> String {
        let own = declaration
            .parameters()
            .next()
            .map(|_| text.at(&self.parameters));
        let all: Vec<_> = own
            .into_iter()
            .chain(more.iter().map(|it| &it[..]))
            .collect();
        let edits = vec![
            (self.name.clone(), name),
            (self.parameters.clone(), all.join(", ")),
        ];
        apply(&text.code, &self.range, edits)
    }
}

impl Pass<'_> {
    /// `kernels` are those of the whole program, in order.
    pub(super) fn unit(
        &self,
        index: usize,
        bodies: &[Body],
        kernels: &[Closure],
    ) -> StandaloneSource {
        let unit = &self.program.units[index];
        let mut edits: Vec<Edit> = Vec::new();
        let mut text = self.runtime(index, bodies).source();
        for declaration in &unit.items {
            let Some(function) = self.program.definition(declaration.id) else {
                continue;
            };
            let head = Head::of(&unit.text, declaration);
            let end = (head.body.as_ref()).map_or(head.range.end + 1, |body| body.end);
            let copies = self.copies(index, declaration, &head, function, bodies, kernels);
            edits.push((head.range.start..end, copies));
        }
        for &called in &self.program.called_kernels {
            text += &renaming(&self.program.functions[called].node.name);
        }
        text += &apply(&unit.text.code, &(0..unit.text.code.len()), edits);
        StandaloneSource {
            text: text + "\n",
            options: unit.options.clone(),
        }
    }

    /// What stands in place of a declaration: the original, an instrumented helper, an instrumented
    /// kernel.
    fn copies(
        &self,
        unit: usize,
        declaration: &Node,
        head: &Head,
        index: usize,
        bodies: &[Body],
        kernels: &[Closure],
    ) -> String {
        let program = self.program;
        let (source, function) = (&program.units[unit].text, &program.functions[index]);
        let is_called = program.called_kernels.contains(&index);
        let body = |prologue: &str| {
            let body = &bodies[index];
            let parts = [
                &body.opening,
                prologue,
                &body.declarations,
                &body.statements,
            ];
            head.body
                .as_ref()
                .map_or(";".to_owned(), |_| parts.join("\n"))
        };
        let mut text = String::new();
        if !function.is_kernel || is_called {
            let may_run = program.has_sealed_code || !program.called_kernels.is_empty();
            text += source.at(&head.range);
            text += (head.body.as_ref().filter(|_| may_run)).map_or(";", |it| source.at(it));
        }
        // A build has one kernel, and the helpers that it needs.
        let keep = |text: &mut String, is_needed: &dyn Fn(&Closure) -> bool, code: String| {
            let numbers = (0..).zip(kernels).filter(|it| is_needed(it.1));
            let kept: String = numbers
                .map(|it| format!(" || CLWHY_KERNEL == {}", it.0))
                .collect();
            _ = match head.body {
                Some(_) => writeln!(text, "\n#if 0{kept}\n{code}\n#endif"),
                None => write!(text, "\n{code}"),
            };
        };
        if !function.is_kernel || is_called && !function.needs_to_be_kernel() {
            let helper = self.helper_head(unit, declaration, index) + &body("");
            let helper = under_own_name(helper, &declaration.name);
            keep(&mut text, &|it| it.functions.contains(&index), helper);
        }
        if let Some(reach) = kernels.iter().find(|it| it.kernel == index) {
            let name = &declaration.name;
            let name = match is_called {
                true => format!("\n#undef {name}\n{name}\n{}", renaming(name)),
                false => name.clone(),
            };
            let instrumented = head.with(
                source,
                declaration,
                name,
                &self.kernel_parameters(declaration),
            );
            let lanes = if head.body.is_some() {
                "CLWHY_LANES "
            } else {
                ""
            };
            let instrumented = format!(
                "{lanes}{instrumented}{}",
                body(&self.prologue(function, reach))
            );
            keep(&mut text, &|it| it.kernel == index, instrumented);
        }
        text
    }

    /// The declaration of an instrumented helper, without a body or a semicolon.
    pub(super) fn helper_head(&self, unit: usize, declaration: &Node, index: usize) -> String {
        let (source, function) = (
            &self.program.units[unit].text,
            &self.program.functions[index],
        );
        let spanned = function.node.parameters().filter(|it| has_span(&it.ty));
        let mut more = vec!["CLWHY_STATE".to_owned()];
        more.extend(spanned.map(|it| format!("clwhy_span {}", holder(it.id))));
        if function.returns_pointer() {
            more.push("__private clwhy_span *clwhy_returned".to_owned());
        }
        let name = format!("clwhy_own_{}", declaration.name);
        let head = Head::of(source, declaration).with(source, declaration, name, &more);
        let tokens: Vec<_> = Lexer::new(&head).collect();
        let outside: HashSet<_> = without_attributes(&tokens)
            .iter()
            .map(|it| it.offset)
            .collect();
        let is_alone = self.program.units.len() == 1;
        let edits = tokens.iter().filter_map(|token| {
            let new = match (token.text, outside.contains(&token.offset)) {
                (_, false) | ("kernel" | "__kernel", _) if function.is_kernel => "",
                // The instrumented helper has effects: it reports, and returns a span.
                ("const" | "pure" | "__const__" | "__pure__", false) => "unused",
                // It may have grown too large to be inlined, and then needs a definition.
                ("inline" | "__inline" | "__inline__", true) if is_alone => "",
                _ => return None,
            };
            Some((
                token.offset..token.offset + token.text.len(),
                new.to_owned(),
            ))
        });
        apply(&head, &(0..head.len()), edits.collect())
    }

    fn runtime(&self, unit: usize, bodies: &[Body]) -> Runtime {
        let program = self.program;
        let spans_private = |body: &Body| {
            let parts = [&body.opening, &body.declarations, &body.statements];
            parts.iter().any(|it| it.contains("CLWHY_PRIVATE"))
        };
        // The size of a sub-group is the number of lanes.
        let mut units = program.units.iter();
        let is_scalar =
            bodies.iter().any(spans_private) && !units.any(|it| it.text.code.contains("sub_group"));
        let mut variables = program.variables.values();
        let has_images = variables.any(|(_, it)| matches!(it.ty.shape, Shape::Image { .. }));
        Runtime {
            deep: self.deep,
            has_static: !program.units[unit].is_ancient,
            has_images,
            gathers: (0..bodies.len()).any(|it| self.divergence.gathers_in(it)),
            votes: bodies.iter().any(|it| it.votes),
            is_scalar,
            cell_words: self.cell_words(),
            sites: self.sites.len(),
            slots: self.slot_count,
        }
    }
}

/// An instrumented helper has another name, which the program must not see.
fn under_own_name(mut helper: String, name: &str) -> String {
    for predefined in ["__func__", "__FUNCTION__"] {
        if helper.contains(predefined) {
            helper = format!("#define {predefined} \"{name}\"\n{helper}\n#undef {predefined}\n");
        }
    }
    helper
}

/// A kernel that is called also stays as it is, under another name.
fn renaming(kernel: &str) -> String {
    format!("#define {kernel} clwhy_plain_{kernel}\n")
}
