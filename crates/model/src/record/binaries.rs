//! Ties a program's binary to the source that it was built from.
//!
//! Programs save binaries and load them in later runs. The clwhy process keeps the source of each
//! binary that it has seen being fetched, so that its kernels can still be checked.

use crate::Check;
use crate::host::Build;
use crate::state::objects::Program;
use clwhy_api::queries::CL_PROGRAM_BINARY_SIZES;
use clwhy_api::{Address, Handle, args};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// Of the first binary in the list.
fn digest(check: &Check, binaries: Address, size: u64) -> Option<u64> {
    let bytes = check
        .memory()
        .bytes(Address(check.host.word(binaries)?), size);
    let is_whole = size > 0 && bytes.len() as u64 == size;
    is_whole.then(|| BuildHasherDefault::<DefaultHasher>::default().hash_one(bytes))
}

pub fn fetched(check: &Check, binaries: Address) -> Option<()> {
    let program = check.subject()?.typed::<Program>()?;
    // An included file may have changed by the time that the binary is loaded.
    let [build] = program.builds().try_into().ok()?;
    (!binaries.is_null() && !build.translation.may_read_files()).then_some(())?;
    let [size] = check
        .ask(program.handle())
        .words(CL_PROGRAM_BINARY_SIZES)
        .try_into()
        .ok()?;
    check
        .host
        .note_binary(&build, digest(check, binaries, size)?);
    Some(())
}

pub fn origin(check: &Check, call: args::clCreateProgramWithBinary) -> Option<Arc<Build>> {
    (call.num_devices == 1).then_some(())?;
    let digest = digest(check, call.binaries, check.host.word(call.lengths)?)?;
    let build = Build {
        footprints: Default::default(),
        translation: check.host.source_of_binary(digest)?,
        id: check.model.latest_build.fetch_add(1, Relaxed),
        context: call.context,
        device: Handle(check.host.word(call.device_list)?),
    };
    check.host.foresee(&build);
    Some(Arc::new(build))
}
