//! The functions that run kernels and share work out.

use crate::arg::{self, Argument};
use crate::error::{Report, Result, Status, answer};
use crate::options::Options;
use crate::pointer::{self, list, present};
use clwhy_array::{KERNEL_HEADER, Launch, Stream};
use opencl3::types::{cl_command_queue, cl_kernel};

#[repr(C)]
struct Device {
    queue: cl_command_queue,
    kernel: cl_kernel,
    weight: f64,
}

#[unsafe(no_mangle)]
extern "C" fn clwhy_kernel_header() -> *const u8 {
    const LEN: usize = KERNEL_HEADER.len();
    static TERMINATED: [u8; LEN + 1] = {
        let mut text = [0; LEN + 1];
        let (header, _) = text.split_at_mut(LEN);
        header.copy_from_slice(KERNEL_HEADER.as_bytes());
        text
    };
    TERMINATED.as_ptr()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clwhy_launch(
    kernel: cl_kernel,
    args: *const Argument,
    arg_count: usize,
    options: *const Options,
    error: *mut Report,
) -> Status {
    // SAFETY: the header's contract.
    unsafe {
        answer(error, || {
            let (kernel, options) = (pointer::kernel(kernel)?, Options::read(options));
            let mut launch = Launch::new(&kernel)
                .halo(options.halo)
                .reclaim(options.reclaim());
            if let Some(items) = options.local_size {
                launch = launch.local_size(items.get());
            }
            Ok(launch.run(&arg::args(args, arg_count)?)?)
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clwhy_bind(
    kernel: cl_kernel,
    args: *const Argument,
    arg_count: usize,
    error: *mut Report,
) -> Status {
    // SAFETY: the header's contract.
    unsafe {
        answer(error, || {
            let kernel = pointer::kernel(kernel)?;
            Ok(Launch::new(&kernel).bind(&arg::args(args, arg_count)?)?)
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clwhy_stream(
    devices: *const Device,
    device_count: usize,
    args: *const Argument,
    arg_count: usize,
    options: *const Options,
    error: *mut Report,
) -> Status {
    let borrow = |it: &Device| {
        let queue = pointer::queue(it.queue)?;
        Ok((queue, pointer::kernel(it.kernel)?, it.weight))
    };
    // SAFETY: the header's contract.
    unsafe {
        answer(error, || {
            let devices = list(devices, device_count, "devices")?.iter().map(borrow);
            let devices = devices.collect::<Result<Vec<_>>>()?;
            let mut stream = stream_with(Options::read(options))?;
            for (queue, kernel, weight) in &devices {
                stream = stream.device(queue, kernel, *weight);
            }
            Ok(stream.run(&arg::args(args, arg_count)?)?)
        })
    }
}

fn stream_with<'a>(options: Options) -> Result<Stream<'a>> {
    let mut stream = Stream::new().halo(options.halo).reclaim(options.reclaim());
    if let Some(items) = options.local_size {
        stream = stream.local_size(items.get());
    }
    if let Some(elements) = options.window_len {
        stream = stream.window_len(elements.get());
    }
    if let Some(lanes) = options.lanes {
        stream = stream.lanes(lanes.get());
    }
    if let Some(is_staged) = options.is_staged()? {
        stream = stream.staged(is_staged);
    }
    Ok(stream)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clwhy_split(
    len: usize,
    weights: *const f64,
    count: usize,
    grain: usize,
    starts: *mut usize,
    error: *mut Report,
) -> Status {
    // SAFETY: the header's contract.
    unsafe {
        answer(error, || {
            let starts = present(starts, "starts")?;
            let shares = clwhy_array::split(len, list(weights, count, "weights")?, grain)?;
            let bounds = shares.iter().map(|share| share.start).chain([len]);
            for (number, start) in bounds.enumerate() {
                starts.add(number).write(start);
            }
            Ok(())
        })
    }
}
