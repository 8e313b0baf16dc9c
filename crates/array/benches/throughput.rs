//! The library against the bare driver, in one run: `cargo bench -p clwhy-array -- [BYTES [STREAMED]]`.
//!
//! Kernels run on an array of BYTES in 8 pieces, and on one buffer. Streams of STREAMED bytes are set
//! against transfers from and to pinned memory. The two sides take turns, and the best of each counts.

#![allow(unsafe_code)]

#[allow(dead_code, reason = "it has its own command line")]
#[path = "../examples/support/mod.rs"]
mod support;

use clwhy_array::{Arg, Array, Launch, Options, Stream};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::memory::{
    Buffer, CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR, CL_MEM_READ_WRITE, ClMem,
};
use opencl3::program::Program;
use opencl3::types::{CL_BLOCKING, CL_NON_BLOCKING};
use std::ptr::null_mut;
use std::time::Instant;
use support::Result;

const PIECES: usize = 8;
const PINNED_LEN: usize = 32 << 20;

const SOURCE: &str = "
kernel void add(global const uint *in, global uint *out, ulong n, ulong start) {
    out[get_global_id(0)] += in[get_global_id(0)];
}
kernel void stencil(global const uint *in, global uint *out, ulong n, ulong start) {
    size_t i = get_global_id(0);
    out[i] = (i > 0 ? in[i - 1] : 0) + in[i] + (i + 1 < n ? in[i + 1] : 0);
}

#define INDEXED(name, index)                                                                   \\
    kernel void name(global const uint *in, global uint *out, ulong n, ulong start) {           \\
        ulong i = start + get_global_id(0);                                                    \\
        out[get_global_id(0)] = in[index];                                                     \\
    }                                                                                          \\
    kernel void name##_whole(CLWHY_ARRAY(const uint, in), global uint *out, ulong n, ulong start) { \\
        ulong i = start + get_global_id(0);                                                    \\
        out[get_global_id(0)] = CLWHY_AT(uint, in, index);                                     \\
    }
INDEXED(scattered, (i * 0x9E3779B97F4A7C15UL >> 24) & (n - 1))
INDEXED(reversed, n - 1 - i)

kernel void up(global uint *values) { if (values[get_global_id(0)] == 0) values[0] = 0; }
kernel void down(global uint *values) { values[get_global_id(0)] = 1; }
kernel void both(global uint *values) { values[get_global_id(0)] |= 1; }";

fn compare(
    name: &str,
    bytes: usize,
    rounds: usize,
    mut sides: [&mut dyn FnMut() -> Result; 2],
) -> Result {
    let mut best = [f64::MAX; 2];
    for _ in 0..rounds {
        for (side, best) in sides.iter_mut().zip(&mut best) {
            let start = Instant::now();
            side()?;
            *best = best.min(start.elapsed().as_secs_f64());
        }
    }
    let [bare, ours] = best.map(|seconds| bytes as f64 / seconds / 1e9);
    println!(
        "{name:<28}{bare:>10.1}{ours:>10.1}{:>9.1}%",
        100.0 * ours / bare
    );
    Ok(())
}

fn buffer(context: &Context, flags: u64, len: usize) -> Result<Buffer<u32>> {
    // SAFETY: no host memory is given.
    Ok(unsafe { Buffer::create(context, flags, len, null_mut()) }?)
}

fn kernels(queue: &CommandQueue, program: &Program, len: usize) -> Result {
    let array = || {
        Options::new()
            .max_piece_len(len / PIECES)
            .create::<u32>(queue, len)
    };
    let (mut input, mut output): (Array<_>, _) = (array()?, array()?);
    // The library only creates and fills these, since NVIDIA's own fill hangs above 4 GiB.
    let mut singles = [Array::<u32>::new(queue, len)?, Array::new(queue, len)?];
    input.fill(.., 1)?;
    singles[0].fill(.., 1)?;
    let buffers: Vec<_> = singles
        .iter()
        .flat_map(Array::pieces)
        .map(|(_, buffer)| buffer)
        .collect();
    if buffers.len() != singles.len() {
        return Err("the device does not allow one buffer of that size".into());
    }

    let rows = [
        ("element-wise", "add", 0, false),
        ("stencil, halo 1", "stencil", 1, false),
        ("random access, scattered", "scattered", 0, true),
        ("random access, in order", "reversed", 0, true),
    ];
    for (row, name, halo, is_whole) in rows {
        let (plain, total) = (Kernel::create(program, name)?, len as u64);
        let ours = Kernel::create(
            program,
            &format!("{name}{}", if is_whole { "_whole" } else { "" }),
        )?;
        let mut bare = || {
            let mut launch = ExecuteKernel::new(&plain);
            // SAFETY: the kernels stay below `n`, which is a power of two.
            let event = unsafe {
                launch
                    .set_arg(&buffers[0])
                    .set_arg(&buffers[1])
                    .set_arg(&total)
                    .set_arg(&0u64);
                launch.set_global_work_size(len).enqueue_nd_range(queue)
            };
            Ok(event?.wait()?)
        };
        let (first, n) = if is_whole {
            (Arg::whole(&input), Arg::value(&total))
        } else {
            (Arg::input(&input), Arg::len::<u64>())
        };
        let second = if name == "add" {
            Arg::update(&mut output)
        } else {
            Arg::output(&mut output)
        };
        let args = [first, second, n, Arg::start::<u64>()];
        // SAFETY: as above.
        let mut pieces = || Ok(unsafe { Launch::new(&ours).halo(halo).run(&args) }?);
        compare(row, 4 * len, 10, [&mut bare, &mut pieces])?;
    }
    Ok(())
}

/// A queue, a buffer and pinned memory, for transfers in one direction.
struct Path {
    queue: CommandQueue,
    buffer: Buffer<u32>,
    pinned: &'static mut [u32],
}

impl Path {
    fn new(context: &Context) -> Result<Self> {
        let queue = CommandQueue::create_default(context, 0)?;
        let host = Box::leak(Box::new(buffer(
            context,
            CL_MEM_ALLOC_HOST_PTR,
            PINNED_LEN,
        )?));
        let mut start = null_mut();
        // SAFETY: the mapping has that length, and is never ended.
        let pinned = unsafe {
            queue.enqueue_map_buffer(
                host,
                CL_BLOCKING,
                CL_MAP_READ | CL_MAP_WRITE,
                0,
                host.size()?,
                &mut start,
                &[],
            )?;
            std::slice::from_raw_parts_mut(start.cast(), PINNED_LEN)
        };
        pinned.fill(1);
        Ok(Self {
            queue,
            buffer: buffer(context, CL_MEM_READ_WRITE, PINNED_LEN)?,
            pinned,
        })
    }
}

fn streams(context: &Context, queue: &CommandQueue, program: &Program, len: usize) -> Result {
    let (mut up, down) = (Path::new(context)?, Path::new(context)?);
    let mut values = vec![0u32; len];
    std::thread::scope(|scope| {
        for part in values.chunks_mut(len.div_ceil(16)) {
            scope.spawn(|| part.fill(1));
        }
    });
    for (name, uploads, downloads) in [
        ("up", true, false),
        ("down", false, true),
        ("both", true, true),
    ] {
        let mut bare = || {
            for start in (0..len).step_by(PINNED_LEN) {
                let count = PINNED_LEN.min(len - start);
                // SAFETY: nothing else uses the pinned memory.
                unsafe {
                    if uploads {
                        up.queue.enqueue_write_buffer(
                            &mut up.buffer,
                            CL_NON_BLOCKING,
                            0,
                            &up.pinned[..count],
                            &[],
                        )?;
                        up.queue.flush()?;
                    }
                    if downloads {
                        down.queue.enqueue_read_buffer(
                            &down.buffer,
                            CL_NON_BLOCKING,
                            0,
                            &mut down.pinned[..count],
                            &[],
                        )?;
                        down.queue.flush()?;
                    }
                }
            }
            Ok(up.queue.finish().and(down.queue.finish())?)
        };
        let kernel = Kernel::create(program, name)?;
        let arg = match (uploads, downloads) {
            (true, false) => Arg::input(&values),
            (false, _) => Arg::output(&mut values),
            (true, true) => Arg::update(&mut values),
        };
        // SAFETY: each work-item touches its own element, since none is 0.
        let mut stream = || Ok(unsafe { Stream::new().device(queue, &kernel, 1.0).run(&[arg]) }?);
        compare(
            &format!("stream, {name}"),
            4 * len,
            ((4 << 30) / len).clamp(1, 5),
            [&mut bare, &mut stream],
        )?;
    }
    Ok(())
}

fn main() -> Result {
    let mut sizes = std::env::args()
        .skip(1)
        .filter(|arg| arg != "--bench")
        .map(parse_size::parse_size);
    let on_device = sizes.next().transpose()?.unwrap_or(256 << 20);
    let streamed = sizes.next().transpose()?.unwrap_or(4 * on_device);
    let (device, _) = support::devices()?[0];
    let (context, queue) = support::open(&device)?;
    let program = support::build(&context, SOURCE, &format!("-DCLWHY_PIECES={PIECES}"))?;

    let len = 1 << (on_device as usize / 4).max(PIECES).ilog2();
    println!(
        "{}: arrays of {} bytes, streams of {streamed}",
        device.name()?,
        4 * len
    );
    println!(
        "{:<28}{:>10}{:>10}",
        "GB of array a second", "bare", "library"
    );
    kernels(&queue, &program, len)?;
    if streamed >= 4 {
        streams(&context, &queue, &program, streamed as usize / 4)?;
    }
    Ok(())
}
