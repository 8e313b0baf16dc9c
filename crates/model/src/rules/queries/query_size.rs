use super::spell;
use crate::rules::prelude::*;
use clwhy_api::{Answer, Query};

page! {
    /// The answer to a query does not fit the variable that is to receive it.
    ///
    /// Sizes of memory are a `cl_ulong` and most limits a `size_t`, not an `int`. Texts and lists have
    /// no fixed length: ask for the size first.
    "query-size", [CL_INVALID_VALUE], ["clGet*Info", "clGet*InfoKHR", "clGet*InfoINTEL"],
    setup: "",
    wrong: "cl_uint bytes;\nclGetDeviceInfo(device, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof bytes, &bytes, NULL);",
    right: "cl_ulong bytes;\nclGetDeviceInfo(device, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof bytes, &bytes, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct QuerySize {
    name: u32,
    room: u64,
    needed: u64,
}

pub fn check(name: u32, room: u64, needed: u64) -> Result<(), QuerySize> {
    fault_if(room < needed, || QuerySize { name, room, needed })
}

impl Rule for QuerySize {
    fn describe(&self) -> Diagnosis {
        let Self { name, room, needed } = *self;
        let answer = Query::find(name).map(|query| query.answer);
        let help = match answer.and_then(Answer::fixed) {
            Some((_, c_type)) => format!("the answer is a {c_type}: use a variable of that type, and pass its size"),
            None if answer == Some(Answer::Text) && room + 1 == needed => "the size includes the terminating zero".into(),
            None if room == 8 => "that is likely sizeof of a pointer or of one element; call first with NULL to get the size in param_value_size_ret, and allocate that".into(),
            None => "call first with NULL to get the size in param_value_size_ret, and allocate that many bytes".into(),
        };
        let (has, query, takes) = (bytes(room), spell(name), bytes(needed));
        let message = format!("has room for {has}, but the answer to {query} takes {takes}");
        Diagnosis::new(message)
            .label(format!("param_value_size is {room}"))
            .help(help)
    }

    fn key(&self) -> u64 {
        self.name.into()
    }
}
