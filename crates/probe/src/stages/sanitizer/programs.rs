//! The instrumented form of each of the program's programs.

use super::Stage;
use super::builds::InstrumentedBuild;
use clwhy_api::Handle;
use clwhy_launch::program::{NoSource, Recipe};
use clwhy_model::in_kernel::{self, DeviceCode, Launching};
use clwhy_model::lock;
use rustc_hash::FxHashMap;
use std::sync::{Arc, Mutex};

/// By program and then by device, with the ids of the model's builds that each was made from. SPIR-V
/// has one for each kernel, so that one which cannot be lifted does not hold up the others.
pub type Programs = Mutex<FxHashMap<Handle, FxHashMap<Key, Entry>>>;

type Key = (Handle, Option<Arc<str>>);
type Entry = (Vec<u64>, Arc<InstrumentedBuild>);

pub fn of_launch(stage: Stage, launching: &Launching) -> Result<Arc<InstrumentedBuild>, NoSource> {
    let Some(il) = &launching.il else {
        let code = launching.code.as_ref().ok_or(NoSource::Unseen)?;
        return instrumented(stage, launching.program, code);
    };
    let key = (launching.device, Some(launching.launch.kernel.clone()));
    known_or(
        stage,
        launching.program,
        key,
        std::iter::once(il.id),
        || {
            let kernel = in_kernel::il_kernel(stage.check, launching).ok_or(NoSource::Unseen)?;
            Ok(InstrumentedBuild::new(
                launching.device,
                Recipe::default(),
                Some(kernel),
            ))
        },
    )
}

fn instrumented(
    stage: Stage,
    program: Handle,
    code: &DeviceCode,
) -> Result<Arc<InstrumentedBuild>, NoSource> {
    let builds = code.builds.as_ref().map_err(|why| *why)?;
    known_or(
        stage,
        program,
        (code.device, None),
        builds.iter().map(|it| it.id),
        || {
            Ok(InstrumentedBuild::new(
                code.device,
                in_kernel::recipe(stage.check, code)?,
                None,
            ))
        },
    )
}

fn known_or(
    stage: Stage,
    program: Handle,
    key: Key,
    ids: impl Iterator<Item = u64> + Clone,
    make: impl FnOnce() -> Result<Arc<InstrumentedBuild>, NoSource>,
) -> Result<Arc<InstrumentedBuild>, NoSource> {
    let all = &stage.sanitizer.programs;
    let is_current = |it: &&Entry| it.0.iter().copied().eq(ids.clone());
    let known = || {
        Some(
            lock(all)
                .get(&program)?
                .get(&key)
                .filter(is_current)?
                .1
                .clone(),
        )
    };
    if let Some(build) = known() {
        return Ok(build);
    }
    let build = make()?;
    let entry = (ids.collect(), build.clone());
    let _replaced = lock(all).entry(program).or_default().insert(key, entry);
    Ok(build)
}

/// For a program that has just been built or linked. Unless they are settled, the files may be
/// changed or gone by its first launch.
pub fn read_included_files(stage: Stage, program: Handle) {
    for code in in_kernel::built_code(stage.check) {
        let mut builds = code.builds.iter().flatten();
        if builds.any(|it| it.translation.may_read_files())
            && let Ok(build) = instrumented(stage, program, &code)
        {
            match stage.process.link.settled_files(&build.recipe) {
                Some(digest) => _ = build.settled_files.set(digest),
                None => _ = build.rewritten(stage),
            }
        }
    }
}
