use super::reported_access::ReportedAccess;
use crate::rules::prelude::*;
use crate::state::races::ViewKind;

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
    pub mapping: ReportedAccess,
    /// The release or the free. None at the program's exit.
    pub end: Option<Site>,
    pub is_staging: bool,
}

impl NeverUnmapped {
    fn is_svm(&self) -> bool {
        self.mapping.place.view.kind == ViewKind::Svm
    }
}

impl Rule for NeverUnmapped {
    fn describe(&self) -> Diagnosis {
        let (unmap, ended) = match self.is_svm() {
            true => ("clEnqueueSVMUnmap", "freed"),
            false => ("clEnqueueUnmapMemObject", "released"),
        };
        let staging = "only its pointer was used, as pinned staging memory, so this does no harm";
        let diagnosis = Diagnosis::new(format!("{}, and it is never unmapped", self.mapping.act()))
            .notes(self.is_staging.then(|| staging.into()))
            .help(format!(
                "undo each map with {unmap} before the memory is {ended}"
            ));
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
