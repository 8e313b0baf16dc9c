//! Stands between the program and the driver while limits on one allocation are lifted.

use crate::runtime::driver::{Commands, ContextDriver};
use crate::runtime::{CallInProgress, Next, attempt, consult, outcome_of, refuse};
use clwhy_api::CallId::{self, *};
use clwhy_api::status::CL_INVALID_BINARY;
use clwhy_api::{Address, Effect, Handle, Kind, Words, args};
use clwhy_model::lifting::{self, Replacement};
use clwhy_model::{Check, in_kernel};

pub const NEEDED_CALLS: &[CallId] = &[clGetDeviceInfo];

/// Adds the driver's option to a build. That comes before the checks, so that instrumented kernels
/// and captures have it too.
#[inline(never)]
pub fn with_options(
    call: &CallInProgress,
    mut words: Words,
    proceed: &dyn Fn(Words) -> u64,
) -> u64 {
    const OPTIONS: usize = 3;
    let subject = match call.id {
        clBuildProgram | clCompileProgram => Kind::Program,
        clLinkProgram => Kind::Context,
        _ => return proceed(words),
    };
    let options = consult(call, || {
        let context = call.live_context(subject, words[0])?;
        lifting::build_options(call, context, Address(words[OPTIONS]))
    });
    if let Some(options) = &options {
        words[OPTIONS] = options.as_ptr() as u64;
    }
    proceed(words)
}

pub fn perform(call: &CallInProgress, check: &Check, words: &Words, next: Next) -> u64 {
    if consult(call, || Some(lifting::refuses_binaries(check))) == Some(true) {
        let it = args::clCreateProgramWithBinary::from(words);
        for index in (0..it.num_devices as usize).filter(|_| !it.binary_status.is_null()) {
            // SAFETY: the program has given this array, with a status for each device, to be written.
            unsafe {
                (it.binary_status.0 as *mut i32)
                    .add(index)
                    .write(CL_INVALID_BINARY.0)
            };
        }
        return refuse(call.id, words, CL_INVALID_BINARY);
    }
    if let Some(returned) = fill_by_copies(call, check, words, next) {
        return returned;
    }
    let (replaced, mut passed) = (consult(call, || lifting::unrestricted(check)), *words);
    match &replaced {
        Some((position, Replacement::Flags(flags))) => passed[*position] = *flags,
        Some((position, Replacement::Properties(list))) => passed[*position] = list.as_ptr() as u64,
        None => {}
    }
    let returned = next(&passed);
    if outcome_of(call.id, words, returned).is_refusal(call.id) {
        return returned;
    }
    if let Some((destination, limit)) = consult(call, || lifting::answer(check)) {
        // SAFETY: the driver has just written a `cl_ulong` there.
        unsafe { (destination.0 as *mut u64).write_unaligned(limit) };
    }
    if call.id.spec().effect == Effect::Creates(Kind::Context) {
        attempt(call, || lifting::note_context(check, Handle(returned)));
    }
    returned
}

/// The program's own command comes last and fills a spare buffer, so that its event is that of a fill.
fn fill_by_copies(call: &CallInProgress, check: &Check, words: &Words, next: Next) -> Option<u64> {
    let made = consult(call, || {
        let (fill, pattern) = lifting::long_fill(check)?;
        let driver = ContextDriver::new(call.route, in_kernel::context_handle(check)?);
        let waits = Vec::from_iter(call.wait_list(words)?);
        let commands = Commands::new(&driver, fill.command_queue, &waits);
        Some(commands.fill_by_copies(fill.buffer, &pattern, fill.offset..fill.offset + fill.size))
    });
    Some(match made? {
        Ok((spare, copied)) => {
            let ([queue, _, pattern, size, ..], mut passed) = (*words, *words);
            let waits = Address::of(&copied.handle).0;
            passed[..8].copy_from_slice(&[queue, spare.handle.0, pattern, size, 0, size, 1, waits]);
            next(&passed)
        }
        Err(failure) => refuse(call.id, words, failure.status),
    })
}
