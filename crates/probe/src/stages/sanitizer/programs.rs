//! What each of the program's programs was built from.

use super::builds::InstrumentedBuild;
use super::{Stage, take};
use crate::runtime::Next;
use clwhy_api::CallId::*;
use clwhy_api::Handle;
use clwhy_api::queries::{CL_PROGRAM_BINARY_SIZES, CL_PROGRAM_DEVICES};
use clwhy_launch::program::{Digest, Recipe};
use clwhy_model::controls::source_of;
use clwhy_model::in_kernel;
use clwhy_model::lock;
use clwhy_model::rules::kernels::unchecked_kernel::Reason;
use rustc_hash::FxHashMap;
use std::sync::{Arc, Mutex};

#[derive(Default)]
pub struct Programs(Mutex<FxHashMap<u64, Program>>);

#[derive(Clone, Default)]
struct Program {
    source: Option<Arc<[u8]>>,
    /// By device.
    builds: FxHashMap<u64, Result<Arc<InstrumentedBuild>, Reason>>,
}

impl Programs {
    pub fn forget(&self, program: u64) {
        take(&self.0, program);
    }

    /// A sub-device runs what was built for its parent.
    pub fn build(&self, program: u64, device: u64) -> Result<Arc<InstrumentedBuild>, Reason> {
        let programs = lock(&self.0);
        let builds = &programs.get(&program).ok_or(Reason::Unseen)?.builds;
        let build = builds.get(&device).or(builds.values().next());
        build.cloned().unwrap_or(Err(Reason::Unseen))
    }

    pub fn lack_a_source(&self) -> bool {
        let programs = lock(&self.0);
        let mut builds = programs.values().flat_map(|it| it.builds.values());
        builds.any(Result::is_err)
    }

    fn get(&self, program: u64) -> Option<Program> {
        lock(&self.0).get(&program).cloned()
    }

    fn set(&self, handle: u64, program: Program) {
        let _replaced = lock(&self.0).insert(handle, program);
    }
}

pub fn created(stage: Stage, handle: u64) {
    let mut program = Program::default();
    let devices = in_kernel::build_devices(stage.check).into_iter();
    let for_each = |build: &dyn Fn(usize, Handle) -> Result<Recipe, Reason>| {
        let builds = devices.clone().enumerate().map(|(index, device)| {
            let build = build(index, device).map(|it| InstrumentedBuild::new(device.0, it));
            (device.0, build)
        });
        builds.collect()
    };
    match stage.call.id {
        clCreateProgramWithSource => {
            program.source = Some(source_of(stage.call, stage.words.into()).into())
        }
        clCreateProgramWithBinary => program.builds = for_each(&|at, _| recalled(stage, at)),
        clLinkProgram => program.builds = for_each(&|_, device| linked(stage, device)),
        clCreateProgramWithBuiltInKernels => {
            program.builds = for_each(&|_, _| Err(Reason::BuiltIn))
        }
        _ => program.builds = for_each(&|_, _| Err(Reason::Spirv)),
    }
    stage.sanitizer.programs.set(handle, program.clone());
    if stage.call.id == clLinkProgram {
        read_included_files(stage, &program);
    }
}

fn recalled(stage: Stage, index: usize) -> Result<Recipe, Reason> {
    let [_, count, _, lengths, binaries, ..] = *stage.words;
    let element = |array| {
        in_kernel::words_at(stage.check, array, count as u32)
            .get(index)
            .copied()
    };
    let binary = || in_kernel::bytes_at(stage.check, element(binaries)?, element(lengths)?);
    let digest = Digest::of(&binary().ok_or(Reason::Binary)?);
    stage.process.link.recall_binary(digest)
}

fn linked(stage: Stage, device: Handle) -> Result<Recipe, Reason> {
    let [_, _, _, options, count, inputs, ..] = *stage.words;
    let mut units = Vec::new();
    for input in in_kernel::words_at(stage.check, inputs, count as u32) {
        let build = stage.sanitizer.programs.build(input, device.0)?;
        units.extend(build.recipe.units.iter().cloned());
    }
    Ok(Recipe {
        units,
        link_options: in_kernel::text_at(stage.check, options),
    })
}

/// The build is noted first, since its callback may already launch a kernel.
pub fn build(stage: Stage, next: Next) -> u64 {
    let (programs, handle) = (&stage.sanitizer.programs, stage.words[0]);
    let change = stage.try_to(|it| {
        let before = programs.get(handle)?;
        let after = rebuilt(it, before.clone());
        programs.set(handle, after.clone());
        Some((before, after))
    });
    let returned = next(stage.words);
    stage.try_to(|it| {
        let (before, after) = change?;
        match it.is_accepted(returned) {
            true if it.call.id == clBuildProgram => read_included_files(it, &after),
            true => {}
            false => programs.set(handle, before),
        }
        Some(())
    });
    returned
}

fn rebuilt(stage: Stage, mut program: Program) -> Program {
    let (check, options) = (stage.check, stage.words[3]);
    for device in in_kernel::build_devices(check) {
        let unit = match (&program.source, program.builds.get(&device.0)) {
            (Some(source), _) => {
                let options = in_kernel::text_at(check, options);
                in_kernel::translation(check, device, source.to_vec(), options, headers(stage))
            }
            // A run without these checks may have noted the source of this binary.
            (None, Some(Err(Reason::Binary))) => in_kernel::source_of_subject(check),
            _ => None,
        };
        if let Some(unit) = unit {
            let recipe = Recipe {
                units: vec![unit],
                link_options: Vec::new(),
            };
            let build = InstrumentedBuild::new(device.0, recipe);
            program.builds.insert(device.0, Ok(build));
        }
    }
    program
}

fn headers(stage: Stage) -> Vec<(String, Vec<u8>)> {
    let [_, _, _, _, count, programs, names, ..] = *stage.words;
    let count = if stage.call.id == clCompileProgram {
        count as u32
    } else {
        0
    };
    let all = |array| in_kernel::words_at(stage.check, array, count).into_iter();
    let headers = all(names).zip(all(programs)).filter_map(|(name, program)| {
        let source = stage.sanitizer.programs.get(program)?.source?;
        let name = String::from_utf8_lossy(&in_kernel::text_at(stage.check, name)).into_owned();
        Some((name, source.to_vec()))
    });
    headers.collect()
}

/// They may be changed or gone by the first launch.
fn read_included_files(stage: Stage, program: &Program) {
    let builds = program.builds.values().flatten();
    for build in builds.filter(|it| it.recipe.may_read_files()) {
        let _ = build.rewritten(stage);
    }
}

pub fn remember_binaries(stage: Stage) -> Option<()> {
    let [handle, _, _, binaries, ..] = *stage.words;
    let program = stage.sanitizer.programs.get(handle)?;
    let ask = |name: u32| (stage.context.driver).words(clGetProgramInfo, &[handle, name.into()]);
    let (devices, sizes) = (ask(CL_PROGRAM_DEVICES), ask(CL_PROGRAM_BINARY_SIZES));
    let binaries = in_kernel::words_at(stage.check, binaries, sizes.len() as u32);
    for ((device, size), binary) in devices.iter().zip(sizes).zip(binaries) {
        if let Some(Ok(build)) = program.builds.get(device)
            && let Some(binary) = in_kernel::bytes_at(stage.check, binary, size)
            && !binary.is_empty()
        {
            let link = &stage.process.link;
            link.remember_binary(Digest::of(&binary), &build.recipe);
        }
    }
    Some(())
}
