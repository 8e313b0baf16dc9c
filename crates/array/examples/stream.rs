//! `stream BYTES` runs a stencil over that much host memory, shared out among all devices.

#![allow(unsafe_code)]

mod support;

use clwhy_array::{Arg, Stream};
use opencl3::kernel::Kernel;

/// Written for one buffer on one device.
const SOURCE: &str = "
kernel void smooth(global const uint *in, global uint *out, int n) {
    int i = get_global_id(0);
    if (i < n)
        out[i] = in[max(i - 1, 0)] + 2 * in[i] + in[min(i + 1, n - 1)];
}";

fn run(bytes: usize) -> support::Result {
    let mut devices = Vec::new();
    for (device, is_gpu) in support::devices()? {
        let (context, queue) = support::open(&device)?;
        let kernel = Kernel::create(&support::build(&context, SOURCE, "")?, "smooth")?;
        // Intel's CPU driver forgets a context that was released, though its queue is alive.
        devices.push((queue, kernel, if is_gpu { 8.0 } else { 1.0 }, context));
    }

    let len = bytes.div_ceil(size_of::<u32>());
    let (mut input, mut output) = (Vec::new(), Vec::new());
    input.try_reserve_exact(len)?;
    output.try_reserve_exact(len)?;
    input.extend((0..len).map(|index| (index % 1_000_003) as u32));
    output.resize(len, 0u32);

    let mut stream = Stream::new().halo(1);
    for (queue, kernel, weight, _) in &devices {
        stream = stream.device(queue, kernel, *weight);
    }
    // SAFETY: the kernel stays below `n`.
    unsafe {
        stream.run(&[
            Arg::input(&input),
            Arg::output(&mut output),
            Arg::len::<i32>(),
        ])
    }?;

    let expected =
        |i: usize| input[i.saturating_sub(1)] + 2 * input[i] + input[(i + 1).min(len - 1)];
    if let Some(index) = (0..len).find(|index| output[*index] != expected(*index)) {
        return Err(format!(
            "element {index} is {}, not {}",
            output[index],
            expected(index)
        )
        .into());
    }
    let plural = if devices.len() == 1 { "" } else { "s" };
    println!(
        "verified {} bytes through {} device{plural}",
        len * size_of::<u32>(),
        devices.len()
    );
    Ok(())
}

fn main() -> std::process::ExitCode {
    support::main("stream BYTES", run)
}
