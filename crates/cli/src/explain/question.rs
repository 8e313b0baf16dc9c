//! Works out what the words after `clwhy explain` ask about.

use super::knowledge;
use anyhow::{anyhow, bail};
use clwhy_api::{CallId, Status, status};
use clwhy_model::Page;
use clwhy_supervisor::policy::pages_by_name;

/// No name is nearly this long, so the rest of a word is neither compared nor repeated.
const LONGEST_WORD: usize = 100;

#[derive(Default)]
pub struct Question {
    pub subject: Option<Subject>,
    pub call: Option<CallId>,
}

#[derive(Clone, Copy)]
pub enum Subject {
    Code(Status),
    Rule(&'static Page),
}

#[derive(Clone, Copy)]
enum Topic {
    Subject(Subject),
    Call(CallId),
}

impl Question {
    /// The words name a code or a rule, a call, or both, in any order.
    pub fn parse(words: &[String], call: Option<&str>) -> anyhow::Result<Self> {
        let mut question = Self::default();
        if let Some(call) = call {
            question.add(find(call, "a call", calls())?)?;
        }
        // PyOpenCL's exception, pasted: `clSetKernelArg failed: INVALID_ARG_SIZE - when ...`.
        let words = words
            .iter()
            .flat_map(|word| match word.split_once(" failed: ") {
                Some((call, code)) => [call.rsplit(' ').next(), code.split(' ').next()],
                None => [Some(&word[..]), None],
            });
        for word in words.flatten().filter(|it| *it != "failed:") {
            question.add(match number(word) {
                Some(number) => Topic::Subject(Subject::Code(code(number, word)?)),
                None => find(word, "a code, a rule or a call", names())?,
            })?;
        }
        Ok(question)
    }

    fn add(&mut self, named: Topic) -> anyhow::Result<()> {
        match (named, self.subject, self.call) {
            (Topic::Call(call), _, Some(other)) if call != other => {
                bail!("name one call at a time, not both {other} and {call}")
            }
            (Topic::Call(call), ..) => self.call = Some(call),
            // As clwhy and many logs print it: `CL_INVALID_VALUE (-30)`.
            (Topic::Subject(Subject::Code(one)), Some(Subject::Code(other)), _) if one == other => {
            }
            (Topic::Subject(_), Some(_), _) => bail!("name one code or rule at a time"),
            (Topic::Subject(subject), ..) => self.subject = Some(subject),
        }
        Ok(())
    }
}

/// Reads decimal or hexadecimal, without the punctuation that a log puts around it.
fn number(word: &str) -> Option<i128> {
    // Web pages and word processors turn the sign into a minus or a dash.
    let word = word.replace(['\u{2212}', '\u{2013}'], "-");
    let word = word.to_ascii_lowercase();
    let word = word.trim_matches(|c: char| c.is_whitespace() || "()[],.:;".contains(c));
    match word.split_once("0x") {
        Some((sign @ ("" | "-"), digits)) => {
            i128::from_str_radix(&format!("{sign}{digits}"), 16).ok()
        }
        None if word.starts_with("ffff") => i128::from_str_radix(word, 16).ok(),
        _ => word.parse().ok(),
    }
}

/// The known code that a log may have printed as this number: unsigned, or without its sign.
fn code(number: i128, word: &str) -> anyhow::Result<Status> {
    let readings = [0, 1 << 32, 1 << 64].map(|wrap| number.checked_sub(wrap));
    let negated = number.checked_neg().filter(|it| *it < 0);
    let readings = readings.into_iter().chain([negated]);
    let mut codes = readings.filter_map(|it| i32::try_from(it?).ok().map(Status));
    let known = codes.find(|&code| {
        knowledge::meaning(code).is_some()
            || knowledge::library_codes().any(|known| known.status == code)
    });
    known.ok_or_else(|| {
        anyhow!(
            "{:?} is not a code of OpenCL, or of a driver or library that clwhy knows; it may be the \
             program's own, or a variable that no call has set",
            clipped(word)
        )
    })
}

fn calls() -> Vec<(&'static str, Topic)> {
    let named = |&call: &CallId| (call.name(), Topic::Call(call));
    CallId::ALL.iter().map(named).collect()
}

fn names() -> Vec<(&'static str, Topic)> {
    let code = |status| Topic::Subject(Subject::Code(status));
    let rule = |page: &'static Page| (page.name, Topic::Subject(Subject::Rule(page)));
    let mut names = Vec::from_iter(status::ALL.iter().map(|it| (it.1, code(it.0))));
    names.extend(pages_by_name().into_iter().map(rule));
    names.extend(calls());
    for known in knowledge::library_codes() {
        names.extend(known.names.iter().map(|&name| (name, code(known.status))));
    }
    names
}

fn find(word: &str, wanted: &str, names: Vec<(&'static str, Topic)>) -> anyhow::Result<Topic> {
    let word = clipped(word);
    // A finding's heading, `error[buffer-range]`, names its rule.
    let name = word.split_once('[').map_or(&*word, |(_, rule)| rule);
    let key = letters(name);
    // A rule and a code can differ only in their punctuation, which then decides.
    let ranked = names.iter().map(|&(known, named)| {
        let full = letters(known);
        let short = full.strip_prefix("cl").unwrap_or(&full);
        let distance = strsim::osa_distance(&key, &full).min(strsim::osa_distance(&key, short));
        let part = key.len() >= 4 && full.contains(&key);
        let rank = if part { distance.min(2) } else { distance };
        let differs_in_dashes = known.contains('-') != name.contains('-');
        ((rank, distance, differs_in_dashes), known, named)
    });
    match ranked.min_by_key(|(rank, ..)| *rank) {
        Some(((0, ..), _, named)) => Ok(named),
        Some(((rank, ..), nearest, _)) if rank <= key.len() / 2 => {
            bail!("{word:?} is not {wanted} that clwhy knows; did you mean {nearest}?")
        }
        _ => bail!("{word:?} is not {wanted} that clwhy knows; `clwhy explain` lists the rules"),
    }
}

fn letters(name: &str) -> String {
    name.to_lowercase()
        .replace(|c: char| !c.is_alphanumeric(), "")
}

fn clipped(word: &str) -> String {
    word.chars().take(LONGEST_WORD).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn subject(word: &str) -> Option<Subject> {
        Question::parse(&[word.to_owned()], None).ok()?.subject
    }

    #[test]
    fn every_rule_is_found_by_its_name() {
        for page in pages_by_name() {
            assert!(
                matches!(subject(page.name), Some(Subject::Rule(found)) if found.name == page.name)
            );
        }
    }

    #[test]
    fn pyopencls_exception_can_be_pasted() {
        let text = "LogicError: clSetKernelArg failed: INVALID_ARG_SIZE - when processing arg#5";
        let question = Question::parse(&[text.into()], None).unwrap();
        assert_eq!(question.call, Some(CallId::clSetKernelArg));
        assert!(matches!(
            question.subject,
            Some(Subject::Code(status::CL_INVALID_ARG_SIZE))
        ));
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn every_spelling_of_a_code_finds_it((status, name) in prop::sample::select(status::ALL)) {
            let (narrow, wide) = (status.0, i64::from(status.0));
            for word in [
                narrow.to_string(),
                (-narrow).to_string(),
                narrow.cast_unsigned().to_string(),
                wide.cast_unsigned().to_string(),
                format!("{narrow:#x}"),
                format!("{wide:X}"),
                name["CL_".len()..].to_lowercase(),
            ] {
                prop_assert!(matches!(subject(&word), Some(Subject::Code(found)) if found == status), "{word}");
            }
        }

        #[test]
        fn a_refusal_is_one_printable_line(word in "-?(0x)?[0-9f]{0,45}|[a-c\\[é\n\x1b\u{202e}]{0,9}") {
            if let Err(refusal) = Question::parse(&[word], None) {
                let text = refusal.to_string();
                prop_assert_eq!(clwhy_report::plain(&text), &*text);
            }
        }
    }
}
