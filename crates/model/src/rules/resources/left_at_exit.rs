use crate::LiveObjects;
use crate::ProcessEnd;
use crate::rules::prelude::*;

page! {
    /// Objects are still unreleased when the program exits.
    ///
    /// The system takes them back, so this is a note. It matters if the code becomes part of a program
    /// that runs it many times.
    "left-at-exit", [], ["clCreate*", "clEnqueue*", "clSVMAlloc"],
}

const PLACES_SHOWN: usize = 8;

/// The first is at the finding's own place.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LeftAtExit(Vec<LiveObjects>);

/// `rest` are those that are no leak, the largest first.
pub fn check(rest: Vec<LiveObjects>, end: ProcessEnd) -> Result<(), (Site, LeftAtExit)> {
    match rest.first() {
        Some(first) if end != ProcessEnd::CutShort => Err((first.born, LeftAtExit(rest))),
        _ => Ok(()),
    }
}

impl Rule for LeftAtExit {
    fn describe(&self) -> Diagnosis {
        let Some((first, others)) = self.0.split_first() else {
            return Diagnosis::default();
        };
        let count = |census: &[LiveObjects]| census.iter().map(|it| it.count).sum::<u64>();
        let (shown, rest) = others.split_at(others.len().min(PLACES_SHOWN));
        let beside = match count(others) {
            0 => String::new(),
            others => format!(", beside {}", counted(others, "other object")),
        };
        let more = || {
            format!(
                "{} more created {}",
                counted(rest.len() as u64, "place"),
                counted(count(rest), "object")
            )
        };
        let diagnosis = Diagnosis::new(format!(
            "leaves {} unreleased at exit{beside}",
            counted(first.count, &first.noun)
        ))
        .label(spell(first))
        .notes((!rest.is_empty()).then(more))
        .help("this does no harm unless the code runs many times in one process");
        shown
            .iter()
            .fold(diagnosis, |diagnosis, it| diagnosis.at(it.born, spell(it)))
    }

    fn class(&self) -> FaultClass {
        FaultClass::Harmless
    }
}

/// `3 buffers, with 48 bytes`.
pub(super) fn spell(objects: &LiveObjects) -> String {
    match objects.bytes {
        0 => counted(objects.count, &objects.noun),
        size => format!(
            "{}, with {}",
            counted(objects.count, &objects.noun),
            bytes(size)
        ),
    }
}
