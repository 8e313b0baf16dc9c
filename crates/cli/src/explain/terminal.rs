//! An answer as styled text.

use super::EXAMPLES_ASSUME;
use super::answer::{About, Answered, CallFacts, Explained, Explanation, RuleSummary, RuleText};
use super::knowledge::CodeMeaning;
use anstyle::Style;
use clwhy_api::status::{CL_INVALID_OPERATION, CL_INVALID_VALUE};
use itertools::Itertools;
use textwrap::{Options, WordSeparator, WordSplitter};

const WIDTH: usize = 80;
const BOLD: Style = Style::new().bold();

/// Blocks of lines, which an empty line will separate.
#[derive(Default)]
struct Blocks(Vec<String>);

pub fn render(answer: &Explanation) -> String {
    let mut blocks = Blocks::default();
    match &answer.about {
        About::Rules => {}
        About::Rule(rule) => blocks.rule(rule),
        About::Status(explained) => blocks.status(explained),
        About::Call { call, statuses } => blocks.call(call, statuses),
    }
    blocks.rules(&answer.rules);
    blocks.0.join("\n\n") + "\n"
}

impl Blocks {
    fn title(&mut self, title: &str) {
        self.0.push(format!("{BOLD}{title}{BOLD:#}"));
    }

    fn paragraph(&mut self, text: &str) {
        self.0.push(wrapped(text, "", ""));
    }

    fn section(&mut self, heading: &str, body: &str) {
        if !body.is_empty() {
            self.0.push(format!("{BOLD}{heading}{BOLD:#}\n{body}"));
        }
    }

    fn status(&mut self, explained: &Explained) {
        let status = explained.code.status;
        self.title(&status.to_string());
        if let Some(entry) = &explained.meaning {
            self.meaning(entry, explained);
        }
        for code in &explained.libraries {
            let whose = match explained.meaning {
                Some(_) => {
                    "From a library's routine, it is that library's code and means something else"
                }
                None => "This is a library's code and not the driver's",
            };
            let (library, names, meaning) = (code.library, code.names.join(", "), code.meaning);
            self.paragraph(&format!("{whose}. In {library} ({names}), {meaning}."));
        }
    }

    fn meaning(&mut self, entry: &CodeMeaning, explained: &Explained) {
        let status = explained.code.status;
        self.paragraph(entry.meaning);
        match &explained.call {
            Some(call) if !explained.conditions.is_empty() => {
                let heading = format!("{} answers it when", call.name);
                self.section(&heading, &list(&explained.conditions));
            }
            Some(call) if call.complete && !status.is_success() => self.paragraph(&format!(
                "The specification does not have {} return this code. If it did, the driver may be \
                 reporting an earlier command's failure or going its own way, or the variable still \
                 holds another call's status.",
                call.name
            )),
            Some(call) if !call.complete => self.incomplete(call),
            _ => {}
        }
        let heading = match explained.call {
            Some(_) => "Usual causes, over all calls",
            None => "Usual causes",
        };
        // These two mean something else at each call, so the causes at other calls would mislead.
        let catch_all = matches!(status, CL_INVALID_VALUE | CL_INVALID_OPERATION);
        if !catch_all || explained.conditions.is_empty() {
            self.section(heading, &list(&entry.causes));
        }
        self.section("What to do", &wrapped(entry.help, "  ", "  "));
    }

    fn call(&mut self, call: &CallFacts, statuses: &[Answered]) {
        self.title(&format!("{}, from {}", call.name, call.origin));
        for answered in statuses {
            let heading = answered.code.status.to_string();
            self.section(&heading, &list(&answered.conditions));
        }
        if !call.complete {
            self.incomplete(call);
        } else if statuses.is_empty() {
            self.paragraph("The specification gives this call no error codes.");
        }
    }

    fn incomplete(&mut self, call: &CallFacts) {
        let CallFacts { name, origin, .. } = call;
        self.paragraph(&format!(
            "clwhy does not list all the conditions of {name}; see {origin}."
        ));
    }

    fn rule(&mut self, rule: &RuleText) {
        self.title(rule.name);
        self.0.extend(rule.text.split("\n\n").map(markdown));
        let codes = rule.statuses.iter().map(|code| code.status).join(", ");
        self.section("Codes", &wrapped(&codes, "  ", "  "));
        self.section("Calls", &wrapped(&rule.calls.join(", "), "  ", "  "));
        if let Some(example) = &rule.example {
            self.section("Given", &textwrap::indent(&example.setup, "    "));
            self.section("Wrong", &textwrap::indent(&example.wrong, "    "));
            self.section("Right", &textwrap::indent(&example.right, "    "));
            self.paragraph(EXAMPLES_ASSUME);
        }
    }

    fn rules(&mut self, rules: &[RuleSummary]) {
        let width = rules.iter().map(|rule| rule.name.len()).max().unwrap_or(0);
        let mut rows = rules.iter().map(|rule| {
            let name = format!("  {:width$}  ", rule.name);
            wrapped(&rule.summary, &name, &" ".repeat(name.len()))
        });
        self.section("Rules (`clwhy explain RULE` shows one)", &rows.join("\n"));
    }
}

fn list(items: &[&str]) -> String {
    let mut items = items.iter().map(|item| wrapped(item, "  - ", "    "));
    items.join("\n")
}

/// Fills a paragraph or a list anew; code and tables keep their lines.
fn markdown(block: &str) -> String {
    if block.starts_with('|') || block.contains("```") {
        return block.to_owned();
    }
    let block = format!("\n{block}");
    let mut parts = block.split("\n- ").map(|it| it.trim().replace('\n', " "));
    let lead = parts.next().filter(|lead| !lead.is_empty());
    let lead = lead.map(|lead| wrapped(&lead, "", ""));
    let items = parts.map(|item| wrapped(&item, "  - ", "    "));
    lead.into_iter().chain(items).join("\n")
}

fn wrapped(text: &str, first: &str, later: &str) -> String {
    if text.is_empty() {
        return String::new();
    }
    // Names and options must stay whole, to be copied.
    let options = Options::new(WIDTH)
        .break_words(false)
        .word_separator(WordSeparator::AsciiSpace)
        .word_splitter(WordSplitter::NoHyphenation);
    textwrap::fill(text, options.initial_indent(first).subsequent_indent(later))
}
