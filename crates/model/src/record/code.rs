//! What a program is made from, for each of its devices.
//!
//! Programs save binaries and load them in later runs. The clwhy process keeps the source of each
//! binary that it has seen being fetched, so that its kernels can still be checked.

use crate::Check;
use crate::host::{Build, ProgramMemory};
use crate::state::objects::{Device, DeviceCode, Object, Program, SourceStrings};
use clwhy_api::queries::{CL_PROGRAM_BINARY_SIZES, CL_PROGRAM_DEVICES};
use clwhy_api::{Address, Call, Handle, Kind};
use clwhy_launch::program::{Digest, NoSource, ProgramCode, Recipe, Translation};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// What the call is given, if it creates a program from anything.
pub fn given_code(host: &dyn ProgramMemory, call: Call) -> Option<ProgramCode> {
    Some(match call {
        Call::clCreateProgramWithSource(it) => {
            ProgramCode::Source(SourceStrings::read(host, it).text)
        }
        Call::clCreateProgramWithIL(it) => ProgramCode::Il(host.bytes(it.il, it.length)),
        Call::clCreateProgramWithBinary(it) => {
            let list = |array| host.words(array, it.num_devices.into());
            let binaries = list(it.binaries).zip(list(it.lengths));
            let binaries = binaries.map(|(start, size)| host.bytes(Address(start), size));
            ProgramCode::Binaries(binaries.collect())
        }
        _ => return None,
    })
}

/// Those that the call names, or else those of its context.
pub fn devices(check: &Check) -> Vec<Handle> {
    let objects = check.operands.objects.iter();
    let listed = objects.filter(|it| it.kind() == Kind::Device);
    let listed: Vec<_> = listed.map(|it| it.handle).collect();
    match check.context() {
        Some(context) if listed.is_empty() => context.devices.iter().map(|it| it.handle).collect(),
        _ => listed,
    }
}

/// The same for each of the call's devices.
pub fn for_all(check: &Check, builds: Result<Vec<Arc<Build>>, NoSource>) -> Vec<DeviceCode> {
    let code = |device| DeviceCode {
        device,
        builds: builds.clone(),
        link_options: Vec::new(),
    };
    devices(check).into_iter().map(code).collect()
}

pub fn new_build(check: &Check, device: Handle, translation: Translation) -> Arc<Build> {
    let build = Build {
        id: check.model.latest_build.fetch_add(1, Relaxed),
        translation,
        context: check.context().map_or(Handle::NULL, |it| it.handle()),
        device,
        footprints: Default::default(),
        need: Default::default(),
    };
    check.host.foresee(&build);
    Arc::new(build)
}

/// What the link in progress makes.
pub fn linked(check: &Check) -> Vec<DeviceCode> {
    let link = |device| {
        let inputs = check.all::<Program>();
        let builds = inputs.map(|it| it.code_for(device).ok_or(NoSource::Unseen)?.builds);
        DeviceCode {
            device,
            builds: builds.collect::<Result<Vec<_>, _>>().map(|it| it.concat()),
            link_options: check.memory().c_string(Address(check.words[3])),
        }
    };
    devices(check).into_iter().map(link).collect()
}

/// `binaries` has one for each of the call's devices.
pub fn recalled(check: &Check, binaries: &[Vec<u8>]) -> Vec<DeviceCode> {
    let recall = |(device, binary): (Handle, &Vec<u8>)| {
        let (units, link_options) = match check.host.recall_binary(Digest::of(binary)) {
            Ok(recipe) => (Ok(recipe.units), recipe.link_options),
            Err(why) => (Err(why), Vec::new()),
        };
        let build = |unit| new_build(check, device, unit);
        let builds = units.map(|it| it.into_iter().map(build).collect());
        DeviceCode {
            device,
            builds,
            link_options,
        }
    };
    let both = devices(check).into_iter().zip(binaries);
    both.map(recall).collect()
}

/// A build is recorded for the first of its devices. Another's compiler has other macros.
pub fn recipe(check: &Check, code: &DeviceCode) -> Result<Recipe, NoSource> {
    let device = check.object(code.device);
    let device = device.as_ref().and_then(Object::typed::<Device>);
    let target = &device.ok_or(NoSource::Unseen)?.facts(check.host).target;
    let unit = |it: &Arc<Build>| Translation {
        target: target.clone(),
        ..it.translation.clone()
    };
    Ok(Recipe {
        units: code.builds.clone()?.iter().map(unit).collect(),
        link_options: code.link_options.clone(),
    })
}

/// The driver has put the program's binaries where these pointers lead.
pub fn remember_binaries(check: &Check, binaries: Address) {
    let program = check.subject().and_then(Object::typed::<Program>);
    let Some(program) = program.filter(|_| !binaries.is_null()) else {
        return;
    };
    let ask = |name| check.ask(program.handle()).words(name);
    let (devices, sizes) = (ask(CL_PROGRAM_DEVICES), ask(CL_PROGRAM_BINARY_SIZES));
    let starts = check.memory().words(binaries, sizes.len() as u64);
    for ((device, size), start) in devices.into_iter().zip(sizes).zip(starts) {
        if let Some(code) = program.code_for(Handle(device)).filter(|_| size > 0)
            && let Ok(recipe) = recipe(check, &code)
            && let Some(binary) = check.memory().all_bytes(Address(start), size)
        {
            check.host.remember_binary(Digest::of(&binary), recipe);
        }
    }
}
