//! Puts a unit of the instrumented program together: the runtime, and then the rewritten
//! declarations.

use super::kernel::Closure;
use super::spans::holder;
use super::splice::{Edit, apply};
use super::{Body, Pass};
use crate::instrument::runtime::Runtime;
use crate::instrument::source::program::{Function, has_span};
use crate::instrument::source::read::{Kind, Node, Shape, Text};
use crate::syntax::lexer::{Lexer, without_attributes};
use clwhy_launch::program::StandaloneSource;
use itertools::Itertools;
use std::collections::HashSet;
use std::fmt::Write;
use std::ops::Range;

/// Where the parts of a function's declaration are.
struct Head<'a> {
    text: &'a Text,
    declaration: &'a Node,
    /// Without its body or its semicolon.
    range: Range<usize>,
    name: Range<usize>,
    parameters: Range<usize>,
    body: Option<Range<usize>>,
}

impl<'a> Head<'a> {
    fn of(text: &'a Text, declaration: &'a Node) -> Self {
        let name_at = match &declaration.kind {
            Kind::Function(symbol) => symbol.name_at,
            _ => declaration.range.start,
        };
        let (parameters, body) = (text.parenthesized(name_at), declaration.body());
        let end = body.map_or(text.past_semicolon(parameters.end) - 1, |it| it.range.start);
        Self {
            text,
            declaration,
            range: text.start_of_declaration(name_at)..end,
            name: name_at..name_at + declaration.name.len(),
            parameters,
            body: body.map(|body| body.range.clone()),
        }
    }

    /// Under another name, and with more parameters.
    fn with(&self, name: String, more: &[String]) -> String {
        // `this` has no text.
        let own = self
            .declaration
            .parameters()
            .find(|it| !it.range.is_empty());
        let own = own.map(|_| self.text.at(&self.parameters)).into_iter();
        let all = own.chain(more.iter().map(String::as_str)).join(", ");
        let edits = vec![(self.name.clone(), name), (self.parameters.clone(), all)];
        apply(&self.text.code, &self.range, edits)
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
        let mut text = self.runtime(index, bodies, kernels).source();
        for declaration in &unit.items {
            let Some(function) = self.program.definition(declaration.id) else {
                continue;
            };
            if self.program.functions[function].is_lambda {
                continue;
            }
            let head = Head::of(&unit.text, declaration);
            let end = (head.body.as_ref()).map_or(head.range.end + 1, |body| body.end);
            let copies = self.copies(index, &head, function, bodies, kernels);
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
        head: &Head,
        index: usize,
        bodies: &[Body],
        kernels: &[Closure],
    ) -> String {
        let program = self.program;
        let (source, declaration) = (head.text, head.declaration);
        let function = &program.functions[index];
        let is_called = program.called_kernels.contains(&index);
        let (opening, statements) = (&bodies[index].opening, &bodies[index].statements);
        let declarations = &bodies[index].declarations;
        let body = |prologue: &str| match head.body {
            Some(_) => format!("{opening}\n{prologue}\n{declarations}\n{statements}"),
            None => ";".to_owned(),
        };
        let mut text = String::new();
        if !function.is_kernel || is_called {
            // C++ may deduce a function's type from its body.
            let may_run =
                program.has_sealed_code || !program.called_kernels.is_empty() || program.is_cpp();
            text += source.at(&head.range);
            text += (head.body.as_ref().filter(|_| may_run)).map_or(";", |it| source.at(it));
        }
        // A build has one kernel, and the helpers that it needs.
        let keep = |text: &mut String, is_needed: &dyn Fn(&Closure) -> bool, code: String| {
            let numbers = (0..).zip(kernels).filter(|it| is_needed(it.1));
            let mut tests = numbers.map(|it| format!(" || CLWHY_KERNEL == {}", it.0));
            _ = match head.body {
                Some(_) => writeln!(text, "\n#if 0{}\n{code}\n#endif", tests.join("")),
                None => write!(text, "\n{code}"),
            };
        };
        if !function.is_kernel || is_called && !function.needs_to_be_kernel() {
            let helper = self.helper_head(unit, declaration, index) + &body("");
            let helper = under_own_name(helper, &program.name_of(function));
            keep(&mut text, &|it| it.functions.contains(&index), helper);
        }
        if let Some(reach) = kernels.iter().find(|it| it.kernel == index) {
            let name = &declaration.name;
            let name = match is_called {
                true => format!("\n#undef {name}\n{name}\n{}", renaming(name)),
                false => name.clone(),
            };
            let lanes = head.body.as_ref().map_or("", |_| "CLWHY_LANES ");
            let head = head.with(name, &self.kernel_parameters(declaration));
            let instrumented = format!("{lanes}{head}{}", body(&self.prologue(function, reach)));
            keep(&mut text, &|it| it.kernel == index, instrumented);
        }
        text
    }

    /// The declaration of an instrumented helper, without a body or a semicolon.
    pub(super) fn helper_head(&self, unit: usize, declaration: &Node, index: usize) -> String {
        let function = &self.program.functions[index];
        let mut more = vec!["CLWHY_STATE".to_owned()];
        more.extend(further_parameters(function, ["", ""]));
        let name = format!("clwhy_own_{}", declaration.name);
        let head = Head::of(&self.program.units[unit].text, declaration).with(name, &more);
        let tokens: Vec<_> = Lexer::new(&head).collect();
        let outside = without_attributes(&tokens).into_iter();
        let outside: HashSet<_> = outside.map(|it| it.offset).collect();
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
            Some((token.offset..token.end(), new.to_owned()))
        });
        apply(&head, &(0..head.len()), edits.collect())
    }

    /// For the preprocessor. In the lanes of a vector, a check that passes costs Intel's CPU driver ten
    /// times as much. That is worth it only for barriers, or for loops that have no check left.
    fn is_faster_scalar(&self, reach: &Closure) -> String {
        let bodies = reach
            .functions
            .iter()
            .map(|it| self.program.functions[*it].body);
        let loops: Vec<_> = bodies
            .flat_map(Node::descendants)
            .filter(|it| it.is_loop())
            .collect();
        let within = loops.iter().flat_map(|it| it.descendants());
        let sites = within.filter_map(|it| self.provable.get(&it.id)).unique();
        let is_checked = sites.map(|site| format!(" || !CLWHY_PROVED({site})"));
        match self.checks.deep || self.divergence.gathers_in(reach.kernel) {
            true => "0".to_owned(),
            false => format!(
                "{}{}",
                u8::from(loops.is_empty()),
                String::from_iter(is_checked)
            ),
        }
    }

    fn runtime(&self, unit: usize, bodies: &[Body], kernels: &[Closure]) -> Runtime {
        let program = self.program;
        let spans_private = |body: &Body| {
            let parts = [&body.opening, &body.declarations, &body.statements];
            parts.iter().any(|it| it.contains("CLWHY_PRIVATE"))
        };
        // The size of a sub-group is the number of lanes.
        let mut units = program.units.iter();
        let has_private_addresses =
            self.checks.values || self.checks.trail || bodies.iter().any(spans_private);
        let is_scalar = match has_private_addresses {
            _ if units.any(|it| it.text.code.contains("sub_group")) => "0".to_owned(),
            true => "1".to_owned(),
            false => (kernels.iter().enumerate())
                .map(|(index, it)| {
                    format!(
                        "CLWHY_KERNEL == {index} && ({}) || ",
                        self.is_faster_scalar(it)
                    )
                })
                .chain(["0".to_owned()])
                .collect(),
        };
        let mut variables = program.variables.values();
        let has_images = variables.any(|(_, it)| matches!(it.ty.shape, Shape::Image { .. }));
        Runtime {
            checks: self.checks,
            is_finite: program.units[unit].is_finite(),
            has_static: !program.units[unit].is_ancient(),
            has_images,
            gathers: (0..bodies.len()).any(|it| self.divergence.gathers_in(it)),
            votes: bodies.iter().any(|it| it.votes),
            is_scalar,
            cell_words: self.cell_words(),
            widest: program.widest.max(8),
            watches: kernels.iter().map(|it| it.watches).collect(),
            slots: self.slot_count,
        }
    }
}

/// For the spans of its arguments and of its result, each with what follows its name.
pub fn further_parameters(function: &Function, [given, returned]: [&str; 2]) -> Vec<String> {
    let spanned = function.node.parameters().filter(|it| has_span(&it.ty));
    let spans = spanned.map(|it| format!("clwhy_span {}{given}", holder(it.id)));
    let result = function
        .returns_pointer()
        .then(|| format!("__private clwhy_span *clwhy_returned{returned}"));
    spans.chain(result).collect()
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
