//! Gives each function that a kernel can call a copy, beside its original so that its names mean the
//! same.
//!
//! The copy of a template is a template too, but only the calls of one instance use it. So its text
//! can be cut to fit that instance.

mod calls;
mod references;
mod statements;

use super::expressions::{body, is_concrete, parameters};
use super::{COPY, Declarations, Definition};
use crate::Error;
use crate::clang::dump::{self, Raw};
use crate::instrument::source::read::text::{Cut, Part, Text};
use std::collections::HashSet;
use std::ops::Range;

/// `dump` is clang's tree of the text. `unit` keeps the names of linked units apart.
pub fn lowered(dump: &str, text: &Text, unit: usize) -> Result<Text, Error> {
    let root = dump::unit(dump)?;
    let declarations = Declarations::of(&root, text);
    let functions = || declarations.functions.iter().map(|it| it.raw);
    let takes_address = |it: &Raw| {
        it.name == "operator&" && parameters(it).count() == usize::from(it.kind == "FunctionDecl")
    };
    if functions().any(takes_address) {
        return Err(Error::Unsuited(
            "it overloads the operator that takes an address",
        ));
    }
    let mut lowering = Lowering {
        declarations: &declarations,
        text,
        unit,
        copies: Vec::new(),
        cuts: Vec::new(),
        visited: HashSet::new(),
        hoisted: None,
    };
    let mut cuts = Vec::new();
    for kernel in functions().filter(|it| it.is_kernel() && is_concrete(it)) {
        cuts.extend(lowering.cuts_in_body(kernel));
    }
    let mut done = 0;
    while let Some(&copy) = lowering.copies.get(done) {
        cuts.extend(lowering.declare(copy, &lowering.name(done)));
        done += 1;
    }
    Ok(text.recut(cuts))
}

#[derive(Clone, Copy)]
struct Copy<'a> {
    function: &'a Raw<'a>,
    /// How many arguments its calls give. The other parameters become variables.
    given: usize,
}

struct Lowering<'a> {
    declarations: &'a Declarations<'a>,
    text: &'a Text,
    unit: usize,
    copies: Vec<Copy<'a>>,
    /// In the body at hand.
    cuts: Vec<Cut>,
    /// Clang's tree has some expressions twice.
    visited: HashSet<&'a str>,
    /// The lambdas that go before the statement at hand. None where none may.
    hoisted: Option<Vec<Part>>,
}

impl<'a> Lowering<'a> {
    fn name(&self, index: usize) -> String {
        format!("{COPY}{}_{index}", self.unit)
    }

    fn range(&self, raw: &Raw) -> Range<usize> {
        self.text.range_of(raw)
    }

    fn insert(&mut self, at: usize, code: impl Into<String>) {
        self.cuts.push((at..at, vec![Part::added(code)]));
    }

    fn replace(&mut self, range: Range<usize>, code: impl Into<String>) {
        self.cuts.push(self.text.replacement(range, code));
    }

    /// Puts these around the node, and makes the cuts `within` it.
    fn wrap(&mut self, raw: &Raw, [before, after]: [&str; 2], within: impl FnOnce(&mut Self)) {
        let range = self.range(raw);
        self.insert(range.start, before);
        within(self);
        self.insert(range.end, after);
    }

    /// One piece of text stands for each element of a pack, so it cannot be cut to fit.
    fn has_pack(&self, range: &Range<usize>) -> bool {
        self.text.at(range).contains("...")
    }

    fn can_copy(&self, Definition { raw, is_local, .. }: Definition<'a>) -> bool {
        let Some((name, body)) = self
            .text
            .name_of(self.declarations.as_written(raw))
            .zip(body(raw))
        else {
            return false;
        };
        let whole = self.text.start_of_declaration(name)..self.range(body).end;
        let head = self.text.tokens(&(whole.start..name)).map(|it| it.0);
        let is_specialization = head.collect::<String>().contains("template<>");
        let is_generated = raw.is_implicit || raw.explicitly_defaulted.is_some();
        let converts_to_any = raw.kind == "CXXConversionDecl"
            && raw.inner.iter().any(|it| it.kind == "TemplateArgument");
        !(is_local
            || is_generated
            || is_specialization
            || converts_to_any
            || raw.is_kernel()
            || self.has_pack(&whole))
    }

    /// Gives its name.
    fn copy(&mut self, function: &'a Raw<'a>, given: usize) -> String {
        let is_it = |it: &Copy| it.function.id == function.id && it.given == given;
        let index = self.copies.iter().position(is_it).unwrap_or_else(|| {
            self.copies.push(Copy { function, given });
            self.copies.len() - 1
        });
        self.name(index)
    }

    fn cuts_in_body(&mut self, function: &'a Raw<'a>) -> Vec<Cut> {
        self.visited.clear();
        body(function).into_iter().for_each(|it| self.visit(it));
        std::mem::take(&mut self.cuts)
    }

    /// Repeats each declaration of the function.
    fn declare(&mut self, copy: Copy<'a>, name: &str) -> Vec<Cut> {
        let (text, all) = (self.text, self.declarations.in_source(copy.function));
        let repeat = |declaration: &&'a Raw<'a>| {
            let name_at = text.name_of(declaration)?;
            let (start, list) = (
                text.start_of_declaration(name_at),
                self.parameter_list(declaration)?,
            );
            let mut cuts = self.cuts_in_head(declaration, start..name_at, &list, name);
            cuts.extend(self.cuts_in_parameters(declaration, &list, copy.given));
            let end = match body(declaration).map(|it| self.range(it)) {
                Some(body) => {
                    let inside = body.start + 1;
                    cuts.push((inside..inside, self.defaults(&all, copy.given)));
                    cuts.extend(self.cuts_in_body(copy.function));
                    body.end
                }
                None => text.past_semicolon(list.end),
            };
            Some((end..end, Part::all(&(start..end), cuts)))
        };
        all.iter().filter_map(repeat).collect()
    }

    fn parameter_list(&self, declaration: &Raw) -> Option<Range<usize>> {
        let first = self.text.parenthesized(self.text.name_of(declaration)?);
        Some(match declaration.name == "operator()" {
            true => self.text.parenthesized(first.end),
            false => first,
        })
    }

    fn cuts_in_head(
        &self,
        declaration: &Raw,
        before: Range<usize>,
        list: &Range<usize>,
        name: &str,
    ) -> Vec<Cut> {
        let specifiers = self
            .text
            .tokens(&before)
            .filter(|it| matches!(it.0, "constexpr" | "explicit"));
        let mut cuts: Vec<Cut> = specifiers.map(|it| (it.1, Vec::new())).collect();
        let (old, open) = (before.end, list.start - 1);
        let (code, written) = (name.to_owned(), declaration.name.to_string());
        let mut new = vec![Part::Added { code, written }];
        let mut start = old;
        if declaration.kind == "CXXConversionDecl" {
            // Its name is its result's type, which goes before the names of its classes.
            start = self.range(declaration).start.max(before.start);
            let scope = self
                .text
                .tokens(&(start..old))
                .rfind(|it| matches!(it.0, "inline" | "constexpr" | "explicit"));
            start = scope.map_or(start, |it| it.1.end).min(old);
            new.splice(
                0..0,
                [
                    Part::Kept(self.text.past_group(old)..open),
                    Part::Kept(start..old),
                ],
            );
        }
        cuts.push((start..open, new));
        cuts
    }

    /// A parameter's declaration, and its `=` with its default value if it has one.
    fn split_parameter(&self, parameter: &Raw) -> [Range<usize>; 2] {
        let range = self.range(parameter);
        let equals = self.text.tokens(&range).find(|it| it.0 == "=");
        let cut = equals.map_or(range.end, |it| it.1.start);
        [range.start..cut, cut..range.end]
    }

    /// Further parameters could not follow one that has a default.
    fn cuts_in_parameters(&self, declaration: &Raw, list: &Range<usize>, given: usize) -> Vec<Cut> {
        let kept = parameters(declaration).take(given);
        let mut cuts: Vec<_> = kept.map(|it| self.split_parameter(it)[1].clone()).collect();
        if parameters(declaration).count() > given {
            cuts.push(cuts.last().map_or(list.start, |it| it.end)..list.end);
        }
        cuts.into_iter().map(|it| (it, Vec::new())).collect()
    }

    /// Variables for the parameters that are not given. The definition comes first.
    fn defaults(&self, declarations: &[&Raw], given: usize) -> Vec<Part> {
        let omitted = parameters(declarations[0]).enumerate().skip(given);
        let declare = |(index, parameter): (usize, &Raw)| {
            let all = declarations
                .iter()
                .filter_map(|it| parameters(it).nth(index));
            let value = all
                .map(|it| self.split_parameter(it)[1].clone())
                .find(|it| !it.is_empty())?;
            let [variable, _] = self.split_parameter(parameter);
            Some([Part::Kept(variable), Part::Kept(value), Part::added(";")])
        };
        omitted
            .filter(|it| !it.1.name.is_empty())
            .filter_map(declare)
            .flatten()
            .collect()
    }
}
