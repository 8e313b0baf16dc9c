//! Reads the text files that describe the codes.

use clwhy_api::{CallId, Origin, Status, status};
use serde::Serialize;

#[derive(Default, Serialize)]
pub struct CodeMeaning {
    pub meaning: &'static str,
    pub causes: Vec<&'static str>,
    pub help: &'static str,
}

/// A code that a library returns through the same channel as OpenCL's.
#[derive(Serialize)]
pub struct LibraryCode {
    #[serde(skip)]
    pub status: Status,
    pub library: &'static str,
    pub names: Vec<&'static str>,
    pub meaning: &'static str,
}

const MEANINGS: &str = include_str!("meanings.txt");
const CONDITIONS: &str = include_str!("conditions.txt");
const LIBRARIES: &str = include_str!("libraries.txt");

/// Each `# heading` with the lines under it.
fn sections(
    text: &'static str,
) -> impl Iterator<Item = (&'static str, impl Iterator<Item = &'static str>)> {
    text.split("\n# ").skip(1).map(|section| {
        let mut lines = section.lines().filter(|line| !line.is_empty());
        (lines.next().unwrap_or_default(), lines)
    })
}

/// The lines under the heading that names this code.
fn lines_about(status: Status, text: &'static str) -> impl Iterator<Item = &'static str> {
    let key = status.name().map_or(status.0.to_string(), str::to_owned);
    let about =
        sections(text).filter(move |(heading, _)| heading.split(' ').any(|name| name == key));
    about.flat_map(|(_, lines)| lines)
}

pub fn meaning(status: Status) -> Option<CodeMeaning> {
    let mut lines = lines_about(status, MEANINGS);
    let mut entry = CodeMeaning {
        meaning: lines.next()?,
        ..CodeMeaning::default()
    };
    for line in lines {
        entry.causes.extend(line.strip_prefix("- "));
        entry.help = line.strip_prefix("> ").unwrap_or(entry.help);
    }
    Some(entry)
}

pub fn library_codes() -> impl Iterator<Item = LibraryCode> {
    sections(LIBRARIES).flat_map(|(library, lines)| {
        lines.filter_map(move |line| {
            let (head, meaning) = line.split_once(": ")?;
            let (number, names) = head.split_once(' ')?;
            Some(LibraryCode {
                status: Status(number.parse().ok()?),
                library,
                names: names.split(' ').collect(),
                meaning,
            })
        })
    })
}

/// When the call answers the code.
pub fn conditions(status: Status, call: CallId) -> Vec<&'static str> {
    conditions_in_full(status, call).map(|it| it.0).collect()
}

/// Each condition with the rules that find it, or why none does, as the file spells them.
pub fn conditions_in_full(
    status: Status,
    call: CallId,
) -> impl Iterator<Item = (&'static str, &'static str)> {
    let lines = lines_about(status, CONDITIONS).filter_map(|line| line.split_once(": "));
    let applying = lines.filter(move |(calls, _)| {
        let mut excepted = calls.split(' ').filter_map(|it| it.strip_prefix('-'));
        calls.split(' ').any(|pattern| selects(pattern, call))
            && !excepted.any(|pattern| names(pattern, call) || names(pattern, call.core()))
    });
    applying.filter_map(|(_, rest)| rest.split_once(" => "))
}

/// Every code that the call has conditions for.
pub fn codes_of(call: CallId) -> impl Iterator<Item = (Status, Vec<&'static str>)> {
    let all = status::ALL.iter().map(|it| it.0);
    let all = all.map(move |status| (status, conditions(status, call)));
    all.filter(|(_, conditions)| !conditions.is_empty())
}

/// Whether all of the call's conditions are listed, as they are for the core of OpenCL.
pub fn is_complete(call: CallId) -> bool {
    matches!(call.spec().origin, Origin::Core(_))
}

fn selects(pattern: &str, call: CallId) -> bool {
    let marks = ["GL", "KHR", "INTEL"];
    let is_of_extension = marks.iter().any(|mark| pattern.contains(mark));
    let core = Some(call.core()).filter(|core| is_complete(*core));
    (is_of_extension && names(pattern, call)) || core.is_some_and(|core| names(pattern, core))
}

fn names(pattern: &str, call: CallId) -> bool {
    let parameter = pattern.strip_prefix('(');
    match parameter.and_then(|rest| rest.strip_suffix(')')) {
        Some(parameter) => call.spec().params.iter().any(|it| it.0 == parameter),
        None => matches(pattern, &call.name()["cl".len()..]),
    }
}

fn matches(pattern: &str, name: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else {
        return pattern == name;
    };
    let tail = name.strip_prefix(start);
    tail.is_some_and(|tail| (0..=tail.len()).any(|skipped| matches(rest, &tail[skipped..])))
}

#[cfg(test)]
mod tests {
    use super::*;
    use clwhy_api::Effect;

    #[test]
    fn every_code_has_a_meaning_causes_and_help() {
        let named = status::ALL.iter().map(|(status, _)| *status);
        for status in named.chain([status::NVIDIA_KERNEL_FAULT]) {
            let entry = meaning(status).unwrap_or_else(|| panic!("nothing on {status}"));
            assert!(!entry.help.is_empty(), "{status}");
            assert_eq!(entry.causes.is_empty(), status.is_success(), "{status}");
            let lines = lines_about(status, MEANINGS).count();
            assert_eq!(lines, entry.causes.len() + 2, "{status}");
        }
    }

    #[test]
    fn every_condition_is_of_a_known_code_and_known_calls() {
        for (heading, lines) in sections(CONDITIONS) {
            assert!(status::ALL.iter().any(|it| it.1 == heading), "{heading}");
            for line in lines {
                assert!(line.contains(" => "), "{line}");
                for pattern in line.split_once(": ").expect(line).0.split(' ') {
                    let applies = |&call: &CallId| match pattern.strip_prefix('-') {
                        Some(excepted) => names(excepted, call),
                        None => selects(pattern, call),
                    };
                    assert!(CallId::ALL.iter().any(applies), "{pattern}");
                }
            }
        }
    }

    #[test]
    fn every_core_call_that_can_fail_with_a_code_has_conditions() {
        for &call in CallId::ALL.iter().filter(|&&call| is_complete(call)) {
            let spec = call.spec();
            let answers =
                spec.has_status_out() || !matches!(spec.effect, Effect::Pointer | Effect::Nothing);
            let can_fail = answers && call != CallId::clUnloadCompiler;
            assert_eq!(codes_of(call).next().is_some(), can_fail, "{call}");
        }
    }

    #[test]
    fn every_line_about_a_library_is_read() {
        let lines = sections(LIBRARIES).flat_map(|(_, lines)| lines);
        assert_eq!(library_codes().count(), lines.count());
    }
}
