use super::program_not_built::State;
use crate::rules::prelude::*;
use crate::state::objects::{Program, ProgramOrigin, Ref};
use clwhy_api::CallId;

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
        state: State,
    },
}

impl ProgramState {
    pub fn check_build(
        call: CallId,
        program: Ref<Program>,
        is_spir: impl FnOnce() -> bool,
        refused: bool,
    ) -> Result<(), Self> {
        let buildable = match program.origin {
            ProgramOrigin::Source | ProgramOrigin::Il(_) => true,
            ProgramOrigin::Binary(_) => call == CallId::clBuildProgram || is_spir(),
            // PoCL wants these built.
            ProgramOrigin::BuiltIn => !refused,
            ProgramOrigin::Linked => false,
        };
        match program.object.dependents() {
            count @ 1.. => Err(Self::HasKernels {
                program: program.named(),
                count: count as u64,
                latest: program.latest_kernel(),
            }),
            _ if !buildable => Err(Self::NoSource(program.named())),
            _ => Ok(()),
        }
    }

    pub fn check_link_input(input: Ref<Program>, state: State) -> Result<(), Self> {
        match state {
            State::Compiled | State::Library => Ok(()),
            _ => Err(Self::NotCompiled {
                input: input.named(),
                state,
            }),
        }
    }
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
                let state = if *state == State::Executable { "is already an executable" } else { "has not been compiled" };
                Diagnosis::new(format!("is given an input program that {state}"))
                    .created(input)
                    .help("prepare each input with clCompileProgram, not clBuildProgram")
            }
        }
    }
}
