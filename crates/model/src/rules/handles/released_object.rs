use super::in_role;
use crate::rules::prelude::*;
use clwhy_api::param::Meaning;
use clwhy_api::{Effect, Kind};
use std::fmt::Display;

page! {
    /// An object is used, or released again, after the program's last reference to it is gone.
    ///
    /// Its memory may have been freed, so the driver may refuse, crash or appear to work. Where a
    /// live object still keeps it, as a queue keeps its context, a use is a warning.
    ///
    /// Drivers give a freed handle to the next new object. Once that has happened, a stale handle
    /// names the new object, and no tool can tell.
    "released-object",
    [CL_INVALID_DEVICE, CL_INVALID_CONTEXT, CL_INVALID_COMMAND_QUEUE, CL_INVALID_MEM_OBJECT,
     CL_INVALID_SAMPLER, CL_INVALID_PROGRAM, CL_INVALID_KERNEL, CL_INVALID_EVENT,
     CL_INVALID_EVENT_WAIT_LIST],
    ["cl*"],
    setup: "cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 64, host, NULL);",
    wrong: "clReleaseMemObject(buffer);\nclEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 64, host, 0, NULL, NULL);",
    right: "clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 64, host, 0, NULL, NULL);\nclReleaseMemObject(buffer);",
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReleasedObject {
    /// What the object is passed as.
    pub role: String,
    pub object: Named,
    pub released: Site,
    /// How many live objects still keep it.
    pub dependents: i64,
    pub released_again: bool,
}

/// The call that releases an object of this kind.
pub fn release_call(kind: Kind) -> Option<CallId> {
    let releases = |call: &&CallId| {
        call.spec().effect == Effect::Releases && call.spec().params[0].1 == Meaning::Object(kind)
    };
    match kind {
        Kind::Device => Some(CallId::clReleaseDevice),
        _ => CallId::ALL.iter().find(releases).copied(),
    }
}

/// Where the program gave up its last reference.
pub fn last_release(object: &Object) -> Site {
    Site {
        call: release_call(object.kind()).unwrap_or(object.born.call),
        stack: object.last_release(),
    }
}

/// An object that the driver has lent may be used without a reference, unless the driver objects.
pub fn check(
    object: &Object,
    role: impl Display,
    releases: bool,
    blamed: bool,
) -> Result<(), ReleasedObject> {
    let is_usable = object.is_live() || (!releases && !blamed && object.is_borrowable());
    fault_if(!is_usable, || ReleasedObject {
        role: role.to_string(),
        object: object.named(),
        released: last_release(object),
        dependents: object.dependents(),
        released_again: releases,
    })
}

impl Rule for ReleasedObject {
    fn describe(&self) -> Diagnosis {
        let Self { role, object, .. } = self;
        let what = a(&object.what);
        let retain = self.released.call.name().replace("Release", "Retain");
        let diagnosis = match self.released_again {
            true => Diagnosis::new(format!("releases {what} that was already released"))
                .label("one release too many")
                .help(format!("release it once for its creation and once for each {retain}; a handle that a query returns brings no reference"))
                .in_hpp("a cl:: object releases its handle when it is destroyed: do not release it yourself, and pass `true` for retainObject when you wrap a handle that has another owner"),
            false => Diagnosis::new(format!("is given {what} that was already released{}", in_role(role, &object.what)))
                .label("used here after its release")
                .help(format!("release it after its last use, or take a reference of your own with {retain}"))
                .in_python("call .release() only after its last use, or leave that to Python"),
        };
        let dependents = counted(self.dependents.unsigned_abs(), "object");
        let kept = format!("it still exists only because of {dependents} made from it");
        diagnosis
            .at(self.released, "its last reference was released here")
            .created(object)
            .note_if(self.dependents > 0, &kept)
    }

    fn class(&self) -> FaultClass {
        match self.dependents > 0 && !self.released_again {
            true => FaultClass::Forbidden,
            false => FaultClass::Wrong,
        }
    }
}
