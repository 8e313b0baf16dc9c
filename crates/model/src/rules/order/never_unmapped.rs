use super::reported_access::ReportedAccess;
use crate::rules::prelude::*;
use crate::state::races::{AccessHistory, ViewKind};
use clwhy_api::constants::{CL_MEM_ALLOC_HOST_PTR, CL_MEM_USE_HOST_PTR};
use std::sync::atomic::Ordering::Relaxed;

page! {
    /// A mapping is still open when its memory object is released.
    ///
    /// What the host wrote need never reach the device, and a driver may keep the object for good.
    /// It is only a note for a pinned staging buffer, which no command but the map has used, for an
    /// SVM block that is freed, and for memory that is still mapped when the program exits.
    "never-unmapped", [], ["clEnqueueMapBuffer", "clEnqueueMapImage", "clEnqueueSVMMap"],
    setup: "cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 64, host, NULL);\nchar *view = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 0, 64, 0, NULL, NULL, NULL);",
    wrong: "clReleaseMemObject(buffer);",
    right: "clEnqueueUnmapMemObject(queue, buffer, view, 0, NULL, NULL);\nclReleaseMemObject(buffer);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NeverUnmapped {
    mapping: ReportedAccess,
    /// The release or the free. None at the program's exit.
    end: Option<Site>,
    is_staging: bool,
}

/// Takes the open mappings of an object that is released at `end`, or left at exit.
pub fn check_object(memory: Ref<Memory>, end: Option<Site>) -> Vec<NeverUnmapped> {
    let root = memory.root().0;
    let is_staging = root.flags & (CL_MEM_ALLOC_HOST_PTR | CL_MEM_USE_HOST_PTR) != 0
        && !root.races.has_worked.load(Relaxed);
    take_open(&root.races.history, memory.object.serial, end, is_staging)
}

/// The same, of an SVM block.
pub fn check_block(history: &AccessHistory, end: Option<Site>) -> Vec<NeverUnmapped> {
    take_open(history, 0, end, false)
}

fn take_open(
    history: &AccessHistory,
    view: u64,
    end: Option<Site>,
    is_staging: bool,
) -> Vec<NeverUnmapped> {
    let fault = |mapping| NeverUnmapped {
        mapping,
        end,
        is_staging,
    };
    let open = history.take_mappings(view);
    open.iter().map(Into::into).map(fault).collect()
}

impl NeverUnmapped {
    /// The map, which is the call to change.
    pub fn site(&self) -> Site {
        self.mapping.site
    }

    pub fn repeat_key(&self) -> (Site, bool) {
        (self.site(), self.is_staging)
    }

    fn is_svm(&self) -> bool {
        matches!(self.mapping.place.view.kind, ViewKind::Block(_))
    }
}

impl Rule for NeverUnmapped {
    fn describe(&self) -> Diagnosis {
        let (unmap, ended) = match self.is_svm() {
            true => ("clEnqueueSVMUnmap", "freed"),
            false => ("clEnqueueUnmapMemObject", "released"),
        };
        let help = format!("undo each map with {unmap} before the memory is {ended}");
        let staging = "only its pointer was used, as pinned staging memory, so this does no harm";
        let diagnosis = Diagnosis::new(format!("{}, and it is never unmapped", self.mapping.act()))
            .note_if(self.is_staging, staging)
            .help(help);
        self.mapping.created(match self.end {
            Some(end) => diagnosis.at(end, format!("{ended} here, while still mapped")),
            None => diagnosis.note("it was still mapped when the program exited"),
        })
    }

    fn class(&self) -> FaultClass {
        match self.is_staging || self.is_svm() || self.end.is_none() {
            true => FaultClass::Harmless,
            false => FaultClass::Likely,
        }
    }

    fn key(&self) -> u64 {
        (self.class() == FaultClass::Harmless).into()
    }
}
