//! An instrumented program: its source, rewritten so that each kernel checks itself on the device.
//!
//! An instrumented kernel has the name and the parameters of the original, and then some more,
//! which [`InstrumentedKernel::plan`] fills. It notes what goes wrong in a buffer that
//! [`InstrumentedProgram::faults`] reads.

mod bound;
pub mod layout;
mod plan;
mod proof;
mod report;
mod trail;
mod values;

pub use bound::BoundArgument;
pub use plan::{ArgumentPlan, Extra};
pub use proof::{
    ArgumentPart, Bounds, Claim, Operation, Proof, Proved, Stride, Term, WorkItemQuery,
};
pub use report::{
    BLANK_REPORT, NonFinite, Operands, Origin, Place, ReportEntry, Sink, Wrong, has_strayed,
    is_blank, was_stuck,
};
pub use trail::{Footstep, Step, StepKind};

use crate::il::IlKernel;
use crate::program::{StandaloneSource, Translation};
use serde::{Deserialize, Serialize};

/// What an instrumented kernel does besides checking bounds and barriers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Checks {
    /// It looks for races and for reads of unwritten memory.
    pub deep: bool,
    /// It checks its arithmetic.
    pub values: bool,
    /// It notes each step of one work-item.
    pub trail: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RewriteRequest {
    /// One for a program that was built, and one for each compiled program that was linked.
    pub units: Vec<Translation>,
    /// In place of those, a kernel that is first lifted from SPIR-V.
    pub il: Option<IlKernel>,
    pub checks: Checks,
    /// The driver's answers to the questions asked so far.
    pub answers: Vec<MacroAnswer>,
    /// The same for drivers and devices that would give the same answers.
    pub compiler: u64,
    /// The digest of the included files at the build, if that was some time ago.
    pub files: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Rewritten {
    Done(InstrumentedProgram),
    /// The source tests macros that the driver may define. Each question is a tiny program to build,
    /// and never to run: the names of its kernels are the answer. Add the answers and ask again.
    Questions(Vec<StandaloneSource>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct MacroAnswer {
    pub question: StandaloneSource,
    /// `CL_PROGRAM_KERNEL_NAMES`, as the driver gave it.
    pub kernel_names: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct InstrumentedProgram {
    /// One for each of the request's, which [`Self::variant`] completes. Build a single one;
    /// compile several and link them.
    pub units: Vec<StandaloneSource>,
    pub kernels: Vec<InstrumentedKernel>,
    pub sites: Vec<CheckSite>,
    pub variables: Vec<CheckedVariable>,
    /// Those that a trail can have.
    pub steps: Vec<Step>,
    pub checks: Checks,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct InstrumentedKernel {
    pub name: String,
    /// Those of the original.
    pub parameters: Vec<InstrumentedParameter>,
    /// Of a kernel that is lifted from SPIR-V: its last parameters are these parts of its arguments.
    pub parts: Vec<ArgumentPart>,
    /// The accesses in its source and in the functions that it calls that are checked or proved.
    pub checked: u32,
    /// What is not checked, and at how many places.
    pub unchecked: Vec<(WhyUnchecked, u32)>,
    /// Those of [`InstrumentedProgram::sites`] that it can come to.
    pub sites: Vec<u32>,
    pub effects: Effects,
    /// Whether it has a barrier, or another call that the whole group must make.
    pub gathers: bool,
    /// Whether a deep instrumented kernel notes in its shadow memory which groups have polled.
    pub polls: bool,
    /// The `local` variables that a deep instrumented kernel watches.
    pub locals: Vec<LocalArray>,
    /// The 64-bit words in a cell of its shadow memory.
    pub cell_words: u64,
    pub leaves_trail: bool,
    /// It is about bounds. A deep instrumented kernel watches an access even where it holds.
    pub proof: Proof,
}

/// What a kernel changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Effects {
    #[default]
    OnArguments,
    /// It also calls `printf`, which an instrumented kernel that runs on copies leaves out.
    Prints,
    /// Even on copies of its arguments, it may change what the program sees.
    Uncontained,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct InstrumentedParameter {
    pub name: String,
    pub role: Role,
    /// Whether the kernel may write through it.
    pub written: bool,
    /// The size of what it points to, if the kernel uses it.
    pub element: Option<u64>,
    /// The bytes that one cell of shadow memory stands for: 1, 2 or 4.
    pub grain: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    Pointer(Space),
    Image,
    Sampler,
    Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LocalArray {
    /// None where only the device's compiler knows.
    pub bytes: Option<u64>,
    pub grain: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Space {
    Global,
    Constant,
    Local,
    Private,
}

/// Why something is not checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum WhyUnchecked {
    UnknownPointer,
    UnknownFunction,
    CalledKernel,
    TangledBarrier,
    OwnSynchronization,
    UnrewrittenCpp,
}

impl WhyUnchecked {
    /// Completes "3 accesses are not checked: ".
    pub fn reason(self) -> &'static str {
        match self {
            Self::UnknownPointer => "clwhy cannot tell what memory the pointer belongs to",
            Self::UnknownFunction => "the pointer goes to assembly or to a vendor's function",
            Self::CalledKernel => "they are in a called kernel that has local variables",
            Self::UnrewrittenCpp => {
                "they are in C++ that clwhy does not rewrite, such as a constructor"
            }
            Self::TangledBarrier => {
                "the barrier is in an operand, behind a goto, or only on some ways through a helper"
            }
            Self::OwnSynchronization => {
                "races cannot be told once a work-group has synchronized by atomics or sub-groups"
            }
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceLine {
    /// An index into [`RewriteRequest::units`].
    pub unit: u32,
    /// An included file or an embedded header. None for the source as the program passed it.
    pub file: Option<String>,
    /// Counted from 1, whatever `#line` says. For a macro, the line where it is used. It is 0 if a
    /// SPIR-V module does not tell.
    pub line: u32,
}

impl SourceLine {
    pub fn known(&self) -> Option<u32> {
        (self.line > 0).then_some(self.line)
    }
}

/// An access, a barrier or an operation in the source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CheckSite {
    pub place: SourceLine,
    /// The kernel or helper that holds it.
    pub function: String,
    pub action: Action,
    /// The expression after preprocessing, cut short if it is long: `row[x]`.
    pub text: String,
    /// The pointer, array or image as it is called there: `row`. It may be empty.
    pub name: String,
    /// The type that the pointer points to, as the source names it: `float4`.
    pub element: String,
    /// The built-in function that does it: `vload4`, `atomic_add`, `read_imageui`, `barrier`.
    pub built_in: Option<String>,
    /// Of an operation: the text of each. Its `name` is the operator, and its `element` the result's type.
    pub operands: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Action {
    Read,
    Write,
    /// A read and a write: `+=`, `++`, an atomic.
    Update,
    Barrier,
    /// These four are the operations that can go wrong.
    Arithmetic,
    Division,
    Conversion,
    /// A call of a function that takes only some numbers.
    Limited,
    Loop,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CheckedVariable {
    pub name: String,
    pub space: Space,
    /// Its type: `float[9]`.
    pub declared: String,
    pub is_array: bool,
    pub place: SourceLine,
}

/// The memory that a pointer was derived from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Region {
    /// The launched kernel's argument of this index.
    Argument(u32),
    /// An index into [`InstrumentedProgram::variables`].
    Variable(u32),
    /// A null pointer that the kernel itself made. A null buffer is an argument of size 0.
    Null,
    Unknown,
}
