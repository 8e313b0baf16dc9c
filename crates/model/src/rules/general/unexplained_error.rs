use crate::rules::launch::kernel_fault::with_launches;
use crate::rules::prelude::*;
use crate::rules::resources::shortage::Shortage;
use clwhy_api::Status;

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
    pub arguments: Vec<String>,
    pub status: Option<Status>,
    pub is_query: bool,
    /// These two are known if the driver says that it ran out.
    pub shortage: Option<Shortage>,
    pub running: Vec<(String, Site)>,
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
            .notes(self.shortage.iter().flat_map(Shortage::ruled_out))
            .notes((!self.running.is_empty()).then(|| earlier.into()))
            .help(help);
        let diagnosis = with_launches(&self.running, diagnosis);
        self.shortage
            .iter()
            .fold(diagnosis, |diagnosis, it| it.with_need(diagnosis))
    }

    fn class(&self) -> FaultClass {
        let ran_out = self.status.is_some_and(Status::is_resource_error);
        if self.is_query && !ran_out {
            FaultClass::Harmless
        } else {
            FaultClass::Wrong
        }
    }

    fn key(&self) -> u64 {
        self.status.map_or(0, |status| status.0 as u64)
    }
}
