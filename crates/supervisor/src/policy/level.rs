//! The levels that rules are set to.

use super::unknown;
use anyhow::bail;
use clwhy_model::rules::process::{incomplete_check, no_calls};
use clwhy_model::{PAGES, Page};
use clwhy_report::{Finding, Severity};
use std::collections::BTreeMap;

const WARNINGS: &str = "warnings";

#[derive(Clone, Copy, PartialEq)]
pub enum Level {
    Allow,
    Warn,
    Deny,
}

/// By rule or group: its level, and where that was set.
#[derive(Default)]
pub struct Levels(BTreeMap<&'static str, (Level, String)>);

/// Of every rule, the doctor's and the profile's included.
pub fn pages_by_name() -> Vec<&'static Page> {
    let mut pages = [PAGES, clwhy_doctor::PAGES, clwhy_profile::PAGES].concat();
    pages.sort_by_key(|page| page.name);
    pages
}

pub fn rule_names() -> Vec<&'static str> {
    pages_by_name().iter().map(|page| page.name).collect()
}

/// As rules are spelt.
pub fn normalized(typed: &str) -> String {
    typed.trim().to_lowercase().replace('_', "-")
}

pub fn unknown_rule(typed: &str, known: &[&str]) -> anyhow::Error {
    unknown(typed, "a rule", known, "`clwhy explain` lists the rules")
}

fn name_among(known: &[&'static str], typed: &str) -> anyhow::Result<&'static str> {
    let wanted = normalized(typed);
    let found = known.iter().copied().find(|name| *name == wanted);
    found.ok_or_else(|| unknown_rule(typed, known))
}

pub fn rule_named(typed: &str) -> anyhow::Result<String> {
    name_among(&rule_names(), typed).map(Into::into)
}

/// Whether the rule says that the run went unchecked. Only its exact name can hide that.
pub fn is_about_the_check(rule: &str) -> bool {
    rule == no_calls::PAGE.name || rule == incomplete_check::PAGE.name
}

impl Levels {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn set(&mut self, typed: &str, level: Level, origin: String) -> anyhow::Result<()> {
        let name = name_among(&[rule_names(), vec![WARNINGS]].concat(), typed)?;
        match self.0.insert(name, (level, origin)) {
            Some((other, origin)) if other != level => {
                bail!("{name} is given another level by {origin}; keep one of the two")
            }
            _ => Ok(()),
        }
    }

    pub fn override_with(&mut self, stronger: Self) {
        self.0.extend(stronger.0);
    }

    /// A rule's own level goes before its group's.
    pub fn of(&self, finding: &Finding) -> Option<(Level, &str)> {
        let of_group = self.0.get(WARNINGS).filter(|(level, _)| {
            finding.severity == Severity::Warning
                && !(*level == Level::Allow && is_about_the_check(&finding.rule))
        });
        let (level, origin) = self.0.get(finding.rule.as_str()).or(of_group)?;
        Some((*level, origin))
    }
}
