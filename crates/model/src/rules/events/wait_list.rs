use crate::rules::prelude::*;

page! {
    /// A wait list and its count disagree.
    ///
    /// No events is a count of 0 together with NULL. The data pointer of an empty vector need not be NULL.
    "wait-list", [CL_INVALID_EVENT_WAIT_LIST, CL_INVALID_VALUE], ["clEnqueue*", "clWaitForEvents"],
    setup: "cl_event first;\nclEnqueueMarkerWithWaitList(queue, 0, NULL, &first);",
    wrong: "clEnqueueMarkerWithWaitList(queue, 0, &first, NULL);",
    right: "clEnqueueMarkerWithWaitList(queue, 1, &first, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WaitList {
    /// Of the count and of the list.
    names: [String; 2],
    count: u32,
    only_waits: bool,
}

/// `position` is that of the list, after its count.
#[inline]
pub fn check(call: CallId, position: usize, count: u32, list: Address) -> Result<(), WaitList> {
    use CallId::{clEnqueueWaitForEvents, clWaitForEvents};
    let only_waits = matches!(call, clWaitForEvents | clEnqueueWaitForEvents);
    let is_wrong = (count == 0) != list.is_null() || (only_waits && count == 0);
    fault_if(is_wrong, || WaitList {
        names: [position - 1, position].map(|it| call.spec().params[it].0.into()),
        count,
        only_waits,
    })
}

impl Rule for WaitList {
    fn describe(&self) -> Diagnosis {
        let ([count_name, list_name], count) = (&self.names, self.count);
        match count {
            0 if self.only_waits => Diagnosis::new(format!("is given no event to wait for: {count_name} is 0"))
                .help(format!("pass the length of {list_name}, and skip the call when that is empty")),
            0 => Diagnosis::new(format!("is given an {list_name}, but {count_name} is 0"))
                .help("pass the number of events, or NULL for none; to receive this command's event, its address goes in the last place"),
            _ => Diagnosis::new(format!("is given NULL for {list_name}, but {count_name} is {count}"))
                .help("pass the list of events, or 0 for none; the parameter after the list only receives this command's event"),
        }
    }
}
