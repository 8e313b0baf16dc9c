use crate::rules::prelude::*;

page! {
    /// A command in a command buffer waits for a sync point that no earlier command of that buffer returned.
    "sync-point", [CL_INVALID_SYNC_POINT_WAIT_LIST_KHR], ["clCommand*KHR"],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SyncPoint {
    index: u64,
    point: u32,
    known: Vec<u32>,
}

/// `known` is sorted.
pub fn check(index: u64, point: u32, known: &[u32]) -> Result<(), SyncPoint> {
    fault_if(known.binary_search(&point).is_err(), || SyncPoint {
        index,
        point,
        known: known.into(),
    })
}

impl Rule for SyncPoint {
    fn describe(&self) -> Diagnosis {
        Diagnosis::new(format!("waits for {} at sync_point_wait_list[{}], which is no sync point of this command buffer", self.point, self.index))
            .note(format!("its commands have returned {}", list(&self.known, "and")))
            .help("pass what an earlier command of the same buffer wrote to its sync_point")
    }
}
