//! Puts the steps of a watched work-item into words.

use crate::rules::kernels::report::LaunchReport;
use crate::text::counted;
use clwhy_launch::instrumented::{Footstep, Place, Region, StepKind};
use serde::{Deserialize, Serialize};

/// What one work-item has computed in one launch.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Trail {
    pub kernel: String,
    /// Among the launches of kernels of this name, from 1.
    pub launch: u64,
    /// Its global id.
    pub work_item: Vec<u64>,
    pub steps: Vec<TrailLine>,
}

/// An assignment or a branch. One without a line is a remark, as on steps that are left out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct TrailLine {
    /// An included file.
    pub file: Option<String>,
    pub line: Option<u32>,
    pub function: Option<String>,
    pub text: String,
}

impl TrailLine {
    pub fn remark(text: String) -> Self {
        Self {
            text,
            ..Self::default()
        }
    }
}

/// `out[1234]`, for a place in an argument or in an array.
fn element(report: &LaunchReport, place: Place) -> Option<String> {
    let (name, start) = match place.region {
        Region::Argument(index) => {
            let memory = report.launching.memory.get(index as usize)?.as_ref();
            (
                &report.kernel.parameters.get(index as usize)?.name,
                memory.map_or(0, |it| it.start),
            )
        }
        Region::Variable(index) => (
            &report
                .instrumented
                .variables
                .get(index as usize)
                .filter(|it| it.is_array)?
                .name,
            0,
        ),
        Region::Null | Region::Unknown => return None,
    };
    let index = (place.offset - start as i64).checked_div_euclid(place.element.into())?;
    Some(format!("{name}[{index}]"))
}

fn text(
    report: &LaunchReport,
    Footstep {
        step, place, value, ..
    }: &Footstep,
) -> Option<String> {
    let (text, shown) = (&step.site.text, step.value.show(value));
    Some(match (step.kind, element(report, *place)) {
        (StepKind::Number, Some(element)) if !text.starts_with(&element) => {
            format!("{text} = {shown}, in {element}")
        }
        (StepKind::Number, _) => format!("{text} = {shown}"),
        (StepKind::Pointer, Some(element)) if element == format!("{text}[0]") => return None,
        (StepKind::Pointer, Some(element)) => format!("{text} = &{element}"),
        (StepKind::Pointer, None) if place.region == Region::Null => format!("{text} = NULL"),
        (StepKind::Pointer, None) => return None,
        (StepKind::Condition, _) => format!("{text} is {}", shown != "0"),
        (StepKind::Switch, _) => format!("{text} is {shown}"),
        (StepKind::Return, _) if text.is_empty() => format!("returns {shown}"),
        (StepKind::Return, _) => format!("returns {text} = {shown}"),
    })
}

/// `bytes` are those of the whole report.
pub fn trail(report: &LaunchReport, bytes: &[u8]) -> Vec<TrailLine> {
    let (mut lines, mut latest) = (Vec::new(), 0);
    for footstep in report.instrumented.trail(bytes) {
        let missing = footstep
            .time
            .saturating_sub(std::mem::replace(&mut latest, footstep.time) + 1);
        let remark = || {
            format!(
                "{} left out, of lines that have been shown many times",
                counted(missing, "step")
            )
        };
        lines.extend((missing > 0).then(|| TrailLine::remark(remark())));
        let site = &footstep.step.site;
        lines.extend(text(report, &footstep).map(|text| TrailLine {
            file: site.place.file.clone(),
            line: site.place.known(),
            function: Some(site.function.clone()),
            text,
        }));
    }
    let stuck =
        "the watch ends here, since a loop of this work-item or of another seems to have no end";
    lines.extend(report.was_stuck.then(|| TrailLine::remark(stuck.into())));
    lines
}
