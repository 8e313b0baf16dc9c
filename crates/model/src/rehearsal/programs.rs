//! Programs, as the rehearsed device's compiler would take them.

use crate::Check;
use crate::state::objects::{Program, SourceStrings};
use crate::sync::once;
use clwhy_api::{Call, CallId, Handle};
use clwhy_launch::withheld::Withheld;

/// What the driver gets in place of the strings of a new program.
pub fn source(check: &Check) -> Option<Vec<u8>> {
    let Call::clCreateProgramWithSource(call) = check.call() else {
        return None;
    };
    let target = &check.devices().next()?.target;
    // The driver is to refuse a faulty call as it was made.
    target.withheld.as_ref().filter(|_| !check.found_error())?;
    let text = SourceStrings::read(check.host, call).text;
    (!text.is_empty()).then(|| target.prepared(&text))
}

pub struct RehearsedBuild {
    /// With their closing zero.
    pub options: Vec<u8>,
    /// The options make the build fail, because the rehearsed device would fail it.
    pub is_refused: bool,
}

/// Of a call that builds or compiles source.
pub fn build(check: &Check) -> Option<RehearsedBuild> {
    if !matches!(check.id, CallId::clBuildProgram | CallId::clCompileProgram) {
        return None;
    }
    let build = check
        .get::<Program>(Handle(check.words[0]))?
        .source_build()?;
    let translation = &build.translation;
    let withheld = translation.target.withheld.as_ref()?;
    let of_options = withheld.need_of_options(&translation.options);
    let need = once(&build.need, || {
        of_options.or_else(|| check.host.need(&build))
    });
    let refusal = need.as_ref().map(|_| format!("{} ", Withheld::REFUSAL));
    Some(RehearsedBuild {
        options: [
            refusal.unwrap_or_default().as_bytes(),
            &translation.options,
            b"\0",
        ]
        .concat(),
        is_refused: need.is_some(),
    })
}

/// The answer to `CL_PROGRAM_SOURCE`, without the preamble.
pub fn own_source(check: &Check) -> Option<Vec<u8>> {
    let source = check.get::<Program>(Handle(check.words[0]))?.source()?;
    check.devices().next()?.target.withheld.as_ref()?;
    Some([&source.text[..], b"\0"].concat())
}

pub fn log_of_refusal(check: &Check) -> Option<Vec<u8>> {
    let build = check
        .get::<Program>(Handle(check.words[0]))?
        .source_build()?;
    Some((build.unmet_need()?.log() + "\0").into())
}
