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

use crate::options::Options;
use crate::preprocess::preprocess;
use crate::signatures::read_files;
use crate::{Error, FrontEnd};
use clwhy_api::signature::Translation;
use clwhy_api::twin::{Question, Request, Source};
use macros::Macros;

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

pub enum Reading {
    Unit(Box<Unit>),
    Question(Question),
}

/// Nodes are numbered from `next_id` on.
pub fn unit(
    front_end: &FrontEnd,
    request: &Request,
    translation: &Translation,
    next_id: &mut Id,
) -> Result<Reading, Error> {
    let options = Options::parse(&translation.options)?;
    let outside = Options::parse(&translation.outside_options)?;
    let kept = options.remaining.iter().map(String::as_str);
    let kept = kept.filter(|option| !option.starts_with("-W") && *option != "-w");
    let driver_options = kept.chain(["-w"]).collect::<Vec<_>>().join(" ");

    let mut macros = Macros::new(&translation.target, &options, &outside);
    // An answer may open a branch that includes a file with further tests.
    let preprocessed = loop {
        let preprocessed = preprocess(front_end, translation, &options, &macros.arguments())?;
        let outline = crate::unit::Unit::parse(&preprocessed.text);
        let (files, _) = read_files(&preprocessed, &outline);
        let Some(inquiry) = macros.inquiry(files.iter().flatten()) else {
            break preprocessed;
        };
        let question = Question {
            program: Source {
                text: inquiry.source(),
                options: driver_options.clone(),
            },
        };
        match request.answers.iter().find(|it| it.question == question) {
            Some(answer) => macros.learn(inquiry, &answer.kernel_names),
            None => return Ok(Reading::Question(question)),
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
    let (dump, mut again) = match parse(options.language, macros.is_defined(macros::GENERIC)) {
        // Some drivers take their newest language when none is named.
        Err(error @ Error::Refused(_)) if !chosen => parse("CL3.0", None).or(Err(error)),
        dump => dump,
    }?;
    let items = json::items(&dump, &text, next_id)?;

    let questions = sizes::Questions::about(&items, &text);
    again.args(["-Xclang", &format!("-ast-dump-filter={}", sizes::QUESTION)]);
    // Without answers nothing is proved.
    let answers = questions
        .source()
        .and_then(|it| front_end.attempt(again, &it).ok());
    Ok(Reading::Unit(Box::new(Unit {
        sizes: questions.answered(&answers.map(|it| it.text).unwrap_or_default()),
        items,
        text,
        options: driver_options,
        is_ancient: options.language < "CL1.2",
    })))
}

const WITHOUT_GENERIC: &str =
    "-cl-ext=-__opencl_c_generic_address_space,-__opencl_c_pipes,-__opencl_c_device_enqueue";
