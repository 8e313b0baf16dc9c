use crate::host::ProgramMemory;
use crate::rules::launch::kernel_fault::with_launches;
use crate::rules::prelude::*;
use crate::rules::resources::shortage::Shortage;
use crate::state::call::Invocation;
use clwhy_api::Effect;
use clwhy_api::param::Meaning;

page! {
    /// The driver refuses a call, and no rule knows why.
    ///
    /// The finding lists the arguments and, if the driver says that it ran out, the memory that is left.
    /// A refused query is a note, since programs often ask for what may be absent.
    "unexplained-error", [], ["cl*"],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UnexplainedError {
    /// `name = value`, for each.
    arguments: Vec<String>,
    status: Option<Status>,
    is_query: bool,
    /// These two are known if the driver says that it ran out.
    shortage: Option<Box<Shortage>>,
    running: Vec<(String, Site)>,
}

/// For a call in which no other rule has found a fault. `named` finds an object by its handle.
pub fn check(
    call: &Invocation,
    memory: &dyn ProgramMemory,
    named: impl Fn(Handle) -> Option<Named>,
    shortage: Option<Shortage>,
    running: Vec<(String, Site)>,
) -> Result<(), UnexplainedError> {
    const LONGEST_TEXT: usize = 200;
    let sizes = |array, count| {
        let sizes = memory.words(Address(array), count).map(|it| it.to_string());
        format!("{{{}}}", sizes.collect::<Vec<_>>().join(", "))
    };
    let spell = |meaning, word| match meaning {
        _ if word == 0 => None,
        Meaning::Object(_) => named(Handle(word)).map(|it| match it.size {
            Some(size) => format!("{} of {size} bytes", it.what),
            None => it.what,
        }),
        Meaning::Text => {
            let text = memory.text(Address(word));
            let start: String = text.chars().take(LONGEST_TEXT).collect();
            Some(format!("{start:?}"))
        }
        Meaning::Triple => Some(sizes(word, 3)),
        Meaning::WorkSizes => Some(sizes(word, u64::from(call.words[2] as u32).min(3))),
        _ => None,
    };
    let params = call.id.spec().params.iter().zip(call.words);
    let arguments = params.map(|(&(name, meaning), &word)| {
        let plain = || clwhy_api::spell_argument(meaning, word);
        format!("{name} = {}", spell(meaning, word).unwrap_or_else(plain))
    });
    fault_if(call.refused(), || UnexplainedError {
        arguments: arguments.collect(),
        status: call.status(),
        is_query: call.id.spec().effect == Effect::Answers,
        shortage: shortage.map(Box::new),
        running,
    })
}

impl Rule for UnexplainedError {
    fn describe(&self) -> Diagnosis {
        let help = match self.status {
            Some(status) => format!("`clwhy explain {}` lists what this code can mean", status.0),
            None => "this call gives no error code; the device may be out of memory".into(),
        };
        let earlier =
            "a fault in an earlier launch can surface here; a clFinish before this call tells";
        let diagnosis = Diagnosis::new("fails, and the cause is unknown")
            .cause(Cause::Unknown)
            .label("clwhy found no fault in the arguments")
            .note(format!("called with {}", self.arguments.join(", ")))
            .notes(self.shortage.iter().flat_map(|it| it.ruled_out()))
            .note_if(!self.running.is_empty(), earlier)
            .help(help);
        let diagnosis = with_launches(&self.running, diagnosis);
        (self.shortage.iter()).fold(diagnosis, |diagnosis, it| it.with_need(diagnosis))
    }

    fn class(&self) -> FaultClass {
        let ran_out = self.status.is_some_and(Status::is_resource_error);
        match self.is_query && !ran_out {
            true => FaultClass::Harmless,
            false => FaultClass::Wrong,
        }
    }

    fn key(&self) -> u64 {
        self.status.map_or(0, |status| status.0 as u64)
    }
}
