use crate::rules::prelude::*;
use crate::state::objects::{Program, ProgramOrigin, Ref};

page! {
    /// A program has no kernel of the name that is asked for.
    ///
    /// The finding offers the nearest name. A function without `kernel`, or one that the preprocessor
    /// removed, is no kernel.
    "kernel-name", [CL_INVALID_KERNEL_NAME], ["clCreateKernel", "clCreateProgramWithBuiltInKernels"],
    setup: "const char *source = \"kernel void vector_add() {}\";\ncl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);\nclBuildProgram(program, 0, NULL, \"\", NULL, NULL);",
    wrong: "clCreateKernel(program, \"vectorAdd\", &status);",
    right: "clCreateKernel(program, \"vector_add\", &status);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KernelName {
    pub wanted: String,
    pub offered: Vec<String>,
    pub scope: Scope,
}

/// Where the name was looked for, and what the source says of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Scope {
    Device,
    Program,
    EmptySource(Site),
    Binary {
        size: u64,
        passed: Site,
    },
    /// The source defines a function of that name, at this line.
    Defined {
        line: u32,
        as_kernel: bool,
    },
}

impl Scope {
    pub fn of(program: Ref<Program>, wanted: &str) -> Self {
        if let ProgramOrigin::Binary(binary) = &program.origin {
            let (size, passed) = (binary.size, program.object.born);
            return Self::Binary { size, passed };
        }
        let Some(source) = program.source() else {
            return Self::Program;
        };
        let text = String::from_utf8_lossy(&source.text);
        if text.trim().is_empty() {
            return Self::EmptySource(program.object.born);
        }
        let definition = text.match_indices(wanted).find_map(|(at, _)| {
            let before = text[..at].trim_end().strip_suffix("void")?;
            text[at + wanted.len()..]
                .trim_start()
                .starts_with('(')
                .then_some((at, before))
        });
        definition.map_or(Self::Program, |(at, before)| Self::Defined {
            line: 1 + text[..at].matches('\n').count() as u32,
            as_kernel: before
                .rsplit(['}', ';'])
                .next()
                .is_some_and(|start| start.contains("kernel")),
        })
    }
}

/// The key of the fault that asks for this name.
pub fn key_of(wanted: &str) -> u64 {
    std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, wanted)
}

impl Rule for KernelName {
    fn describe(&self) -> Diagnosis {
        let Self {
            wanted,
            offered,
            scope,
        } = self;
        let owner = if matches!(scope, Scope::Device) {
            "device"
        } else {
            "program"
        };
        let diagnosis = Diagnosis::new(format!(
            "asks for the kernel `{wanted}`, which the {owner} does not have"
        ))
        .note(format!(
            "its kernels: {}",
            list(offered.iter().map(|name| format!("`{name}`")), "and")
        ));
        match (scope, nearest(wanted, offered.iter().map(String::as_str))) {
            (Scope::EmptySource(created), _) => diagnosis
                .at(*created, "the source that was passed here is empty")
                .help("the kernel's file was likely not found or not read: check its path against the working directory"),
            (Scope::Defined { line, as_kernel: false }, _) => {
                diagnosis.help(format!("`{wanted}` at line {line} of the source is a plain function: declare it `kernel` (or `__kernel`)"))
            }
            (Scope::Defined { .. }, _) if offered.contains(&format!("_cl_{wanted}")) => diagnosis.help(format!(
                "`{wanted}` is also a built-in function of OpenCL C, which this driver renames: give the kernel another name"
            )),
            (Scope::Defined { line, .. }, _) => diagnosis.help(format!(
                "`{wanted}` is at line {line} of the source, but was not compiled: likely an #if, an #ifdef or a comment hides it"
            )),
            (_, Some(meant)) => diagnosis.help(format!("did you mean `{meant}`?")),
            (Scope::Binary { size, passed }, _) => diagnosis
                .at(*passed, format!("the program was loaded here, from a binary of {}", bytes(*size)))
                .help("a cached binary is likely stale or truncated: delete the cache and build from source"),
            _ => diagnosis.help("pass the name of the function in the source, and check that this is the right program"),
        }
    }

    fn key(&self) -> u64 {
        key_of(&self.wanted)
    }
}
