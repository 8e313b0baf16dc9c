//! A diff for a terminal: what can break a program first, the unknown last.

use super::{Absence, DevicePair, Diff, Difference, Side};
use crate::profile::table::{BOLD, Rows, fill};
use anstyle::{AnsiColor, Style};
use clwhy_report::plain;
use std::collections::BTreeMap;

const RED: Style = AnsiColor::Red.on_default().bold();
const YELLOW: Style = AnsiColor::Yellow.on_default().bold();

impl Diff {
    /// `sources` say where A and B came from. Without `all`, long lists of gaps are only counted.
    pub fn render(&self, sources: [&str; 2], all: bool) -> String {
        let heading = |letter, Side { title, device, .. }: &Side, source| {
            let source = plain(source);
            format!("{BOLD}{letter}: {title}{BOLD:#}, device {device} of {source}\n")
        };
        let unpaired = |style: Style, letter, sides: &[Side], source| {
            let line = |side: &Side| format!("  device {}: {}\n", side.device, side.title);
            let (source, lines) = (plain(source), sides.iter().map(line).reduce(|a, b| a + &b)?);
            Some(format!("{style}Only in {letter}{style:#}, {source}\n") + &lines)
        };
        // A device that has gone breaks more than any limit does.
        let mut parts = Vec::from_iter(unpaired(RED, "A", &self.only_in_a, sources[0]));
        for pair in &self.pairs {
            parts.push(heading("A", &pair.a, sources[0]) + &heading("B", &pair.b, sources[1]));
            parts.extend(pair.sections(all));
        }
        parts.extend(unpaired(YELLOW, "B", &self.only_in_b, sources[1]));
        parts.join("\n")
    }
}

/// Which members of a list a section shows.
#[derive(Clone, Copy, PartialEq)]
enum Shown {
    LackingInA,
    LackingInB,
    Both,
}

impl DevicePair {
    fn sections(&self, all: bool) -> Vec<String> {
        let section = |style: Style, title: &str, shown: Shown| {
            let mut rows = Rows::default();
            for it in self.differences.iter().filter(|it| it.belongs(shown)) {
                rows.add_lines(it.property, it.lines(shown));
            }
            (!rows.is_empty()).then(|| format!("{style}{title}{style:#}\n{rows}"))
        };
        let breaks = |from, to| format!("Can break a program that moves from {from} to {to}");
        let on_b = section(RED, &breaks("A", "B"), Shown::LackingInB);
        let on_a = section(YELLOW, &breaks("B", "A"), Shown::LackingInA);
        let (other, same) = (section(BOLD, "Other differences", Shown::Both), self.same);
        let verdict = match self.differences.len() {
            0 => format!("No difference in the {same} properties that both give.\n"),
            _ => "Nothing that both give is lower or missing in B.\n".to_owned(),
        };
        let same = format!("{same} properties are the same.\n");
        let sections = [
            on_b.or(Some(verdict)),
            on_a,
            other,
            gaps("A", &self.not_in_a, all),
            gaps("B", &self.not_in_b, all),
            (!self.differences.is_empty()).then_some(same),
        ];
        sections.into_iter().flatten().collect()
    }
}

impl Difference {
    fn belongs(&self, section: Shown) -> bool {
        match section {
            Shown::LackingInA => self.breaks_on_a,
            Shown::LackingInB => self.breaks_on_b,
            Shown::Both => !self.breaks_on_a && !self.breaks_on_b,
        }
    }

    fn lines(&self, section: Shown) -> Vec<String> {
        let [a, b] = &self.spelt;
        if self.only_in_a.is_empty() && self.only_in_b.is_empty() {
            return match a.len() + b.len() {
                ..=56 => vec![format!("A: {a}   B: {b}")],
                _ => vec![format!("A: {a}"), format!("B: {b}")],
            };
        }
        let lists = [
            (Shown::LackingInB, "B lacks ", &self.only_in_a),
            (Shown::LackingInA, "A lacks ", &self.only_in_b),
        ];
        let mut lines = Vec::new();
        for (side, lead, names) in lists {
            if [side, Shown::Both].contains(&section) {
                lines.extend(fill(lead, names.iter().map(|it| plain(it).into()), 70));
            }
        }
        lines
    }
}

/// More gaps than this are only counted, unless all is asked for.
const FEW: usize = 6;

fn gaps(letter: &str, gaps: &[Absence], all: bool) -> Option<String> {
    let mut by_need: BTreeMap<_, Vec<String>> = BTreeMap::new();
    for gap in gaps {
        let same_need = by_need.entry(gap.needs.as_deref()).or_default();
        same_need.push(gap.property.to_owned());
    }
    let mut text = String::new();
    for (needs, mut properties) in by_need {
        text += &match needs {
            None => format!("{BOLD}Not in {letter}'s dump{BOLD:#}, so not compared\n"),
            Some(needs) => {
                format!("{BOLD}Not defined for {letter}'s device{BOLD:#}, which lacks {needs}\n")
            }
        };
        if !all && properties.len() > FEW + 1 {
            let more = properties.split_off(FEW).len();
            properties.push(format!("and {more} more (see --all)"));
        }
        text += &(fill("  ", properties.into_iter(), 100).join("\n") + "\n");
    }
    (!text.is_empty()).then_some(text)
}
