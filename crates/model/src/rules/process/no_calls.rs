use crate::rules::prelude::*;

page! {
    /// The run saw no OpenCL call, so nothing was checked.
    ///
    /// The program may not have come as far as OpenCL, or clwhy could not get into it: a program that is
    /// statically linked, set-user-ID or 32-bit, or that runs the real one in a container. A SYCL
    /// program is checked only on its OpenCL back end, so it also gets this if it did no work there.
    "no-calls", [], [],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum NoCalls {
    Static,
    SetId,
    OtherArchitecture,
    /// A program of this name hands its work to a process that inherits nothing from it.
    Launcher(String),
    /// It ended with this status.
    Failed(i32),
    /// The system could not load it, for this reason.
    NotLoaded(String),
    /// It started a program of this name, which clwhy could not get into.
    Child(String),
    Linked,
    /// The program links a SYCL runtime.
    Sycl,
    /// `ONEAPI_DEVICE_SELECTOR` has this value, which leaves OpenCL out.
    Selector(String),
    /// A SYCL runtime has called OpenCL, but not to run anything.
    OtherBackEnd,
    Unknown,
}

const LAUNCHERS: [&str; 12] = [
    "sudo",
    "su",
    "doas",
    "ssh",
    "docker",
    "podman",
    "flatpak",
    "snap",
    "srun",
    "bazel",
    "systemd-run",
    "oclgrind",
];

/// Of a run of the program with this file name. `from_file` is the reason that its file shows.
pub fn check(
    calls: u64,
    name: &str,
    status: i32,
    from_file: impl FnOnce() -> Option<NoCalls>,
) -> Result<(), NoCalls> {
    fault_if(calls == 0, || {
        if LAUNCHERS.contains(&name) {
            return NoCalls::Launcher(name.into());
        }
        match (from_file(), status) {
            (Some(NoCalls::Linked | NoCalls::Sycl) | None, _) if status != 0 => {
                NoCalls::Failed(status)
            }
            (reason, _) => reason.unwrap_or(NoCalls::Unknown),
        }
    })
}

pub fn check_back_end(works_elsewhere: bool) -> Result<(), NoCalls> {
    fault_if(works_elsewhere, || NoCalls::OtherBackEnd)
}

impl Rule for NoCalls {
    const CLASS: FaultClass = FaultClass::Likely;

    fn describe(&self) -> Diagnosis {
        const INSIDE: &str = "put clwhy directly in front of the program that uses OpenCL";
        const CHOOSE: &str = "choose OpenCL by setting ONEAPI_DEVICE_SELECTOR=opencl:* or, for AdaptiveCpp, ACPP_VISIBILITY_MASK=ocl";
        let (reason, help) = match self {
            Self::Static => ("the program is statically linked, so clwhy cannot be loaded into it".into(), "link it dynamically, or run the program that it starts under clwhy"),
            Self::SetId => ("the program is set-user-ID or set-group-ID, so the system ignores LD_PRELOAD for it".into(), "run a copy without that bit"),
            Self::OtherArchitecture => ("the program is a 32-bit one, or for another processor, so clwhy cannot be loaded into it".into(), "build it as a 64-bit program for this processor"),
            Self::Child(name) => (format!("the program started `{name}`, which is likely a 32-bit one, and clwhy could not be loaded into that"), "if that is the program that uses OpenCL, build it with 64 bits"),
            Self::NotLoaded(reason) => (format!("the program did not start: {reason}"), "put its DLLs beside it or on the PATH; `clwhy doctor` tells whether OpenCL.dll is in order"),
            Self::Launcher(name) => (format!("likely `{name}` starts the real program without clwhy's environment"), INSIDE),
            Self::Failed(status) => (format!("the program likely failed before its first call: its exit status is {status}"), "see the program's own messages; if they tell of OpenCL calls, something has likely cleared the environment where clwhy cannot follow"),
            Self::Linked => ("the program links OpenCL, but likely did not come as far as using it".into(), "check that its arguments and settings turn OpenCL on"),
            Self::Sycl | Self::OtherBackEnd => ("the program uses SYCL, whose runtime has likely chosen another back end, such as Level Zero".into(), CHOOSE),
            Self::Selector(value) => (format!("ONEAPI_DEVICE_SELECTOR is {value:?}, which keeps a SYCL runtime from using OpenCL"), CHOOSE),
            Self::Unknown => (
                "the program likely does not use OpenCL with these arguments, or has a service, a container or a static program start the one that does".into(),
                match cfg!(windows) {
                    true => "check that OpenCL is turned on in it; a program that has the loader linked in is reached only from a prompt without administrator's rights",
                    false => "check that OpenCL is turned on in it, and that LD_PRELOAD, OPENCL_LAYERS and CLWHY_CHANNEL reach its child processes",
                },
            ),
        };
        let message = match self {
            Self::OtherBackEnd => {
                "no kernel was run through OpenCL, so none of the program's work was checked"
            }
            _ => "no OpenCL call was seen, so nothing was checked",
        };
        Diagnosis::new(message)
            .cause(Cause::Environment)
            .note(reason)
            .help(help)
    }
}
