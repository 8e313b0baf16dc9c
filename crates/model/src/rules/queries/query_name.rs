use super::spell;
use crate::rules::prelude::*;
use clwhy_api::Query;

page! {
    /// A query is put to the wrong call.
    ///
    /// The names are plain numbers, so the compiler takes any of them anywhere.
    "query-name", [CL_INVALID_VALUE], ["clGet*Info", "clGet*InfoKHR", "clGet*InfoINTEL"],
    setup: "char name[256];",
    wrong: "clGetDeviceInfo(device, CL_PLATFORM_NAME, sizeof name, name, NULL);",
    right: "clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct QueryName {
    asked: CallId,
    name: u32,
    belongs_to: CallId,
}

pub fn check(asked: CallId, name: u32) -> Result<(), QueryName> {
    let foreign = Query::find(name).filter(|query| query.call != asked);
    fault_if_some(foreign, |query| QueryName {
        asked,
        name,
        belongs_to: query.call,
    })
}

impl Rule for QueryName {
    fn describe(&self) -> Diagnosis {
        let (name, owner) = (spell(self.name), self.belongs_to);
        let topic = |name: &str| name.splitn(3, '_').last().map(str::to_owned);
        let similar = Query::of(self.asked).find(|query| topic(query.name) == topic(&name));
        let or_else = similar.map(|it| format!(", or ask this call for {}", it.name));
        Diagnosis::new(format!("is asked for {name}, which is a query of {owner}"))
            .help(format!("call {owner}{}", or_else.unwrap_or_default()))
    }

    fn key(&self) -> u64 {
        self.name.into()
    }
}
