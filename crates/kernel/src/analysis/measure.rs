//! Asks clang what lies behind parameters whose types the program declares itself.
//!
//! Each such parameter gets a function of its own, whose syntax tree holds the answers. Each
//! declaration gets one line, so that the line of an error says which of them clang did not
//! understand.

use crate::clang::dialect;
use crate::clang::dump::{self, Raw};
use crate::syntax::declarations::FileScope;
use crate::syntax::lexer::spell;
use crate::syntax::parameter::{self, Spelled};
use crate::{Error, FrontEnd};
use clwhy_launch::language::Language;
use clwhy_launch::program::CompileTarget;
use clwhy_launch::signature::Takes;
use itertools::Itertools;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::process::Command;

const FUNCTION: &str = "clwhy_measure_";
const PARAMETER: &str = "clwhy_parameter";
const SIZE: &str = "clwhy_size";
const POINTEE: &str = "clwhy_pointee";

pub struct Measured {
    pub takes: Takes,
    /// The type that a pointer points to.
    pub pointee: Option<String>,
    /// False if clang found an error in the parameter or in a declaration that it needs.
    pub understood: bool,
    /// The declarations that it needs.
    pub needs: BTreeSet<usize>,
}

/// The lines of the needed declarations, and the line of each, from 1.
pub fn declare(unit: &FileScope, needed: HashSet<&usize>) -> (Vec<String>, HashMap<usize, usize>) {
    let enable = |name| format!("#pragma OPENCL EXTENSION cl_khr_{name} : enable");
    let mut lines = vec![enable("fp16"), enable("fp64")];
    let mut line_of = HashMap::new();
    for (index, declaration) in unit.declarations.iter().enumerate() {
        if needed.contains(&index) || declaration.is_pragma() {
            lines.push(spell(&declaration.tokens));
            line_of.insert(index, lines.len());
        }
    }
    (lines, line_of)
}

/// It reads what [`declare`] gives, which has the part of clang's header that is needed.
pub fn command_for_declarations(
    front_end: &FrontEnd,
    target: &CompileTarget,
    language: Language,
) -> Command {
    let mut command = front_end.command(target, language);
    command.args(["-cl-no-stdinc", "-undef"]);
    if language.is_cpp {
        command.args(["-Xclang", "-fdeclare-opencl-builtins"]);
        command.args(dialect::macros(target, language));
    }
    command
}

/// Gives one answer for each parameter, in order.
pub fn measure<'a>(
    front_end: &FrontEnd,
    target: &CompileTarget,
    language: Language,
    unit: &FileScope<'a>,
    parameters: &[&Spelled<'a>],
) -> Result<Vec<Measured>, Error> {
    if parameters.is_empty() {
        return Ok(Vec::new());
    }
    let needs = Vec::from_iter(parameters.iter().map(|it| unit.needed_by(&it.tokens)));
    let (mut lines, line_of) = declare(unit, needs.iter().flatten().collect());
    let first_function = lines.len() + 1;
    for (index, parameter) in parameters.iter().enumerate() {
        let ([enter, leave], parameter) = (parameter.scope(), parameter.renamed(PARAMETER));
        lines.push(format!(
            "{enter}void {FUNCTION}{index}({parameter}) {{ enum {{ {SIZE} = sizeof({PARAMETER}) }};"
        ));
        // An error for all but a pointer, so it has a line of its own.
        lines.push(format!(
            "typedef __typeof__(*{PARAMETER}) {POINTEE}; }}{leave}"
        ));
    }

    let mut command = command_for_declarations(front_end, target, language);
    command.args(["-fsyntax-only", "-Xclang", "-ast-dump=json", "-Xclang"]);
    command.arg(format!("-ast-dump-filter={FUNCTION}"));
    let output = front_end.run(command, &lines.join("\n"))?;
    let faulty: HashSet<usize> = output.diagnostics.lines().filter_map(error_line).collect();
    let functions: HashMap<_, _> = dump::trees(&output.text)
        .map_ok(|node| (node.name.to_string(), node))
        .try_collect()
        .map_err(|error| Error::Failed(format!("its syntax tree is unreadable: {error}")))?;

    // Before OpenCL C 2.0, `queue_t` is a name like any other.
    let has_queues = language.version.major >= 2;
    let answers = needs.into_iter().enumerate().map(|(index, needs)| {
        let mut lines = needs.iter().map(|need| line_of[need]);
        let sound = !faulty.contains(&(first_function + 2 * index))
            && !lines.any(|line| faulty.contains(&line));
        let function = functions.get(&format!("{FUNCTION}{index}"));
        let takes = function.and_then(|function| takes(function, sound, has_queues));
        let pointee = function.and_then(|it| it.find(POINTEE));
        // A class may have an `operator*`.
        let pointee = pointee.filter(|_| sound && !matches!(takes, Some(Takes::Value { .. })));
        Measured {
            pointee: pointee.map(|it| resolved(&it.type_words())),
            understood: sound && takes.is_some(),
            takes: takes.unwrap_or_else(|| Takes::Value {
                size: None,
                resolved: parameters[index].declared(),
            }),
            needs,
        }
    });
    Ok(answers.collect())
}

fn error_line(diagnostic: &str) -> Option<usize> {
    let (line, rest) = diagnostic.strip_prefix("<stdin>:")?.split_once(':')?;
    rest.contains(" error: ").then(|| line.parse().ok())?
}

/// After an error clang carries on with `int`, so a value's type is then not to be believed.
fn takes(function: &Raw, sound: bool, has_queues: bool) -> Option<Takes> {
    let words = function.find(PARAMETER)?.type_words();
    let outer = parameter::without_template_arguments(&words);
    if outer.contains(&"*") || outer.contains(&"&") {
        let pointee = || function.find(POINTEE).map(Raw::type_words);
        return parameter::pointer(&outer)
            .or_else(|| pointee()?.into_iter().find_map(parameter::address_space));
    }
    if let Some(takes) = parameter::opaque(&words) {
        return Some(takes);
    }
    let resolved = resolved(&words);
    if resolved == "queue_t" && has_queues {
        return Some(Takes::DeviceQueue);
    }
    let size = Some(function.find(SIZE).filter(|_| sound)?.constant()?);
    Some(Takes::Value { size, resolved })
}

/// Turns clang's name for a type into OpenCL's.
fn resolved(words: &[&str]) -> String {
    if words.contains(&"<") {
        return parameter::type_name(words);
    }
    let mut parts = words.split(|word| matches!(*word, "__attribute__" | "("));
    let name = parameter::type_name(parts.next().unwrap_or_default());
    let lanes = words.windows(3).find(|three| three[0] == "ext_vector_type");
    name + lanes.map_or("", |three| three[2])
}
