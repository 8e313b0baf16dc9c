//! A report as a SARIF 2.1.0 log, for code review tools.

use crate::text::plain_lines;
use crate::{Finding, Frame, Report, Suppressed};
use itertools::{Itertools, chain};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use std::collections::HashMap;
use std::path::Path;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const ROOT: &str = "SRCROOT";
const ESCAPED_IN_A_PATH: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

/// What a log says about a rule.
pub struct RulePage {
    pub summary: String,
    pub markdown: String,
}

/// Files below `root`, an absolute path, are named relative to it.
pub fn log(report: &Report, root: &Path, page_of: impl Fn(&str) -> Option<RulePage>) -> Value {
    let active = report.findings.iter().map(|finding| (finding, None));
    let suppressed = report.suppressed.iter().map(|it| (&it.finding, Some(it)));
    let findings: Vec<_> = active.chain(suppressed).collect();
    let rules = findings.iter().map(|(it, _)| it.rule.as_str());
    let rules = rules.sorted().dedup().collect_vec();
    let mut writer = SarifWriter {
        root,
        rules: &rules,
        subject: subject(report, root),
        repeats: HashMap::new(),
    };
    let results = findings.iter().map(|&(it, by)| writer.result(it, by));
    let root_uri = file_uri(root);
    without_nulls(json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "clwhy",
                "semanticVersion": report.clwhy_version.as_deref().unwrap_or(env!("CARGO_PKG_VERSION")),
                "rules": Vec::from_iter(rules.iter().map(|name| rule(name, page_of(name)))),
            }},
            "originalUriBaseIds": {ROOT: {"uri": format!("{}/", root_uri.strip_suffix('/').unwrap_or(&root_uri))}},
            "results": Vec::from_iter(results),
            "properties": {"calls": report.calls, "command": report.command_line()},
        }],
    }))
}

/// What stands for the run as a whole: the last file of the project that the command names, as a
/// script follows its interpreter, or else the project's folder.
fn subject(report: &Report, root: &Path) -> String {
    let mut files = report.command.iter().rev().flat_map(dunce::canonicalize);
    let file = files.find(|it| it.is_file() && it.starts_with(root));
    file.as_deref().unwrap_or(root).to_string_lossy().into()
}

/// A report of a later release may name a rule that has no page here.
fn rule(name: &str, page: Option<RulePage>) -> Value {
    let summary = page.as_ref().map(|page| json!({"text": page.summary}));
    json!({
        "id": name,
        "shortDescription": summary,
        "fullDescription": summary,
        "help": page.map(|page| json!({"text": page.markdown, "markdown": page.markdown})),
    })
}

struct SarifWriter<'a> {
    root: &'a Path,
    /// Sorted.
    rules: &'a [&'a str],
    /// The place of a finding that has none.
    subject: String,
    /// How many results so far have each fingerprint.
    repeats: HashMap<String, u64>,
}

impl SarifWriter<'_> {
    fn result(&mut self, finding: &Finding, suppressed: Option<&Suppressed>) -> Value {
        let fingerprint = finding.fingerprint.clone();
        let fingerprint = fingerprint.unwrap_or_else(|| finding.take_fingerprint());
        let repeats = self.repeats.entry(fingerprint.clone()).or_default();
        *repeats += 1;
        let fingerprint = format!("{fingerprint}:{repeats}");
        let finding = &finding.with_readable_names();

        let related = finding.related.iter();
        let related = related.map(|it| (it.message.clone(), &it.stack));
        let followers = finding.followers.iter();
        let followers = followers.map(|it| (format!("then {} fails", it.call), &it.stack));
        let others: Vec<_> = related.chain(followers).collect();
        let in_kernel = finding.kernel.as_ref().and_then(|it| it.likely_at.clone());
        let in_kernel = Vec::from_iter(in_kernel);
        let in_kernel = (!in_kernel.is_empty()).then(|| ("in the kernel".to_owned(), &in_kernel));
        let places = others.iter().chain(&in_kernel);
        let mut frames = chain(&finding.stack, places.clone().flat_map(|it| it.1));
        let primary = self.anchored(frames.find(|it| it.home().is_some()));
        let related_locations = (1..).zip(places).map(|(id, (remark, stack))| {
            let frame = stack.iter().find(|it| it.home().is_some());
            let mut location = frame.map_or(primary.clone(), |it| self.anchored(Some(it)));
            location["id"] = id.into();
            location["message"] = message(remark);
            location
        });

        let own = finding.through.iter().chain(&finding.stack);
        let own = (finding.call.clone().unwrap_or("here".into()), own.collect());
        let others = others.iter();
        let others = others.map(|(remark, stack)| (remark.clone(), Vec::from_iter(*stack)));
        let mut stacks = Vec::new();
        for (remark, frames) in [own].into_iter().chain(others) {
            let stack = self.stack(&remark, &frames);
            if !frames.is_empty() && !stacks.contains(&stack) {
                stacks.push(stack);
            }
        }

        let suppression = suppressed.map(|it| {
            json!({"kind": "external", "justification": it.reason, "properties": {"by": it.by}})
        });
        json!({
            "ruleId": finding.rule,
            "ruleIndex": self.rules.binary_search(&finding.rule.as_str()).ok(),
            "level": finding.severity,
            "message": message(&account(finding)),
            "locations": [&primary],
            "relatedLocations": Vec::from_iter(related_locations),
            "stacks": stacks,
            "occurrenceCount": finding.count.max(1),
            "partialFingerprints": {"clwhy/v1": fingerprint},
            "suppressions": Vec::from_iter(suppression),
            "properties": {"cause": finding.cause, "call": finding.call, "status": finding.status},
        })
    }

    fn stack(&self, remark: &str, frames: &[&Frame]) -> Value {
        let frame = |it: &&Frame| json!({"location": self.location(it), "module": it.module});
        json!({"message": message(remark), "frames": Vec::from_iter(frames.iter().map(frame))})
    }

    /// GitHub refuses a whole log in which a result lacks a file, and wants a line too.
    fn anchored(&self, frame: Option<&Frame>) -> Value {
        let subject =
            || json!({"physicalLocation": {"artifactLocation": self.artifact(&self.subject)}});
        let mut location = frame.map_or_else(subject, |it| self.location(it));
        let region = &mut location["physicalLocation"]["region"];
        if region.is_null() {
            *region = json!({"startLine": 1});
        }
        location
    }

    /// Compilers differ in what a column points at, so a region is a whole line.
    fn location(&self, frame: &Frame) -> Value {
        let physical = match (frame.file_and_line(), &frame.file, &frame.module) {
            (Some((file, line)), ..) => {
                json!({"artifactLocation": self.artifact(file), "region": {"startLine": line}})
            }
            (None, Some(file), _) => json!({"artifactLocation": self.artifact(file)}),
            (None, None, Some(module)) => json!({
                "artifactLocation": self.artifact(module),
                "address": frame.offset.map(|offset| json!({"absoluteAddress": offset})),
            }),
            (None, None, None) => Value::Null,
        };
        let function = frame.function.as_ref();
        let logical = function.map(|it| json!([{"fullyQualifiedName": it, "kind": "function"}]));
        json!({"physicalLocation": physical, "logicalLocations": logical})
    }

    fn artifact(&self, path: &str) -> Value {
        let path = Path::new(path);
        let relative = path.strip_prefix(self.root).or(path.strip_prefix("."));
        match relative.unwrap_or(path) {
            outside if outside.is_absolute() => {
                json!({"uri": file_uri(outside)})
            }
            root if root == Path::new("") => json!({"uri": ".", "uriBaseId": ROOT}),
            inside => json!({"uri": encoded(inside), "uriBaseId": ROOT}),
        }
    }
}

fn encoded(path: &Path) -> String {
    let path = path
        .to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/");
    utf8_percent_encode(&path, ESCAPED_IN_A_PATH).to_string()
}

fn file_uri(path: &Path) -> String {
    match clwhy_model::paths::has_drive(&path.to_string_lossy()) {
        true => format!("file:///{}", encoded(path).replacen("%3A", ":", 1)),
        false => format!("file://{}", encoded(path)),
    }
}

/// The finding's words, as paragraphs.
fn account(finding: &Finding) -> String {
    let call = finding.call.iter().map(|call| format!("{call} "));
    let mut lines = vec![call.collect::<String>() + &finding.message];
    if let Some(kernel) = &finding.kernel {
        lines.extend(kernel.name.iter().map(|name| format!("in kernel `{name}`")));
        let source = kernel.file.as_deref().unwrap_or("the kernel source");
        let line = finding.unquoted_kernel_line();
        lines.extend(line.map(|it| format!("at line {it} of {source}")));
    }
    lines.extend(finding.excerpts.iter().map(|it| {
        let (remark, text) = (&it.mark.message, it.text.trim());
        format!("{}, line {}: {remark}: `{text}`", it.origin, it.line)
    }));
    lines.extend(finding.refusal());
    lines.extend(finding.notes.iter().map(|note| format!("note: {note}")));
    lines.extend(finding.help.iter().map(|help| format!("help: {help}")));
    lines.join("\n")
}

/// In a SARIF message `{0}` is a placeholder and `[a](b)` a link, but users' text must stay text.
fn message(text: &str) -> Value {
    let text = plain_lines(text).replace('{', "{{").replace('}', "}}");
    json!({"text": text.replace("](", "] (")})
}

/// SARIF leaves out what is unknown.
fn without_nulls(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(without_nulls).collect(),
        Value::Object(fields) => {
            let known = fields.into_iter().filter(|(_, value)| !value.is_null());
            known.map(|(key, it)| (key, without_nulls(it))).collect()
        }
        scalar => scalar,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn result(message: &str, file: &str) -> Value {
        let finding = Finding {
            message: message.into(),
            stack: vec![Frame {
                file: Some(file.into()),
                line: Some(0),
                ..Frame::default()
            }],
            ..Finding::default()
        };
        let report = Report::new(1, vec![finding]);
        let log = log(&report, Path::new("/my app"), |_| None);
        let run = &log["runs"][0];
        assert_eq!(run["originalUriBaseIds"][ROOT]["uri"], "file:///my%20app/");
        run["results"][0].clone()
    }

    #[test]
    fn a_path_becomes_a_uri_that_is_relative_only_below_the_root() {
        for (file, expected) in [
            (
                "/my app/a:b #é.c",
                json!({"uri": "a%3Ab%20%23%C3%A9.c", "uriBaseId": ROOT}),
            ),
            ("./src/a.c", json!({"uri": "src/a.c", "uriBaseId": ROOT})),
            ("/my apple/a.c", json!({"uri": "file:///my%20apple/a.c"})),
        ] {
            let place = &result("", file)["locations"][0]["physicalLocation"];
            let expected = json!({"artifactLocation": expected, "region": {"startLine": 1}});
            assert_eq!(*place, expected);
        }
    }

    #[test]
    fn a_message_has_no_placeholder_link_or_escape() {
        let message = &result("{0} [a](1) \u{1b}", "a.c")["message"];
        assert_eq!(message["text"], r"{{0}} [a] (1) \u{{1b}}");
    }
}
