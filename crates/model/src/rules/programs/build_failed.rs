use crate::build::log::CompilerLog;
use crate::rules::prelude::*;
use clwhy_api::status::*;
use clwhy_launch::program::CompileTarget;

page! {
    /// A program does not compile or link.
    ///
    /// The finding shows the compiler's first errors against the kernel's source, and its log. Lines
    /// count in the strings as the program passed them, joined.
    "build-failed", [CL_BUILD_PROGRAM_FAILURE, CL_COMPILE_PROGRAM_FAILURE, CL_LINK_PROGRAM_FAILURE],
    ["clBuildProgram", "clCompileProgram", "clLinkProgram"],
    setup: "const char *source = \"kernel void scale(global float *x) { x[0] *= FACTOR; }\";\ncl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);",
    wrong: "clBuildProgram(program, 0, NULL, \"\", NULL, NULL);",
    right: "clBuildProgram(program, 0, NULL, \"-D FACTOR=2\", NULL, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BuildFailed {
    log: CompilerLog,
    device: Option<String>,
    has_doubles: bool,
}

pub fn is_failure(status: Status) -> bool {
    matches!(
        status,
        CL_BUILD_PROGRAM_FAILURE
            | CL_COMPILE_PROGRAM_FAILURE
            | CL_LINK_PROGRAM_FAILURE
            | CL_INVALID_BUILD_OPTIONS
            | CL_INVALID_COMPILER_OPTIONS
            | CL_INVALID_LINKER_OPTIONS
            | CL_INVALID_BINARY
    )
}

/// The rules that know a cause come first.
pub fn check(
    status: Status,
    log: CompilerLog,
    device: Option<&DeviceFacts>,
) -> Result<(), BuildFailed> {
    let device = device.map(|it| (it.name.as_str(), &it.target));
    fault_if(is_failure(status), || BuildFailed::on(log, device))
}

impl BuildFailed {
    /// With the device's name.
    pub(crate) fn on(log: CompilerLog, device: Option<(&str, &CompileTarget)>) -> Self {
        Self {
            log,
            device: device.map(|(name, _)| name.into()),
            has_doubles: device.is_none_or(|(_, target)| target.extensions.contains("_fp64")),
        }
    }

    fn help(&self) -> Option<String> {
        let first = self.log.errors.first();
        let error = first.map_or(&self.log.text, |it| &it.text);
        let quoted = error.split('\'').nth(1).unwrap_or_default();
        let says = |words: &[&str]| words.iter().any(|word| error.contains(word));
        let is_macro = quoted.len() > 1 && !quoted.contains(char::is_lowercase);
        let host_headers = [
            "stdio.h", "stdlib.h", "math.h", "stdint.h", "string.h", "CL/cl.h",
        ];
        let unlinked = [
            "undefined",
            "unresolved",
            "Unresolved",
            "Cannot find symbol",
        ];
        Some(if says(&["cl_khr_fp64", "'double"]) && !self.has_doubles {
            "this device has no double precision (cl_khr_fp64): use float".into()
        } else if says(&["cl_khr_fp16", "'half'", "'__private half'"]) {
            "arithmetic on half needs a device with cl_khr_fp16 and `#pragma OPENCL EXTENSION cl_khr_fp16 : enable`".into()
        } else if says(&["file not found"]) && host_headers.contains(&quoted) {
            "OpenCL C has none of the host's headers; its own functions and types need no #include"
                .into()
        } else if says(&["undeclared identifier", "unknown type name"]) && is_macro {
            format!(
                "if {quoted} is meant to come from the host, pass `-D {quoted}=...` in the build options"
            )
        } else if says(&unlinked) {
            "a function is declared but not defined: add its source or link its program; `inline` alone makes no definition, `static inline` does".into()
        } else {
            return None;
        })
    }
}

impl Rule for BuildFailed {
    const CLASS: FaultClass = FaultClass::Wrong;

    fn describe(&self) -> Diagnosis {
        let last_words = || self.log.text.lines().rfind(|line| !line.trim().is_empty());
        let first_error = self.log.errors.first().map(|it| it.text.as_str());
        let mut diagnosis = match first_error.or_else(last_words) {
            Some(error) => Diagnosis::new(format!("fails: {error}")),
            None => Diagnosis::new("fails, and the compiler's log is empty").cause(Cause::Unknown),
        };
        diagnosis.help = self.help();
        if let (Some(device), count @ 1..) = (&self.device, self.log.error_count) {
            let errors = counted(count as u64, "error");
            diagnosis = diagnosis.note(format!("{errors} when building for \"{device}\""));
        }
        self.log.show(diagnosis)
    }

    fn key(&self) -> u64 {
        key_of(self.log.errors.first().map(|it| (&it.text, it.source_line)))
    }
}
