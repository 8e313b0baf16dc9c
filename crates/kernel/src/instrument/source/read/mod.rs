//! Turns a unit's source into text without macros, and that text into a tree.

mod cpp;
mod json;
mod macros;
mod sizes;
mod text;
mod tree;
mod types;
mod unused;

pub use sizes::{Element, Sizes};
pub use text::Text;
pub use tree::{Cast, Id, Kind, Node, Reach};
pub use types::{Shape, Type};

use crate::clang::dialect;
use crate::clang::preprocess::preprocess;
use crate::syntax::options::Options;
use crate::{Error, FrontEnd};
use clwhy_api::Version;
use clwhy_launch::instrumented::RewriteRequest;
use clwhy_launch::language::{GENERIC, Language};
use clwhy_launch::program::{StandaloneSource, Translation};
use itertools::Itertools;
use macros::Macros;
use rayon::prelude::*;
use std::iter::zip;
use std::process::Command;

/// The instrumented kernel would have copies of its own.
pub const HAS_GLOBALS: &str = "it has variables in global memory";

pub struct Unit {
    pub text: Text,
    /// Its file-scope declarations.
    pub items: Vec<Node>,
    pub sizes: Sizes,
    /// For the driver.
    pub options: String,
    pub language: Language,
}

impl Unit {
    /// Whether its language is older than `static`.
    pub fn is_ancient(&self) -> bool {
        self.language.version < Version::new(1, 2)
    }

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
struct Parsed<'a> {
    text: Text,
    dump: String,
    parser: Parser<'a>,
    options: String,
}

/// How clang reads one unit.
#[derive(Clone, Copy)]
struct Parser<'a> {
    front_end: &'a FrontEnd,
    translation: &'a Translation,
    language: Language,
    /// It counts where the language leaves them optional.
    has_generic_pointers: bool,
}

impl Parser<'_> {
    fn command(&self) -> Command {
        let mut command = self
            .front_end
            .command_for_bodies(self.translation, self.language);
        command.args(["-fsyntax-only", "-fasm", "-Wno-everything"]);
        command.args(["-Xclang", "-ast-dump=json"]);
        if dialect::has_features(self.language) && !self.has_generic_pointers {
            command.args(["-Xclang", WITHOUT_GENERIC]);
        }
        command
    }

    fn dump(&self, text: &Text) -> Result<String, Error> {
        let output = self.front_end.attempt(self.command(), &text.for_clang)?;
        match output.succeeded {
            true => Ok(output.text),
            false => Err(Error::Refused(text.relocate(&output.diagnostics))),
        }
    }

    /// Without answers nothing is proved.
    fn measure(&self, source: Option<String>) -> String {
        let mut command = self.command();
        // The filter does not look into the instances of templates.
        if !self.language.is_cpp {
            command.args(["-Xclang", &format!("-ast-dump-filter={}", sizes::QUESTION)]);
        }
        let output = source.and_then(|it| self.front_end.attempt(command, &it).ok());
        output.map(|it| it.text).unwrap_or_default()
    }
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
    if !all.iter().map(|it| it.parser.language.is_cpp).all_equal() {
        return Err(Error::Unsuited("it links C++ with OpenCL C"));
    }
    let (mut next_id, mut units, mut measurings) = (1, Vec::new(), Vec::new());
    for (
        index,
        Parsed {
            mut text,
            mut dump,
            parser,
            options,
        },
    ) in all.into_iter().enumerate()
    {
        let language = parser.language;
        if language.is_cpp {
            text = cpp::lower::lowered(&dump, &text, index)?;
            dump = parser.dump(&text).map_err(|error| match error {
                Error::Refused(_) => Error::Unsuited("clwhy cannot rewrite some of its C++"),
                other => other,
            })?;
        }
        let items = json::items(&dump, &text, language.is_cpp, &mut next_id)?;
        let questions = sizes::SizeQuestions::about(&items, &text);
        measurings.push((parser, questions.source(&text), questions));
        units.push(Unit {
            text,
            items,
            sizes: Sizes::default(),
            options,
            language,
        });
    }
    let measured = measurings
        .into_par_iter()
        .map(|(parser, source, questions)| (parser.measure(source), questions));
    for (unit, (dump, questions)) in zip(&mut units, measured.collect::<Vec<_>>()) {
        unit.sizes = questions.answered(&dump, unit.language.is_cpp);
    }
    Ok(Progress::Done(units))
}

fn parse<'a>(
    front_end: &'a FrontEnd,
    request: &RewriteRequest,
    translation: &'a Translation,
) -> Result<Progress<Parsed<'a>>, Error> {
    let mut options = Options::own(translation)?;
    let outside = Options::parse(&translation.outside_options)?;
    let kept = options.remaining.iter().map(String::as_str);
    let kept = kept.filter(|option| !option.starts_with("-W") && *option != "-w");
    let driver_options = kept.chain(["-w"]).join(" ");

    let answer = |text| {
        let options = driver_options.clone();
        let question = StandaloneSource { text, options };
        let answer = request.answers.iter().find(|it| it.question == question);
        answer.map(|it| &it.kernel_names).ok_or(question)
    };
    if options.known_language.is_none() {
        match answer(Language::question()) {
            Ok(kernel_names) => options.known_language = Language::answered(kernel_names),
            Err(question) => return Ok(Progress::Questions(vec![question])),
        }
    }

    let mut macros = Macros::new(&translation.target, &options, &outside);
    // An answer may open a branch that includes a file with further tests.
    let preprocessed = loop {
        let preprocessed = preprocess(front_end, translation, &options, &macros.arguments())?;
        let outline = crate::syntax::declarations::FileScope::parse(&preprocessed.text);
        let (files, _) = preprocessed.read_files(&outline.files);
        let Some(inquiry) = macros.inquiry(files.iter().flatten()) else {
            break preprocessed;
        };
        match answer(inquiry.source()) {
            Ok(kernel_names) => macros.learn(inquiry, kernel_names),
            Err(question) => return Ok(Progress::Questions(vec![question])),
        }
    };
    if !preprocessed.diagnostics.is_empty() && !preprocessed.faithful {
        return Err(Error::Refused(preprocessed.diagnostics));
    }

    let (target, language) = (&translation.target, options.language());
    let is_pruned = request.units.len() == 1 && !language.is_cpp;
    let unused = is_pruned.then(|| unused::bodies(&preprocessed.text));
    let prelude = dialect::prelude(target, language);
    let mut text = Text::new(&preprocessed, &unused.unwrap_or_default(), prelude);
    if language.is_cpp {
        text = cpp::loops::spelled_out(text);
    }
    let mut parser = Parser {
        front_end,
        translation,
        language,
        has_generic_pointers: macros.is_defined(GENERIC) == Some(true),
    };
    let dump = match parser.dump(&text) {
        // A driver may take more than its default language has.
        Err(error @ Error::Refused(_))
            if !translation.names_language() && language == Language::default() =>
        {
            parser.language = dialect::LIKELY_OTHER_DEFAULT;
            parser.dump(&text).or(Err(error))
        }
        dump => dump,
    }?;
    Ok(Progress::Done(Parsed {
        text,
        dump,
        parser,
        options: driver_options,
    }))
}

const WITHOUT_GENERIC: &str =
    "-cl-ext=-__opencl_c_generic_address_space,-__opencl_c_pipes,-__opencl_c_device_enqueue";
