use crate::rules::prelude::*;

page! {
    /// Kernels are asked of a program that has not been built into an executable for the device.
    ///
    /// A program from a binary needs `clBuildProgram` too, and a compiled one needs `clLinkProgram`.
    "program-not-built", [CL_INVALID_PROGRAM_EXECUTABLE], ["clCreateKernel*", "clGetProgramInfo", "clEnqueueNDRangeKernel", "clEnqueueTask"],
    setup: "const char *source = \"kernel void nothing() {}\";\ncl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);",
    wrong: "clCreateKernel(program, \"nothing\", &status);",
    right: "clBuildProgram(program, 0, NULL, \"\", NULL, NULL);\nclCreateKernel(program, \"nothing\", &status);",
}

/// How far a program has come for one device.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum State {
    Unbuilt,
    InProgress,
    Failed,
    Compiled,
    Library,
    Executable,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ProgramNotBuilt {
    pub program: Named,
    pub state: State,
    pub device: Option<String>,
    pub built_at: Option<Site>,
}

impl Rule for ProgramNotBuilt {
    fn describe(&self) -> Diagnosis {
        let (state, help) = match (self.state, &self.device) {
            (State::Compiled | State::Library, _) => (
                "is compiled but not linked into an executable".into(),
                "call clLinkProgram without -create-library, and use the program that it returns",
            ),
            (State::InProgress, _) => (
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
        let diagnosis = Diagnosis::new(format!("uses a program that {state}"))
            .created(&self.program)
            .help(help)
            .in_python(help.replace("call clBuildProgram", "call .build()"));
        self.built_at
            .into_iter()
            .fold(diagnosis, |diagnosis, site| {
                diagnosis.at(site, "its latest build")
            })
    }
}
