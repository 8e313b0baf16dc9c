//! Turns a unit's source into text without macros, and that text into a tree.

mod json;
mod macros;
mod sizes;
mod text;
mod tree;
mod types;
mod unused;

pub use sizes::{Element, Sizes};
pub use text::Text;
pub use tree::{Cast, Id, Kind, Node};
pub use types::{Shape, Type};

use crate::clang::preprocess::preprocess;
use crate::syntax::options::Options;
use crate::{Error, FrontEnd};
use clwhy_launch::instrumented::RewriteRequest;
use clwhy_launch::program::{StandaloneSource, Translation};
use itertools::Itertools;
use macros::Macros;
use rayon::prelude::*;
use std::iter::zip;
use std::process::Command;

pub struct Unit {
    pub text: Text,
    /// Its file-scope declarations.
    pub items: Vec<Node>,
    pub sizes: Sizes,
    /// For the driver.
    pub options: String,
    /// Whether its language is older than `static`.
    pub is_ancient: bool,
}

impl Unit {
    /// Whether its options promise the compiler that there is no NaN and no infinity.
    pub fn is_finite(&self) -> bool {
        let mut options = self.options.split_whitespace();
        options.any(|it| matches!(it, "-cl-finite-math-only" | "-cl-fast-relaxed-math"))
    }
}

pub enum Progress<T> {
    Done(T),
    /// The driver must answer these first.
    Questions(Vec<StandaloneSource>),
}

/// A unit with clang's tree of it, as text.
struct Parsed {
    text: Text,
    dump: String,
    /// It parses a text as the unit was.
    command: Command,
    options: String,
    is_ancient: bool,
}

/// A program may be linked from hundreds, so clang reads several at once.
pub fn units(front_end: &FrontEnd, request: &RewriteRequest) -> Result<Progress<Vec<Unit>>, Error> {
    let attempts: Vec<_> = (request.units.par_iter())
        .map(|it| parse(front_end, request, it))
        .collect();
    let (mut all, mut questions) = (Vec::new(), Vec::new());
    for attempt in attempts {
        match attempt? {
            Progress::Done(parsed) => all.push(parsed),
            Progress::Questions(more) => questions.extend(more),
        }
    }
    if !questions.is_empty() {
        return Ok(Progress::Questions(questions));
    }
    let (mut next_id, mut units, mut measurings) = (1, Vec::new(), Vec::new());
    for mut parsed in all {
        let items = json::items(&parsed.dump, &parsed.text, &mut next_id)?;
        let questions = sizes::SizeQuestions::about(&items, &parsed.text);
        (parsed.command).args(["-Xclang", &format!("-ast-dump-filter={}", sizes::QUESTION)]);
        measurings.push((parsed.command, questions.source(&parsed.text), questions));
        units.push(Unit {
            text: parsed.text,
            items,
            sizes: Sizes::default(),
            options: parsed.options,
            is_ancient: parsed.is_ancient,
        });
    }
    // Without answers nothing is proved.
    let measured = measurings
        .into_par_iter()
        .map(|(command, source, questions)| {
            let answers = source.and_then(|it| front_end.attempt(command, &it).ok());
            questions.answered(answers.as_ref().map_or("", |it| &it.text))
        });
    let measured: Vec<_> = measured.collect();
    zip(&mut units, measured).for_each(|(unit, sizes)| unit.sizes = sizes);
    Ok(Progress::Done(units))
}

fn parse(
    front_end: &FrontEnd,
    request: &RewriteRequest,
    translation: &Translation,
) -> Result<Progress<Parsed>, Error> {
    let options = Options::parse(&translation.options)?;
    let outside = Options::parse(&translation.outside_options)?;
    let kept = options.remaining.iter().map(String::as_str);
    let kept = kept.filter(|option| !option.starts_with("-W") && *option != "-w");
    let driver_options = kept.chain(["-w"]).join(" ");

    let mut macros = Macros::new(&translation.target, &options, &outside);
    // An answer may open a branch that includes a file with further tests.
    let preprocessed = loop {
        let preprocessed = preprocess(front_end, translation, &options, &macros.arguments())?;
        let outline = crate::syntax::declarations::FileScope::parse(&preprocessed.text);
        let (files, _) = preprocessed.read_files(&outline.files);
        let Some(inquiry) = macros.inquiry(files.iter().flatten()) else {
            break preprocessed;
        };
        let question = StandaloneSource {
            text: inquiry.source(),
            options: driver_options.clone(),
        };
        match request.answers.iter().find(|it| it.question == question) {
            Some(answer) => macros.learn(inquiry, &answer.kernel_names),
            None => return Ok(Progress::Questions(vec![question])),
        }
    };
    if !preprocessed.diagnostics.is_empty() && !preprocessed.faithful {
        return Err(Error::Refused(preprocessed.diagnostics));
    }

    let is_alone = request.units.len() == 1;
    let unused = is_alone.then(|| unused::bodies(&preprocessed.text));
    let text = Text::new(&preprocessed, &unused.unwrap_or_default());
    let command = |language, generic| {
        let mut command = front_end.command(&translation.target, language);
        command.args(["-fsyntax-only", "-fasm", "-Wno-everything"]);
        command.args(["-Xclang", "-ast-dump=json"]);
        if language == "CL3.0" {
            // Clang 14 leaves this one out.
            command.arg("-D__opencl_c_work_group_collective_functions");
        }
        if language == "CL3.0" && generic != Some(true) {
            command.args(["-Xclang", WITHOUT_GENERIC]);
        }
        command
    };
    let parse = |language, generic| {
        let output = front_end.attempt(command(language, generic), &text.for_clang)?;
        match output.succeeded {
            true => Ok((output.text, command(language, generic))),
            false => Err(Error::Refused(text.relocate(&output.diagnostics))),
        }
    };
    let chosen = driver_options.contains("-cl-std=");
    let (dump, command) = match parse(options.language, macros.is_defined(macros::GENERIC)) {
        // Some drivers take their newest language when none is named.
        Err(error @ Error::Refused(_)) if !chosen => parse("CL3.0", None).or(Err(error)),
        dump => dump,
    }?;
    Ok(Progress::Done(Parsed {
        text,
        dump,
        command,
        options: driver_options,
        is_ancient: options.language < "CL1.2",
    }))
}

const WITHOUT_GENERIC: &str =
    "-cl-ext=-__opencl_c_generic_address_space,-__opencl_c_pipes,-__opencl_c_device_enqueue";
