//! Records programs, their builds and their kernels.

use super::{code, create, insert, setup};
use crate::host::Driver;
use crate::rules::process::gap::Gap;
use crate::spirv::{self, Module};
use crate::state::kernel_facts::KernelFacts;
use crate::state::objects::Ref;
use crate::state::objects::{
    Binary, Detail, Device, IlBuild, Kernel, Object, Program, ProgramOrigin, SourceStrings,
};
use crate::{Check, FindingId};
use clwhy_api::queries::{CL_KERNEL_FUNCTION_NAME, CL_KERNEL_NUM_ARGS};
use clwhy_api::{Address, Handle, args};
use clwhy_launch::il::IlProgram;
use clwhy_launch::program::{NoSource, ProgramCode, Translation};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

pub fn from_source(check: &Check, handle: Handle, call: args::clCreateProgramWithSource) {
    let source = SourceStrings::read(check.host, call);
    add_program(check, handle, Program::from_source(source));
}

pub fn without_source(check: &Check, handle: Handle) {
    let lacking = |why| code::for_all(check, Err(why));
    let mut il = None;
    let (origin, code) = match code::given_code(check.host, check.call()) {
        Some(ProgramCode::Binaries(all)) => {
            let first = all.first().map(|it| Binary::of(it)).unwrap_or_default();
            (ProgramOrigin::Binary(first), code::recalled(check, &all))
        }
        Some(ProgramCode::Il(module)) => {
            let origin = ProgramOrigin::Il(Module::read(&module).ok());
            il = Some(module);
            (origin, lacking(NoSource::Il))
        }
        _ => (ProgramOrigin::BuiltIn, lacking(NoSource::BuiltIn)),
    };
    let program = Program::with_code(origin, code, &check.model.sourceless_programs);
    if let Some(module) = il {
        program.set_module(module);
    }
    add_program(check, handle, program);
}

/// A link that has failed leaves a program too, which holds the log.
pub fn linked(check: &Check, handle: Handle, failure: Option<FindingId>) {
    let inputs = check.all::<Program>();
    let sourceless = &check.model.sourceless_programs;
    let program = Program::with_code(ProgramOrigin::Linked, code::linked(check), sourceless);
    let builds = inputs.flat_map(|input| input.builds()).collect();
    program.begin_build(check.site(), builds, Vec::new());
    let inputs: Option<Vec<_>> = check.all::<Program>().map(|it| it.il()).collect();
    if let Some(inputs @ [first, ..]) = inputs.as_deref() {
        let modules = inputs.iter().flat_map(|it| it.program.modules.clone());
        program.set_il(il_build(
            check,
            modules.collect(),
            first.program.options.clone(),
        ));
    }
    failure.inspect(|cause| program.fail(*cause));
    add_program(check, handle, program);
}

fn il_build(check: &Check, modules: Vec<Arc<[u8]>>, options: Vec<u8>) -> IlBuild {
    IlBuild {
        id: check.model.latest_build.fetch_add(1, Relaxed),
        program: IlProgram { modules, options },
    }
}

pub fn specialize(check: &Check, call: args::clSetProgramSpecializationConstant) {
    if let Some(program) = check.get::<Program>(call.program)
        && let Some(module) = program.module()
    {
        let value = check.memory().bytes(call.spec_value, call.spec_size.min(8));
        program.set_module(spirv::specialized(&module, call.spec_id, &value));
    }
}

fn add_program(check: &Check, handle: Handle, program: Program) {
    create(check, handle, Detail::Program(Box::new(program)));
}

pub fn begin_compile(check: &Check, call: args::clCompileProgram) {
    let (memory, count) = (check.memory(), call.num_input_headers);
    let names = memory.words(call.header_include_names, count.into());
    let programs = memory.handles(call.input_headers, count);
    let headers = names.zip(programs).filter_map(|(name, program)| {
        let source = check.get::<Program>(program)?.source()?;
        Some((memory.text(Address(name)), source.text.clone()))
    });
    begin_build(check, call.options, headers.collect())
}

/// The program's source with these options, in this process's folder and environment.
pub fn translation_here(program: &Program, options: Vec<u8>) -> Option<Translation> {
    let folder = std::env::current_dir().unwrap_or_default();
    Some(Translation {
        source: program.source()?.text.clone(),
        outside_options: outside_options(&options),
        options,
        folder: folder.into_os_string().into_encoded_bytes(),
        ..Translation::default()
    })
}

pub fn begin_build(check: &Check, options: Address, headers: Vec<(String, Vec<u8>)>) {
    let Some(program) = check.subject().and_then(Object::typed::<Program>) else {
        return;
    };
    if let Some(module) = program.module() {
        program.set_il(il_build(
            check,
            vec![module],
            check.memory().c_string(options),
        ));
    }
    let build = || {
        let context = check.context()?;
        let of_context = || context.detail.devices.iter().find_map(Object::typed);
        let device = check
            .first::<Device>()
            .or_else(of_context)?
            .facts(check.host);
        let options = check.memory().c_string(options);
        let withheld = device.target.withheld.as_ref();
        let options = withheld.map(|it| it.options(&options)).unwrap_or(options);
        let translation = Translation {
            headers,
            target: device.target.clone(),
            ..translation_here(&program, options)?
        };
        Some(code::new_build(check, device.handle, translation))
    };
    let builds = Vec::from_iter(build());
    let code = match builds.is_empty() {
        true => Vec::new(),
        false => code::for_all(check, Ok(builds.clone())),
    };
    program.begin_build(check.site(), builds, code);
}

/// What drivers and layers take from the environment. Those that replace the program's own options
/// put these in doubt too.
fn outside_options(own: &[u8]) -> Vec<u8> {
    const ADD: [&str; 7] = [
        "POCL_EXTRA_BUILD_FLAGS",
        "AMD_OCL_BUILD_OPTIONS_APPEND",
        "CLOVER_EXTRA_BUILD_OPTIONS",
        "CLOVER_EXTRA_COMPILE_OPTIONS",
        "OCLGRIND_BUILD_OPTIONS",
        "InjectApiBuildOptions",
        "CLI_AppendBuildOptions",
    ];
    let value = |name| Some(std::env::var_os(name)?.into_encoded_bytes());
    let replacing = value("AMD_OCL_BUILD_OPTIONS").map(|it| [own.to_vec(), it]);
    let added = ADD.into_iter().filter_map(value);
    Vec::from_iter(replacing.into_iter().flatten().chain(added)).join(&b' ')
}

/// Of a kernel that the driver has just made.
pub fn kernel_facts(
    driver: &dyn Driver,
    program: Option<Ref<Program>>,
    kernel: Handle,
    name: &str,
) -> Option<Arc<KernelFacts>> {
    let learn = || {
        let count = driver.ask(kernel).number(CL_KERNEL_NUM_ARGS)?;
        let builds = program.map(|program| program.builds()).unwrap_or_default();
        Some(KernelFacts::new(name, count as u32, &builds))
    };
    match program {
        Some(program) => program.kernel_facts(name, learn),
        None => learn().map(Arc::new),
    }
}

pub fn kernel(check: &Check, handle: Handle, name: &str) {
    let program = check.subject().and_then(Object::typed::<Program>);
    let Some(facts) = kernel_facts(check.host, program, handle, name) else {
        return check.note_gap(Gap::Undescribed);
    };
    if let Some(program) = program {
        program.note_kernel(facts.name.clone(), check.site());
    }
    let kernel = Kernel::new(facts);
    // Libraries make a kernel for each launch, and its first argument may then take the fast path too.
    kernel.thread.store(check.host.thread(), Relaxed);
    create(check, handle, Detail::Kernel(kernel));
}

pub fn all_kernels(check: &Check, call: args::clCreateKernelsInProgram) {
    for handle in setup::listed(check, call.kernels, call.num_kernels, call.num_kernels_ret) {
        let name = check.ask(handle).text(CL_KERNEL_FUNCTION_NAME);
        kernel(check, handle, &name.unwrap_or_default());
    }
}

pub fn cloned_kernel(check: &Check, handle: Handle, original: Handle) {
    if let Some(original) = check.get::<Kernel>(original) {
        let program = original.object.owner.clone();
        insert(check, handle, program, Detail::Kernel(original.duplicate()));
    }
}
