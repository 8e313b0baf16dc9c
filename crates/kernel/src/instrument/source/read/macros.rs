//! Learns from the driver which of the macros that a source tests it defines. That may be any name:
//! PoCL has a macro for each built-in function.
//!
//! A macro that the source only uses, such as `FLT_MAX` or `CLK_ADDRESS_NONE`, is left in the text
//! for the driver to expand.

use crate::clang::dialect;
use crate::syntax::lexer::{Lexer, is_word, words};
use crate::syntax::options::{Options, macro_name};
use crate::syntax::vendor::{ALWAYS_DEFINED, is_users_guard, settled};
use clwhy_launch::language::{GENERIC, VERSION_MACRO};
use clwhy_launch::program::CompileTarget;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Write;

/// Clang would expand these by its own lights wherever they stand.
const VERSIONS: [&str; 2] = [ALWAYS_DEFINED, VERSION_MACRO];
const OPERATORS: &str = "__has_ __is_ __LINE__ __FILE__ __COUNTER__ __VA_ _Pragma";

pub struct Macros<'a> {
    settled: HashSet<&'a str>,
    options: &'a Options,
    outside: &'a Options,
    learnt: BTreeMap<String, Learnt>,
}

#[derive(Clone, Copy)]
struct Learnt {
    defined: bool,
    /// None if it was not asked for.
    value: Option<i64>,
}

/// Each name, and whether its value is wanted too.
pub struct Inquiry(BTreeMap<String, bool>);

impl<'a> Macros<'a> {
    pub fn new(target: &'a CompileTarget, options: &'a Options, outside: &'a Options) -> Self {
        Self {
            settled: settled(target),
            options,
            outside,
            learnt: BTreeMap::new(),
        }
    }

    pub fn is_defined(&self, name: &str) -> Option<bool> {
        Some(self.learnt.get(name)?.defined)
    }

    /// What makes clang preprocess as the driver does.
    pub fn arguments(&self) -> Vec<String> {
        let mut arguments = vec!["-cl-no-stdinc".to_owned(), "-undef".to_owned()];
        for (name, learnt) in &self.learnt {
            arguments.push(format!("-U{name}"));
            let outside = (self.outside.macros.iter()).rfind(|it| macro_name(it) == *name);
            arguments.push(match (outside, learnt.value) {
                _ if !learnt.defined => continue,
                (Some(option), _) => option.clone(),
                // It counts as defined, and stays in the text.
                (_, None) => format!("-D{name}={name}"),
                (_, Some(value @ ..0)) => format!("-D{name}=({}-1)", value + 1),
                (_, Some(value @ ..0x8000_0000)) => format!("-D{name}={value}"),
                (_, Some(value)) => format!("-D{name}={value:#x}"),
            });
        }
        let folders = self.outside.include_folders.iter();
        arguments.extend(folders.map(|folder| format!("-I{}", folder.display())));
        arguments
    }

    /// What these files test that is not known yet.
    pub fn inquiry<'t>(&self, files: impl Iterator<Item = &'t String>) -> Option<Inquiry> {
        let mut tests = Tests::default();
        files.for_each(|file| tests.scan(file));
        for option in &self.options.macros {
            tests.define(&Vec::from_iter(words(&option[2..])));
        }
        let given: HashSet<_> = self.options.macro_names().collect();
        let mut names = tests.close();
        names.retain(|name, wants_value| {
            let is_evident = self.settled.contains(&name[..])
                || given.contains(name)
                || is_users_guard(name)
                || name == ALWAYS_DEFINED && !*wants_value;
            !is_evident && !OPERATORS.split(' ').any(|start| name.starts_with(start))
        });
        names.extend(self.outside.macro_names().map(|name| (name, false)));
        if dialect::has_features(self.options.language()) {
            names.entry(GENERIC.to_owned()).or_default();
        }
        names.retain(|name, wants_value| {
            let learnt = self.learnt.get(name);
            is_word(name) && learnt.is_none_or(|it| *wants_value && it.value.is_none())
        });
        (!names.is_empty()).then_some(Inquiry(names))
    }

    pub fn learn(&mut self, inquiry: Inquiry, kernel_names: &str) {
        let kernels: HashSet<_> = kernel_names.split([';', '\0']).map(str::trim).collect();
        for (index, (name, wants_value)) in inquiry.0.into_iter().enumerate() {
            let bit = |bit: &u32| kernels.contains(&format!("m{index}_{bit}")[..]);
            let bits = (0..64).filter(bit).fold(0, |value, bit| value | 1 << bit);
            let learnt = Learnt {
                defined: kernels.contains(&format!("m{index}")[..]),
                value: wants_value.then_some(bits),
            };
            self.learnt.insert(name, learnt);
        }
    }
}

impl Inquiry {
    /// It has a kernel for each macro that is defined, and one for each bit set in a value.
    pub fn source(&self) -> String {
        let mut source = "kernel void m(void) {}\n".to_owned();
        for (index, (name, &wants_value)) in self.0.iter().enumerate() {
            _ = writeln!(source, "#ifdef {name}\nkernel void m{index}(void) {{}}");
            for bit in (0..64).filter(|_| wants_value) {
                _ = writeln!(source, "#if (({name} + 0) >> {bit}) & 1");
                _ = writeln!(source, "kernel void m{index}_{bit}(void) {{}}\n#endif");
            }
            source.push_str("#endif\n");
        }
        source
    }
}

#[derive(Default)]
struct Tests<'t> {
    /// Each name, and whether its value counts.
    pending: Vec<(&'t str, bool)>,
    bodies: HashMap<&'t str, Vec<(&'t str, bool)>>,
}

impl<'t> Tests<'t> {
    fn scan(&mut self, file: &'t str) {
        let mut lexer = Lexer::new(file);
        while let Some(first) = lexer.next() {
            let rest = lexer.rest_of_line().map(|token| token.text);
            let line: Vec<_> = [first.text].into_iter().chain(rest).collect();
            match &line[..] {
                ["#", "if" | "elif", condition @ ..] => self.pending.extend(operands(condition)),
                ["#", "ifdef" | "ifndef" | "elifdef" | "elifndef", name, ..] => {
                    self.pending.push((name, false));
                }
                _ => {
                    if let ["#", "define", definition @ ..] = &line[..] {
                        self.define(definition);
                    }
                    let versions = line.iter().filter(|word| VERSIONS.contains(word));
                    self.pending.extend(versions.map(|&word| (word, true)));
                }
            }
        }
    }

    fn define(&mut self, definition: &[&'t str]) {
        if let [name, body @ ..] = definition {
            self.bodies.entry(name).or_default().extend(operands(body));
        }
    }

    /// The names tested, directly or through macros.
    fn close(mut self) -> BTreeMap<String, bool> {
        let mut names = BTreeMap::new();
        while let Some((name, wants_value)) = self.pending.pop() {
            *names.entry(name.to_owned()).or_default() |= wants_value;
            if wants_value {
                self.pending
                    .extend(self.bodies.remove(name).into_iter().flatten());
            }
        }
        names
    }
}

fn operands<'t>(tokens: &[&'t str]) -> impl Iterator<Item = (&'t str, bool)> {
    let words = tokens.iter().enumerate();
    let names = words.filter(|(_, word)| is_word(word) && **word != "defined");
    names.map(|(index, &word)| {
        let only_defined = matches!(tokens[..index], [.., "defined"] | [.., "defined", "("]);
        (word, !only_defined)
    })
}
