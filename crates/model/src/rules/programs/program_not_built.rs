use crate::rules::prelude::*;
use crate::state::objects::{Program, ProgramOrigin};
use clwhy_api::queries::{CL_PROGRAM_BINARY_TYPE, CL_PROGRAM_BUILD_STATUS};

page! {
    /// Kernels are asked of a program that has not been built into an executable for the device.
    ///
    /// A program from a binary needs `clBuildProgram` too, and a compiled one needs `clLinkProgram`.
    "program-not-built", [CL_INVALID_PROGRAM_EXECUTABLE], ["clCreateKernel*", "clGetProgramInfo", "clEnqueueNDRangeKernel", "clEnqueueTask", "clGetKernelSuggestedLocalWorkSize*"],
    setup: "const char *source = \"kernel void nothing() {}\";\ncl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);",
    wrong: "clCreateKernel(program, \"nothing\", &status);",
    right: "clBuildProgram(program, 0, NULL, \"\", NULL, NULL);\nclCreateKernel(program, \"nothing\", &status);",
}

/// How far a program has come for one device.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum BuildState {
    Unbuilt,
    InProgress,
    Failed,
    Compiled,
    Library,
    Executable,
}

impl BuildState {
    pub fn ask(driver: &dyn Driver, program: Handle, device: Handle) -> Self {
        let build = driver.ask(program).on(device);
        let status = build.int(CL_PROGRAM_BUILD_STATUS);
        match (status, build.number(CL_PROGRAM_BINARY_TYPE)) {
            (Some(0), Some(1)) => Self::Compiled,
            (Some(0), Some(2)) => Self::Library,
            (Some(0), _) => Self::Executable,
            (Some(-2), _) => Self::Failed,
            (Some(-3), _) => Self::InProgress,
            _ => Self::Unbuilt,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ProgramNotBuilt {
    program: Named,
    state: BuildState,
    device: Option<String>,
    built_at: Option<Site>,
}

/// `state` is that for the queue's `device`, or for one of the program's.
pub fn check(
    program: Ref<Program>,
    state: BuildState,
    device: Option<&DeviceFacts>,
) -> Result<(), ProgramNotBuilt> {
    fault_if(state != BuildState::Executable, || ProgramNotBuilt {
        program: program.named(),
        state,
        device: device.map(|it| it.name.clone()),
        built_at: program.built_at(),
    })
}

/// Some drivers make kernels from a binary that was never built.
pub fn check_tried(program: Ref<Program>) -> Result<(), ProgramNotBuilt> {
    let was_tried = program.built_at().is_some() || program.failure().is_some();
    if was_tried || program.origin == ProgramOrigin::BuiltIn {
        return Ok(());
    }
    check(program, BuildState::Unbuilt, None)
}

impl Rule for ProgramNotBuilt {
    fn describe(&self) -> Diagnosis {
        let (state, help) = match (self.state, &self.device) {
            (BuildState::Compiled | BuildState::Library, _) => (
                "is compiled but not linked into an executable".into(),
                "call clLinkProgram without -create-library, and use the program that it returns",
            ),
            (BuildState::InProgress, _) => (
                "is still being built".into(),
                "with a pfn_notify, clBuildProgram returns at once: wait for the callback",
            ),
            (_, Some(device)) => (
                format!("was not built for the queue's device, \"{device}\""),
                "name this device in clBuildProgram, or pass no list to build for all",
            ),
            _ => (
                "was never built".into(),
                "call clBuildProgram first, also for a program from a binary",
            ),
        };
        Diagnosis::new(format!("uses a program that {state}"))
            .created(&self.program)
            .help(help)
            .in_python(help.replace("call clBuildProgram", "call .build()"))
            .at_each(self.built_at.map(|site| (site, "its latest build")))
    }
}
