//! Asks clang what lies behind parameters whose types the program declares itself.
//!
//! Each such parameter gets a function of its own, whose syntax tree holds the answers. Each
//! declaration gets one line, so that the line of an error says which of them clang did not
//! understand.

use crate::syntax::declarations::FileScope;
use crate::syntax::lexer::{Lexer, spell};
use crate::syntax::parameter::{self, Spelled};
use crate::{Error, FrontEnd};
use clwhy_launch::program::CompileTarget;
use clwhy_launch::signature::Takes;
use serde::Deserialize;
use std::collections::{BTreeSet, HashMap, HashSet};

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

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Node {
    name: String,
    #[serde(rename = "type")]
    of_type: Type,
    value: serde_json::Value,
    is_invalid: bool,
    inner: Vec<Node>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Type {
    qual_type: String,
    desugared_qual_type: Option<String>,
}

/// Gives one answer for each parameter, in order.
pub fn measure<'a>(
    front_end: &FrontEnd,
    (target, language): (&CompileTarget, &str),
    unit: &FileScope<'a>,
    parameters: &[&Spelled<'a>],
) -> Result<Vec<Measured>, Error> {
    if parameters.is_empty() {
        return Ok(Vec::new());
    }
    let needs: Vec<_> = parameters
        .iter()
        .map(|p| unit.needed_by(&p.tokens))
        .collect();
    let needed: HashSet<_> = needs.iter().flatten().collect();
    let mut lines = Vec::from(
        ["fp16", "fp64"].map(|name| format!("#pragma OPENCL EXTENSION cl_khr_{name} : enable")),
    );
    let mut line_of = HashMap::new();
    for (index, declaration) in unit.declarations.iter().enumerate() {
        if needed.contains(&index) || declaration.is_pragma() {
            lines.push(spell(&declaration.tokens));
            line_of.insert(index, lines.len());
        }
    }
    let first_function = lines.len() + 1;
    for (index, parameter) in parameters.iter().enumerate() {
        let parameter = parameter.renamed(PARAMETER);
        lines.push(format!(
            "void {FUNCTION}{index}({parameter}) {{ enum {{ {SIZE} = sizeof({PARAMETER}) }};"
        ));
        // An error for all but a pointer, so it has a line of its own.
        lines.push(format!("typedef __typeof__(*{PARAMETER}) {POINTEE}; }}"));
    }

    let mut command = front_end.command(target, language);
    command.args(["-fsyntax-only", "-cl-no-stdinc", "-undef"]);
    command.args(["-Xclang", "-ast-dump=json", "-Xclang"]);
    command.arg(format!("-ast-dump-filter={FUNCTION}"));
    let output = front_end.run(command, &lines.join("\n"))?;
    let faulty: HashSet<usize> = output.diagnostics.lines().filter_map(error_line).collect();
    let functions = serde_json::Deserializer::from_str(&output.text).into_iter::<Node>();
    let functions: HashMap<_, _> = functions
        .map(|node| node.map(|node| (node.name.clone(), node)))
        .collect::<Result<_, _>>()
        .map_err(|error| Error::Failed(format!("its syntax tree is unreadable: {error}")))?;

    // Before OpenCL C 2.0, `queue_t` is a name like any other.
    let has_queues = language >= "CL2.0";
    let answers = needs.into_iter().enumerate().map(|(index, needs)| {
        let mut lines = needs.iter().map(|need| line_of[need]);
        let sound = !faulty.contains(&(first_function + 2 * index))
            && !lines.any(|line| faulty.contains(&line));
        let function = functions.get(&format!("{FUNCTION}{index}"));
        let takes = function.and_then(|function| takes(function, sound, has_queues));
        let pointee = function.and_then(|it| it.find(POINTEE)).filter(|_| sound);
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
fn takes(function: &Node, sound: bool, has_queues: bool) -> Option<Takes> {
    let words = function.find(PARAMETER)?.type_words();
    if words.contains(&"*") {
        let pointee = || function.find(POINTEE).map(Node::type_words);
        return parameter::pointer(&words)
            .or_else(|| pointee()?.into_iter().find_map(parameter::address_space));
    }
    if let Some(takes) = parameter::opaque(&words) {
        return Some(takes);
    }
    let resolved = resolved(&words);
    if resolved == "queue_t" && has_queues {
        return Some(Takes::DeviceQueue);
    }
    let size = function.find(SIZE).filter(|_| sound)?.constant()?;
    Some(Takes::Value {
        size: Some(size),
        resolved,
    })
}

/// Turns clang's name for a type into OpenCL's.
fn resolved(words: &[&str]) -> String {
    let end = words
        .iter()
        .position(|word| matches!(*word, "__attribute__" | "("));
    let name = parameter::type_name(&words[..end.unwrap_or(words.len())]);
    let lanes = words.windows(3).find(|three| three[0] == "ext_vector_type");
    name + lanes.map_or("", |three| three[2])
}

impl Node {
    fn find(&self, name: &str) -> Option<&Node> {
        if self.name == name && !self.is_invalid {
            return Some(self);
        }
        self.inner.iter().find_map(|inner| inner.find(name))
    }

    fn constant(&self) -> Option<u64> {
        let own = self.value.as_str().and_then(|text| text.parse().ok());
        own.or_else(|| self.inner.first()?.constant())
    }

    fn type_words(&self) -> Vec<&str> {
        let Type {
            qual_type,
            desugared_qual_type,
        } = &self.of_type;
        let tokens = Lexer::new(desugared_qual_type.as_ref().unwrap_or(qual_type));
        tokens.map(|token| parameter::keyword(token.text)).collect()
    }
}
