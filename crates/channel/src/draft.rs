//! A fault in words, with its stacks: all that a finding needs but symbols and the driver's answer.

use crate::{Module, PlacedStack, SharedState};
use clwhy_api::CallId;
use clwhy_model::{Cause, DeferredCheck, Diagnosis, Fault, FaultClass, FindingId, Site, StackId};
use serde::{Deserialize, Serialize};
use std::panic::AssertUnwindSafe;

/// Recordings store this form, so a new field needs a default.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Draft {
    pub rule: String,
    /// Tells apart faults of one rule at one place.
    pub key: u64,
    #[cfg_attr(feature = "schema", schemars(with = "Option<String>"))]
    pub call: Option<CallId>,
    #[serde(rename = "stance")]
    pub class: FaultClass,
    pub diagnosis: Diagnosis,
    /// The finding that this failure follows from, and whether it is only cleaning up after it.
    pub follows: Option<(FindingId, bool)>,
    pub stack: PlacedStack,
    /// One for each of the diagnosis's related places, and then for each of its asides.
    pub related_stacks: Vec<PlacedStack>,
}

/// A rule trusts that its numbers break it. They come from a process that may have overwritten
/// them, and one such fault must not cost the run's other findings.
fn contained<T>(ask_the_rule: impl FnOnce() -> T) -> Option<T> {
    std::panic::catch_unwind(AssertUnwindSafe(ask_the_rule)).ok()
}

fn words_for(fault: &Fault) -> Diagnosis {
    contained(|| fault.describe()).unwrap_or_else(|| Diagnosis {
        cause: Cause::Unknown,
        help: Some(
            "the program has likely overwritten clwhy's memory; if not, this is a bug in clwhy"
                .into(),
        ),
        ..Diagnosis::new("seems to break this rule, but the numbers that clwhy got make no sense")
    })
}

/// Numbers that make no sense prove nothing, so they come to nothing.
pub fn verdict_on(check: DeferredCheck) -> Option<(Fault, FaultClass)> {
    contained(|| check.verdict())?
}

impl Draft {
    fn new(
        fault: &Fault,
        class: FaultClass,
        site: Option<Site>,
        stack_of: impl Fn(StackId) -> PlacedStack,
    ) -> Self {
        let (rule, key) = contained(|| fault.identity()).unwrap_or((fault.page().name, 0));
        let diagnosis = words_for(fault);
        let related = diagnosis.related.iter().map(|place| place.site.stack);
        let asides = diagnosis.asides.iter().map(|aside| aside.stack);
        Self {
            rule: rule.into(),
            key,
            call: site.map(|site| site.call),
            class,
            follows: match fault {
                Fault::Follows(follows) => Some((follows.root, follows.cleanup)),
                _ => None,
            },
            stack: site.map(|site| stack_of(site.stack)).unwrap_or_default(),
            related_stacks: related.chain(asides).map(&stack_of).collect(),
            diagnosis,
        }
    }

    /// For a fault of the run as a whole, which has no place.
    pub fn of_run(fault: &Fault) -> Self {
        let class = contained(|| fault.class()).unwrap_or(FaultClass::Likely);
        Self::new(fault, class, None, |_| PlacedStack::default())
    }

    /// For a fault of the process that owns this shared memory and these modules.
    pub fn in_process(
        fault: &Fault,
        class: FaultClass,
        site: Option<Site>,
        shared: &SharedState,
        modules: &[Module],
    ) -> Self {
        Self::new(fault, class, site, |id| shared.stack(id).place(modules))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn a_fault_with_impossible_numbers_still_gets_words() {
        let json = r#"{"UnevenGroups": {"uneven": [[0, 8, 0]]}}"#;
        let draft = Draft::of_run(&serde_json::from_str(json).unwrap());
        assert_eq!(draft.rule, "uneven-groups");
        assert_eq!(draft.diagnosis.cause, Cause::Unknown);
    }

    /// Two writes of 64 bytes that overlap by half.
    fn race(pitch: u64) -> Fault {
        let write = |start: u64| {
            json!({
                "site": {"call": "clEnqueueWriteBuffer", "stack": 0},
                "action": "Writes",
                "place": {
                    "view": {"kind": "Buffer", "serial": 1, "span": {"offset": 0, "size": 96}},
                    "area": {
                        "start": start, "end": start + 64, "shape": [32, 2, 1],
                        "row_pitch": pitch / 2, "slice_pitch": pitch
                    },
                    "is_host_side": false
                }
            })
        };
        let race =
            json!({"accesses": [write(0), write(32)], "same_queue": false, "sees_all": true});
        serde_json::from_value(json!({ "CommandRace": race })).unwrap()
    }

    #[test]
    fn a_deferred_check_with_impossible_numbers_comes_to_nothing() {
        let class = |size| Some(verdict_on(DeferredCheck::Fault(race(size)))?.1);
        assert_eq!(class(64), Some(FaultClass::Wrong));
        assert_eq!(class(0), None);
    }

    #[test]
    fn a_fault_whose_class_and_key_cannot_be_worked_out_keeps_its_rule() {
        let draft = Draft::of_run(&race(0));
        assert_eq!(draft.rule, "command-race");
        assert_eq!(draft.class, FaultClass::Likely);
    }
}
