use crate::rules::prelude::*;
use crate::{LiveObjects, ProcessEnd};
use clwhy_api::Effect;

page! {
    /// Objects are still unreleased when the program exits.
    ///
    /// The system takes them back, so this is a note. It matters if the code becomes part of a program
    /// that runs it many times.
    "left-at-exit", [], ["clCreate*", "clEnqueue*", "clSVMAlloc", "cl*MemAllocINTEL"],
}

const PLACES_SHOWN: usize = 8;

/// The first is at the finding's own place.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LeftAtExit(Vec<LiveObjects>);

/// `rest` are those that are no leak, the largest first.
pub fn check(rest: Vec<LiveObjects>, end: ProcessEnd) -> Result<(), (Site, LeftAtExit)> {
    let first = rest.first().filter(|_| end != ProcessEnd::CutShort);
    fault_if_some(first.map(|it| it.born), |site| (site, LeftAtExit(rest)))
}

impl Rule for LeftAtExit {
    const CLASS: FaultClass = FaultClass::Harmless;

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
        let places = counted(rest.len() as u64, "place");
        let more = format!("{places} more created {}", counted(count(rest), "object"));
        let objects = counted(first.count, &first.noun);
        let diagnosis = Diagnosis::new(format!("leaves {objects} unreleased at exit{beside}"))
            .label(spell(first))
            .note_if(!rest.is_empty(), &more)
            .help("this does no harm unless the code runs many times in one process")
            .at_each(shown.iter().map(|it| (it.born, spell(it))));
        // A SYCL runtime keeps objects of its own to the end.
        match self.0.iter().any(|it| it.born.call.spec().effect == Effect::Pointer) {
            true => diagnosis.in_sycl("free USM with sycl::free, if the code runs many times in one process; the other objects are the runtime's"),
            false => diagnosis,
        }
    }
}

/// `3 buffers, with 48 bytes`.
pub(super) fn spell(objects: &LiveObjects) -> String {
    let things = counted(objects.count, &objects.noun);
    match objects.bytes {
        0 => things,
        size => format!("{things}, with {}", bytes(size)),
    }
}
