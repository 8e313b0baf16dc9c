use crate::rules::prelude::*;

page! {
    /// The run saw no OpenCL call, so nothing was checked.
    ///
    /// The program may not have come as far as OpenCL, or clwhy could not get into it: a program that is
    /// statically linked, set-user-ID or 32-bit, or that runs the real one in a container.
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
    Linked,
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
            (Some(NoCalls::Linked) | None, 1..) => NoCalls::Failed(status),
            (reason, _) => reason.unwrap_or(NoCalls::Unknown),
        }
    })
}

impl Rule for NoCalls {
    const CLASS: FaultClass = FaultClass::Likely;

    fn describe(&self) -> Diagnosis {
        const INSIDE: &str = "put clwhy directly in front of the program that uses OpenCL";
        let (reason, help) = match self {
            Self::Static => ("the program is statically linked, so clwhy cannot be loaded into it".into(), "link it dynamically, or run the program that it starts under clwhy"),
            Self::SetId => ("the program is set-user-ID or set-group-ID, so the system ignores LD_PRELOAD for it".into(), "run a copy without that bit"),
            Self::OtherArchitecture => ("the program is not a 64-bit x86 one, so clwhy cannot be loaded into it".into(), "build it for x86-64"),
            Self::Launcher(name) => (format!("likely `{name}` starts the real program without clwhy's environment"), INSIDE),
            Self::Failed(status) => (format!("the program likely failed before its first call: its exit status is {status}"), "see the program's own messages; if they tell of OpenCL calls, something has likely cleared the environment where clwhy cannot follow"),
            Self::Linked => ("the program links OpenCL, but likely did not come as far as using it".into(), "check that its arguments and settings turn OpenCL on"),
            Self::Unknown => (
                "the program likely does not use OpenCL with these arguments, or has a service, a container or a static program start the one that does".into(),
                "check that OpenCL is turned on in it, and that LD_PRELOAD, OPENCL_LAYERS and CLWHY_CHANNEL reach its child processes",
            ),
        };
        Diagnosis::new("no OpenCL call was seen, so nothing was checked")
            .cause(Cause::Environment)
            .note(reason)
            .help(help)
    }
}
