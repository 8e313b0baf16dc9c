//! `large_array BYTES` creates one array of that size, runs both kinds of kernel on it, and checks
//! every element.

#![allow(unsafe_code)]

mod support;

use clwhy_array::{Arg, Array, Launch};
use opencl3::kernel::Kernel;

const SOURCE: &str = "
kernel void number(global uint *values, ulong start) {
    size_t i = get_global_id(0);
    values[i] += (start + i) % 4294967291UL;
}

kernel void sample(CLWHY_ARRAY(const uint, values), global const ulong *places, global uint *found) {
    size_t i = get_global_id(0);
    found[i] = CLWHY_AT(uint, values, places[i]);
}";

/// The period is a prime, so an offset that is wrong by a power of two shows.
fn expected(index: u64) -> u32 {
    ((index % 4_294_967_291) as u32).wrapping_add(7)
}

fn check(index: u64, found: u32) -> support::Result {
    if found != expected(index) {
        return Err(format!("element {index} is {found}, not {}", expected(index)).into());
    }
    Ok(())
}

fn run(bytes: usize) -> support::Result {
    let (device, _) = support::devices()?[0];
    let (context, queue) = support::open(&device)?;
    let len = bytes.div_ceil(size_of::<u32>());

    // If the memory is not there, this is the call that says so.
    let mut values = Array::<u32>::new(&queue, len)?;
    let pieces = values.pieces().len();
    let program = support::build(&context, SOURCE, &format!("-DCLWHY_PIECES={pieces}"))?;

    values.fill(.., 7)?;
    let number = Kernel::create(&program, "number")?;
    // SAFETY: each work-item touches its own element.
    unsafe { Launch::new(&number).run(&[Arg::update(&mut values), Arg::start::<u64>()]) }?;

    let places: Vec<_> = (0..len as u64).rev().step_by(len / 1000 + 1).collect();
    let on_device = Array::from_slice(&queue, &places)?;
    let mut found = Array::<u32>::new(&queue, places.len())?;
    let sample = Kernel::create(&program, "sample")?;
    let args = [
        Arg::whole(&values),
        Arg::input(&on_device),
        Arg::output(&mut found),
    ];
    // SAFETY: every place is an index of `values`.
    unsafe { Launch::new(&sample).run(&args) }?;
    places
        .into_iter()
        .zip(found.to_vec(..)?)
        .try_for_each(|(place, found)| check(place, found))?;

    let mut block = vec![0; 3_000_000];
    for start in (0..len).step_by(block.len()) {
        block.truncate(len - start);
        values.read(start, &mut block)?;
        (start as u64..)
            .zip(&block)
            .try_for_each(|(index, found)| check(index, *found))?;
    }
    let plural = if pieces == 1 { "" } else { "s" };
    println!(
        "verified {} bytes in {pieces} piece{plural} on {}",
        len * size_of::<u32>(),
        device.name()?
    );
    Ok(())
}

fn main() -> std::process::ExitCode {
    support::main("large_array BYTES", run)
}
