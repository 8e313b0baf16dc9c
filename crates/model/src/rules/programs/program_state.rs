use super::program_not_built::BuildState;
use crate::rules::prelude::*;
use crate::state::objects::{Program, ProgramOrigin};

page! {
    /// A program cannot be built, compiled or linked as it is: it has kernels, has no source, is still being built, or was not compiled.
    "program-state", [CL_INVALID_OPERATION], ["clBuildProgram", "clCompileProgram", "clLinkProgram"],
    setup: "const char *source = \"kernel void nothing() {}\";\ncl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);\nclBuildProgram(program, 0, NULL, \"\", NULL, NULL);\ncl_kernel kernel = clCreateKernel(program, \"nothing\", NULL);",
    wrong: "clBuildProgram(program, 0, NULL, \"-D N=2\", NULL, NULL);",
    right: "clReleaseKernel(kernel);\nclBuildProgram(program, 0, NULL, \"-D N=2\", NULL, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ProgramState {
    HasKernels {
        program: Named,
        count: u64,
        latest: Option<Named>,
    },
    NoSource(Named),
    Building(Named),
    NotCompiled {
        input: Named,
        state: BuildState,
    },
}

pub fn check_no_kernels(program: Ref<Program>) -> Result<(), ProgramState> {
    let count = program.object.dependents();
    fault_if(count > 0, || ProgramState::HasKernels {
        program: program.named(),
        count: count as u64,
        latest: program.latest_kernel(),
    })
}

pub fn check_source(
    call: CallId,
    program: Ref<Program>,
    is_spir: impl FnOnce() -> bool,
    refused: bool,
) -> Result<(), ProgramState> {
    let buildable = match program.origin {
        ProgramOrigin::Source | ProgramOrigin::Il(_) => true,
        ProgramOrigin::Binary(_) => call == CallId::clBuildProgram || is_spir(),
        // PoCL wants these built.
        ProgramOrigin::BuiltIn => !refused,
        ProgramOrigin::Linked => false,
    };
    fault_if(!buildable, || ProgramState::NoSource(program.named()))
}

pub fn check_idle(program: Ref<Program>, state: BuildState) -> Result<(), ProgramState> {
    let is_building = state == BuildState::InProgress;
    fault_if(is_building, || ProgramState::Building(program.named()))
}

/// Drivers misreport the type of a binary. Where the link itself `has_failed`, that only counts
/// beside the program's own history.
pub fn check_link_input(
    input: Ref<Program>,
    state: BuildState,
    has_failed: bool,
) -> Result<(), ProgramState> {
    let was_built_whole = (input.built_at()).is_some_and(|it| it.call != CallId::clCompileProgram);
    let is_wrong = match state {
        BuildState::Compiled | BuildState::Library => false,
        BuildState::Unbuilt => true,
        _ => !has_failed || was_built_whole,
    };
    fault_if(is_wrong, || ProgramState::NotCompiled {
        input: input.named(),
        state,
    })
}

impl Rule for ProgramState {
    fn describe(&self) -> Diagnosis {
        match self {
            Self::HasKernels { program, count, latest } => {
                let diagnosis = Diagnosis::new(format!("builds a program again while it still has {} attached", counted(*count, "kernel")))
                    .help("release its kernels first with clReleaseKernel, or create a new program for the new options");
                diagnosis.created(latest.as_ref().unwrap_or(program))
            }
            Self::NoSource(program) => Diagnosis::new(format!("is given a program from {}, which has no source to compile", program.born.call))
                .created(program)
                .help("leave this call out; a program from a binary takes only clBuildProgram, and a linked one is ready for clCreateKernel"),
            Self::Building(program) => Diagnosis::new("is given a program whose earlier build has not ended")
                .created(program)
                .help("with a pfn_notify, a build goes on after the call returns: wait for the callback"),
            Self::NotCompiled { input, state } => {
                let state = if *state == BuildState::Executable { "is already an executable" } else { "has not been compiled" };
                Diagnosis::new(format!("is given an input program that {state}"))
                    .created(input)
                    .help("prepare each input with clCompileProgram, not clBuildProgram")
            }
        }
    }
}
