//! Whether a vendor's compiler must have read some lines as clang did.
//!
//! Lines depend on the conditionals around and among them and on the macros that they name. A
//! conditional depends on the macros that it tests, and a macro on each line that sets it. The
//! lines are uncertain if this leads to a test of a macro that is a compiler's to define.

use crate::syntax::declarations::{FileScope, Lines};
use crate::syntax::lexer::{is_word, words};
use crate::syntax::options::Options;
use crate::syntax::outline::{Branch, Line, Outline, Role};
use crate::syntax::vendor::{ALWAYS_DEFINED, is_reserved, settled, settled_by};
use clwhy_launch::program::CompileTarget;
use std::collections::{HashMap, HashSet};

pub struct Certainty<'a> {
    /// By file. None for clang's own.
    outlines: Vec<Option<Outline<'a>>>,
    /// The file and line of each `#define` and `#undef` of a macro.
    settings: HashMap<&'a str, Vec<(usize, usize)>>,
    /// The tokens of the macros that the options set.
    given: HashMap<&'a str, Vec<&'a str>>,
    settled: HashSet<&'a str>,
    uncertain: &'a [String],
    predefined: &'a HashSet<&'a str>,
    verdicts: HashMap<Lines, bool>,
}

/// What lines may depend on. `Tests` are the conditions of a branch and of those before it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Step<'a> {
    Word { word: &'a str, tested: bool },
    Branch { file: usize, branch: usize },
    Tests { file: usize, branch: usize },
}

/// Each with its file and its index there.
fn all_lines<'o, 'a>(
    outlines: &'o [Option<Outline<'a>>],
) -> impl Iterator<Item = ((usize, usize), &'o Line<'a>)> {
    outlines.iter().enumerate().flat_map(|(file, outline)| {
        let lines = outline.iter().flat_map(|it| &it.lines).enumerate();
        lines.map(move |(index, line)| ((file, index), line))
    })
}

impl<'a> Certainty<'a> {
    /// `texts` has the text of each of the unit's files but clang's own.
    pub fn new(
        unit: &'a FileScope<'a>,
        texts: &'a [Option<String>],
        options: &'a Options,
        target: &'a CompileTarget,
    ) -> Self {
        let files = texts.iter().zip(&unit.files);
        let outlines: Vec<_> = files
            .map(|(text, file)| Some(Outline::new(text.as_ref()?, file)))
            .collect();
        let mut settings: HashMap<_, Vec<_>> = HashMap::new();
        for (place, line) in all_lines(&outlines) {
            if let Role::Sets(name) = line.role {
                settings.entry(name).or_default().push(place);
            }
        }
        let mut given: HashMap<_, Vec<_>> = HashMap::new();
        for option in &options.macros {
            let mut tokens = words(&option[2..]);
            let name = tokens.next().unwrap_or_default();
            given.entry(name).or_default().extend(tokens);
        }
        let mut settled = settled(target);
        for name in options.known_language.into_iter().flat_map(settled_by) {
            settled.insert(name);
        }
        Self {
            outlines,
            settings,
            given,
            settled,
            uncertain: &options.uncertain,
            predefined: &unit.predefined,
            verdicts: HashMap::new(),
        }
    }

    /// Whether every compiler reads the same files. One that clang did not read could set any macro.
    pub fn of_includes(&self) -> bool {
        let renumbered = self.outlines.iter().flatten().any(|it| it.renumbered);
        !renumbered && self.of_all(|line| line.role == Role::Include)
    }

    /// Whether every compiler sees the same code throughout.
    pub fn of_code(&self) -> bool {
        self.of_all(|line| line.role == Role::Code)
    }

    /// Whether every compiler packs structs alike.
    pub fn of_packing(&self) -> bool {
        self.of_all(|line| line.packs)
    }

    pub fn of_span(&mut self, span: Option<Lines>) -> bool {
        let Some(span) = span else { return false };
        if let Some(&known) = self.verdicts.get(&span) {
            return known;
        }
        let verdict = self.steps_of(span).is_some_and(|steps| self.holds(steps));
        self.verdicts.insert(span, verdict);
        verdict
    }

    fn of_all(&self, wanted: impl Fn(&Line) -> bool) -> bool {
        let mut steps = Vec::new();
        for (place, _) in all_lines(&self.outlines).filter(|it| wanted(it.1)) {
            self.add_line(&mut steps, place, false);
        }
        self.holds(steps)
    }

    /// None if part of it comes from another file.
    fn steps_of(&self, span: Lines) -> Option<Vec<Step<'a>>> {
        let mut steps = Vec::new();
        let Some(outline) = &self.outlines[span.file] else {
            return Some(steps);
        };
        let after_first = outline.lines.partition_point(|it| it.number <= span.first);
        let lines = outline.lines.iter().enumerate();
        // All that a macro yields is put on the line of its name, but its arguments may go on.
        let mut open = 0_usize;
        for (index, line) in lines.skip(after_first.saturating_sub(1)) {
            let opens_arguments = || outline.tokens(index).first() == Some(&"(");
            if line.number > span.last && open == 0 && !opens_arguments() {
                break;
            }
            if line.role == Role::Include {
                return None;
            }
            self.add_line(&mut steps, (span.file, index), false);
            if line.role == Role::Code && !outline.is_skipped(index) {
                for token in outline.tokens(index) {
                    match token {
                        "(" => open += 1,
                        ")" => open = open.saturating_sub(1),
                        _ => {}
                    }
                }
            }
        }
        Some(steps)
    }

    fn outline(&self, file: usize) -> &Outline<'a> {
        let outline = self.outlines[file].as_ref();
        outline.expect("steps lead only to outlined files")
    }

    fn add_line(&self, steps: &mut Vec<Step<'a>>, (file, line): (usize, usize), tested: bool) {
        let outline = self.outline(file);
        let around = outline.lines[line].branch;
        steps.extend(around.map(|branch| Step::Branch { file, branch }));
        let skipped_tokens = match outline.lines[line].role {
            _ if outline.is_skipped(line) => return,
            Role::OtherDirective if !outline.lines[line].packs => return,
            Role::Code => 0,
            Role::Sets(_) => 3,
            Role::Include | Role::OtherDirective => 2,
        };
        let words = outline.tokens(line).into_iter().skip(skipped_tokens);
        steps.extend(words.map(|word| Step::Word { word, tested }));
    }

    fn add_branch(&self, steps: &mut Vec<Step<'a>>, file: usize, branch: usize) {
        let Branch { rival, parent, .. } = self.outline(file).branches[branch];
        // A skipped branch stays skipped for as long as its rival is taken.
        steps.extend(rival.or(parent).map(|branch| Step::Branch { file, branch }));
        steps.extend(rival.is_none().then_some(Step::Tests { file, branch }));
    }

    fn add_tests(&self, steps: &mut Vec<Step<'a>>, file: usize, branch: usize) {
        let outline = self.outline(file);
        let previous = outline.branches[branch].previous;
        steps.extend(previous.map(|branch| Step::Tests { file, branch }));
        if outline.is_include_guard(branch) {
            return;
        }
        let tokens = outline.tokens(outline.branches[branch].line);
        for (index, &word) in tokens.iter().enumerate().skip(2) {
            let only_defined = matches!(
                tokens[..index],
                [.., "defined" | "ifdef" | "ifndef"] | [.., "defined", "("]
            );
            if !(only_defined && word == ALWAYS_DEFINED) {
                steps.push(Step::Word { word, tested: true });
            }
        }
    }

    fn holds(&self, mut pending: Vec<Step<'a>>) -> bool {
        let mut seen = HashSet::new();
        while !pending.is_empty() {
            while let Some(step) = pending.pop() {
                match step {
                    _ if !seen.insert(step) => {}
                    Step::Branch { file, branch } => self.add_branch(&mut pending, file, branch),
                    Step::Tests { file, branch } => self.add_tests(&mut pending, file, branch),
                    Step::Word { word, tested } if self.is_uncertain(word, tested) => return false,
                    Step::Word { word, tested } => {
                        for &setting in self.settings.get(word).into_iter().flatten() {
                            self.add_line(&mut pending, setting, tested);
                        }
                        let given = self.given.get(word).into_iter().flatten();
                        pending.extend(given.map(|word| Step::Word { word, tested }));
                    }
                }
            }
            pending.extend(self.pasted(&seen).filter(|step| !seen.contains(step)));
        }
        true
    }

    /// The macros whose names `##` could make from the words seen.
    fn pasted(&self, seen: &HashSet<Step<'a>>) -> impl Iterator<Item = Step<'a>> {
        let has = |word, tested| seen.contains(&Step::Word { word, tested });
        let modes = [false, true].into_iter().filter(move |&it| has("##", it));
        modes.flat_map(move |tested| {
            let names = self.settings.keys().chain(self.given.keys()).copied();
            let made = names.filter(move |name| {
                let mut cuts = (1..name.len()).filter_map(|at| name.split_at_checked(at));
                cuts.clone().any(|(start, _)| has(start, tested))
                    && cuts.any(|(_, end)| has(end, tested))
            });
            made.map(move |word| Step::Word { word, tested })
        })
    }

    fn is_uncertain(&self, word: &str, tested: bool) -> bool {
        if !is_word(word) {
            return false;
        }
        if word.contains('\\') || self.uncertain.iter().any(|name| name == word) {
            return true;
        }
        let always_set = || {
            let mut settings = self.settings.get(word).into_iter().flatten();
            settings.any(|&(file, line)| self.outline(file).lines[line].branch.is_none())
        };
        tested
            && (self.predefined.contains(word) || is_reserved(word))
            && !(self.settled.contains(word) || self.given.contains_key(word) || always_set())
    }
}
