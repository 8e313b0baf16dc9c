use crate::rules::prelude::*;
use crate::state::objects::{Context, Program, ProgramOrigin};
use clwhy_api::queries::*;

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
    wanted: String,
    offered: Vec<String>,
    scope: NameSearch,
}

/// Where the name was looked for, and what the source says of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
enum NameSearch {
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

impl NameSearch {
    fn of(program: Ref<Program>, wanted: &str) -> Self {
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
            let after = text[at + wanted.len()..].trim_start();
            let start = before.rsplit(['}', ';']).next()?;
            after.starts_with('(').then(|| Self::Defined {
                line: 1 + text[..at].matches('\n').count() as u32,
                as_kernel: start.contains("kernel"),
            })
        });
        definition.unwrap_or(Self::Program)
    }
}

/// For a kernel that the driver has refused to create. `blamed` says that it blames the name.
pub fn check(
    driver: &dyn Driver,
    program: Ref<Program>,
    wanted: String,
    blamed: bool,
) -> Result<(), KernelName> {
    let ask = driver.ask(program.handle());
    // NVIDIA's driver crashes when asked for the names of no kernels.
    let listed = match ask.number(CL_PROGRAM_NUM_KERNELS) {
        Some(0) => Some(Vec::new()),
        Some(_) => ask.text(CL_PROGRAM_KERNEL_NAMES).map(|it| names(&it)),
        None => None,
    };
    let is_missing = listed.as_ref().map_or(blamed, |it| !it.contains(&wanted));
    fault_if(is_missing, || KernelName {
        scope: NameSearch::of(program, &wanted),
        wanted,
        offered: listed.unwrap_or_default(),
    })
}

pub fn check_built_in(
    driver: &dyn Driver,
    context: Ref<Context>,
    wanted: &str,
) -> Result<(), KernelName> {
    let devices = context.devices(driver);
    let lists = devices.filter_map(|it| driver.ask(it.handle).text(CL_DEVICE_BUILT_IN_KERNELS));
    let offered: Vec<_> = lists.flat_map(|it| names(&it)).collect();
    let missing = names(wanted).into_iter().find(|it| !offered.contains(it));
    fault_if_some(missing, |wanted| KernelName {
        wanted,
        offered,
        scope: NameSearch::Device,
    })
}

fn names(list: &str) -> Vec<String> {
    let names = list.split(';').map(str::trim).filter(|it| !it.is_empty());
    names.map(str::to_owned).collect()
}

/// The key of the fault that asks for this name.
pub fn key_of(wanted: &str) -> u64 {
    crate::rules::prelude::key_of(wanted)
}

impl Rule for KernelName {
    fn describe(&self) -> Diagnosis {
        let (wanted, offered, scope) = (&self.wanted, &self.offered, &self.scope);
        let owner = match scope {
            NameSearch::Device => "device",
            _ => "program",
        };
        let message = format!("asks for the kernel `{wanted}`, which the {owner} does not have");
        let kernels = backticked(offered, "and");
        let diagnosis = Diagnosis::new(message).note(format!("its kernels: {kernels}"));
        match (scope, nearest(wanted, offered.iter().map(String::as_str))) {
            (NameSearch::EmptySource(created), _) => diagnosis
                .at(*created, "the source that was passed here is empty")
                .help(FILE_NOT_READ),
            (NameSearch::Defined { line, as_kernel: false }, _) => {
                diagnosis.help(format!("`{wanted}` at line {line} of the source is a plain function: declare it `kernel` (or `__kernel`)"))
            }
            (NameSearch::Defined { .. }, _) if offered.contains(&format!("_cl_{wanted}")) => diagnosis.help(format!(
                "`{wanted}` is also a built-in function of OpenCL C, which this driver renames: give the kernel another name"
            )),
            (NameSearch::Defined { line, .. }, _) => diagnosis.help(format!(
                "`{wanted}` is at line {line} of the source, but was not compiled: likely an #if, an #ifdef or a comment hides it"
            )),
            (_, Some(meant)) => diagnosis.help(format!("did you mean `{meant}`?")),
            (NameSearch::Binary { size, passed }, _) => diagnosis
                .at(*passed, format!("the program was loaded here, from a binary of {}", bytes(*size)))
                .help("a cached binary is likely stale or truncated: delete the cache and build from source"),
            _ => diagnosis.help("pass the name of the function in the source, and check that this is the right program"),
        }
    }

    fn key(&self) -> u64 {
        key_of(&self.wanted)
    }
}
