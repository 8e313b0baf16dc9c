//! One suppression: conditions that a finding must all meet to be hidden.

use super::level::{is_about_the_check, normalized, rule_names, unknown_rule};
use super::pattern::Pattern;
use super::{unknown, unknown_key};
use anyhow::{Context, ensure};
use clwhy_api::CallId;
use clwhy_report::Finding;
use std::path::Path;

const KEYS: &[&str] = &[
    "rule",
    "call",
    "library",
    "function",
    "file",
    "caller",
    "kernel",
    "fingerprint",
    "limit",
    "reason",
];

enum Condition {
    Rules(Vec<&'static str>),
    Call(Pattern),
    Library(Pattern),
    Function(Pattern),
    File(Pattern),
    Caller(Pattern),
    Kernel(Pattern),
}

#[derive(Default)]
pub struct Suppression {
    /// The flag, or the file and line.
    pub origin: String,
    pub reason: Option<String>,
    pub fingerprint: Option<String>,
    /// How many findings it may hide, however often each recurs.
    pub limit: Option<u64>,
    pub taken: u64,
    conditions: Vec<Condition>,
}

impl Suppression {
    pub fn new(origin: String) -> Self {
        Self {
            origin,
            ..Self::default()
        }
    }

    /// Reads `KEY=VALUE,KEY=VALUE`.
    pub fn from_flag(text: &str, origin: String) -> anyhow::Result<Self> {
        let mut settings: Vec<(&str, String)> = Vec::new();
        for piece in text.split(',') {
            match piece.split_once('=') {
                Some((key, value)) => settings.push((key.trim(), value.to_owned())),
                // The comma belongs to a pattern: `{a,b}`.
                None => {
                    const FORM: &str = "expected KEY=PATTERN, such as library=libfoo.so";
                    settings.last_mut().context(FORM)?.1 += &format!(",{piece}");
                }
            }
        }
        let mut suppression = Self::new(origin);
        for (key, value) in settings {
            suppression.set(key, &value)?;
        }
        suppression.complete()
    }

    pub fn set(&mut self, key: &str, value: &str) -> anyhow::Result<()> {
        let value = value.trim();
        match key {
            "rule" => self.conditions.push(Condition::Rules(rules(value)?)),
            "call" => self.conditions.push(Condition::Call(calls(value)?)),
            "library" => (self.conditions).push(Condition::Library(Pattern::of_path(value)?)),
            "function" => (self.conditions).push(Condition::Function(Pattern::of_name(value)?)),
            "file" => (self.conditions).push(Condition::File(Pattern::of_path(value)?)),
            "caller" => (self.conditions).push(Condition::Caller(Pattern::of_name(value)?)),
            "kernel" => (self.conditions).push(Condition::Kernel(Pattern::of_kernel(value)?)),
            "fingerprint" => {
                let is_whole = value.len() == 16 && value.bytes().all(|it| it.is_ascii_hexdigit());
                ensure!(is_whole, "a fingerprint is 16 hexadecimal digits");
                self.fingerprint = Some(value.to_lowercase());
            }
            "limit" => {
                let limit = value.parse().ok().filter(|limit| *limit > 0);
                self.limit = Some(limit.context("a limit is a whole number of 1 or more")?);
            }
            "reason" => self.reason = Some(value.to_owned()),
            _ => return Err(unknown_key(key, "a suppression", KEYS)),
        }
        Ok(())
    }

    pub fn complete(self) -> anyhow::Result<Self> {
        ensure!(
            !self.conditions.is_empty() || self.fingerprint.is_some(),
            "this suppression would hide every finding; give it a rule, library, function or file"
        );
        Ok(self)
    }

    /// Whether it hides the finding, which then counts against its limit.
    pub fn take(&mut self, finding: &Finding, fingerprint: &str, root: &Path) -> bool {
        let hides = self.limit.is_none_or(|limit| self.taken < limit)
            && (self.fingerprint.as_ref()).is_none_or(|it| it == fingerprint)
            && self.conditions.iter().all(|it| it.holds(finding, root));
        self.taken += u64::from(hides);
        hides
    }
}

fn rules(typed: &str) -> anyhow::Result<Vec<&'static str>> {
    let (wanted, known) = (normalized(typed), rule_names());
    let pattern = Pattern::of_name(&wanted)?;
    let is_meant =
        |name: &&str| *name == wanted || pattern.matches_name(name) && !is_about_the_check(name);
    let meant: Vec<_> = known.iter().copied().filter(is_meant).collect();
    ensure!(!meant.is_empty(), unknown_rule(typed, &known));
    Ok(meant)
}

fn calls(typed: &str) -> anyhow::Result<Pattern> {
    let pattern = Pattern::of_name(typed)?;
    let known: Vec<_> = CallId::ALL.iter().map(|call| call.name()).collect();
    ensure!(
        known.iter().any(|name| pattern.matches_name(name)),
        unknown(typed, "an OpenCL call", &known, "name one such as clFinish")
    );
    Ok(pattern)
}

impl Condition {
    fn holds(&self, finding: &Finding, root: &Path) -> bool {
        // Not the callers: `main`, or a test framework, is in every stack.
        let mut own = finding.through.iter().chain(finding.stack.first());
        let is = |pattern: &Pattern, name: &Option<String>| {
            name.as_deref().is_some_and(|it| pattern.matches_name(it))
        };
        match self {
            Self::Rules(names) => names.contains(&finding.rule.as_str()),
            Self::Call(pattern) => is(pattern, &finding.call),
            Self::Library(pattern) => own
                .filter_map(|frame| frame.module.as_deref())
                .any(|module| pattern.matches_library(module, root)),
            Self::Function(pattern) => own.any(|frame| is(pattern, &frame.function)),
            Self::File(pattern) => own
                .filter_map(|frame| frame.file.as_deref())
                .any(|file| pattern.matches_path(file, root)),
            Self::Caller(name) => own.chain(&finding.stack).any(|it| is(name, &it.function)),
            Self::Kernel(pattern) => {
                (finding.kernel.iter().flat_map(|it| &it.name)).any(|it| pattern.matches_kernel(it))
            }
        }
    }
}
