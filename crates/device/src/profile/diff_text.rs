//! A diff for a terminal: what can break a program first, the unknown last.

use super::diff::{Diff, Difference, Gap, Pair, Side};
use super::table::{BOLD, Rows, fill};
use anstyle::{AnsiColor, Style};
use clwhy_report::plain;
use std::collections::BTreeMap;

const RED: Style = AnsiColor::Red.on_default().bold();
const YELLOW: Style = AnsiColor::Yellow.on_default().bold();

impl Diff {
    /// `sources` say where A and B came from. Without `all`, long lists of gaps are only counted.
    pub fn render(&self, sources: [&str; 2], all: bool) -> String {
        let heading = |letter, side: &Side, source| {
            format!(
                "{BOLD}{letter}: {}{BOLD:#}, device {} of {}\n",
                side.title,
                side.device,
                plain(source)
            )
        };
        let unpaired = |style: Style, letter, sides: &[Side], source| {
            let lines = sides
                .iter()
                .map(|side| format!("  device {}: {}\n", side.device, side.title));
            let lines: String = lines.collect();
            (!sides.is_empty()).then(|| {
                format!(
                    "{style}Only in {letter}{style:#}, {}\n{lines}",
                    plain(source)
                )
            })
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
enum Lacking {
    InA,
    InB,
    InEither,
}

impl Pair {
    fn sections(&self, all: bool) -> Vec<String> {
        let section = |style: Style, title: &str, lacking, belongs: fn(&Difference) -> bool| {
            let mut rows = Rows::default();
            for difference in self
                .differences
                .iter()
                .filter(|difference| belongs(difference))
            {
                rows.add_lines(difference.property, difference.lines(lacking));
            }
            (!rows.is_empty()).then(|| format!("{style}{title}{style:#}\n{rows}"))
        };
        let on_b = section(
            RED,
            "Can break a program that moves from A to B",
            Lacking::InB,
            |d| d.breaks_on_b,
        );
        let on_a = section(
            YELLOW,
            "Can break a program that moves from B to A",
            Lacking::InA,
            |d| d.breaks_on_a,
        );
        let other = section(BOLD, "Other differences", Lacking::InEither, |d| {
            !d.breaks_on_a && !d.breaks_on_b
        });
        let verdict = match self.differences.len() {
            0 => format!(
                "No difference in the {} properties that both give.\n",
                self.same
            ),
            _ => "Nothing that both give is lower or missing in B.\n".to_owned(),
        };
        let same = format!("{} properties are the same.\n", self.same);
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
    fn lines(&self, lacking: Lacking) -> Vec<String> {
        let [a, b] = &self.spelt;
        if self.only_in_a.is_empty() && self.only_in_b.is_empty() {
            return match a.len() + b.len() {
                ..=56 => vec![format!("A: {a}   B: {b}")],
                _ => vec![format!("A: {a}"), format!("B: {b}")],
            };
        }
        let lists = [
            (Lacking::InB, "B lacks ", &self.only_in_a),
            (Lacking::InA, "A lacks ", &self.only_in_b),
        ];
        let shown = lists
            .into_iter()
            .filter(|(side, ..)| [*side, Lacking::InEither].contains(&lacking));
        shown
            .flat_map(|(_, lead, names)| {
                fill(lead, names.iter().map(|name| plain(name).to_string()), 70)
            })
            .collect()
    }
}

/// More gaps than this are only counted, unless all is asked for.
const FEW: usize = 6;

fn gaps(letter: &str, gaps: &[Gap], all: bool) -> Option<String> {
    let mut by_need: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for gap in gaps {
        by_need
            .entry(gap.needs.as_deref())
            .or_default()
            .push(gap.property.to_owned());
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
        text.extend(
            fill("  ", properties.into_iter(), 100)
                .into_iter()
                .map(|line| line + "\n"),
        );
    }
    (!text.is_empty()).then_some(text)
}
