//! A bug and a shortage are told apart, and neither changes an array.

use crate::devices::{device, in_pieces};
use clwhy_array::{Access, Arg, Array, Error, Launch, Mistake, Options, RawSlice, Result, Stream};
use opencl3::kernel::Kernel;

#[track_caller]
fn assert_bug<T: std::fmt::Debug>(result: Result<T>, words: &str) {
    match result {
        Err(Error::Bug(mistake)) => assert!(mistake.to_string().contains(words), "{mistake}"),
        other => panic!("expected a bug, and got {other:?}"),
    }
}

fn run(launch: &mut Launch, args: &[Arg]) -> Result<()> {
    // SAFETY: these runs are refused before they start.
    unsafe { launch.run(args) }
}

#[test]
fn ranges_outside_the_array_are_refused_whole() {
    let queue = &device(0).queue;
    let (mut array, other) = (
        in_pieces(queue, &[1u16; 10], 4),
        in_pieces(queue, &[2u16; 20], 4),
    );
    assert_bug(
        array.write(8, &[0; 3]),
        "elements 8..11 are not a range in an array of 10",
    );
    assert_bug(array.write(usize::MAX, &[0; 2]), "..18446744073709551617");
    assert_bug(array.fill(..=usize::MAX, 0), "0..18446744073709551616");
    assert_bug(array.to_vec(11..), "11..10");
    assert_bug(array.read(11, &mut []), "11..11");
    assert_bug(
        array.copy_from(0, &other, ..),
        "0..20 are not a range in an array of 10",
    );
    assert_bug(array.copy_within(..5, 6), "6..11");
    assert_eq!(array.to_vec(..).unwrap(), [1; 10]);
    assert_eq!(array.write(10, &[]), Ok(()));
}

#[test]
fn sizes_that_mean_nothing_are_bugs_and_large_ones_are_shortages() {
    let queue = &device(0).queue;
    assert_bug(
        Array::<u64>::new(queue, 1 << 61),
        "more than can be addressed",
    );
    assert_bug(
        Array::<u8>::new(queue, -1isize as usize),
        "more than can be addressed",
    );
    assert_bug(Array::<()>::new(queue, 1), "an element of 0 bytes");
    assert_bug(
        Options::new().create_raw(queue, 1, 1 << 50),
        "larger than one allocation",
    );
    assert_bug(
        Options::new().max_piece_len(0).create::<u8>(queue, 1),
        "the longest piece is 0",
    );

    let memory = device(0).device.global_mem_size().unwrap();
    let mut calls = 0;
    let liar = |_: &_| {
        calls += 1;
        true
    };
    let Err(Error::Exhausted(shortage)) = Options::new()
        .reclaim(liar)
        .create::<u8>(queue, memory as usize + 1)
    else {
        panic!("expected a shortage");
    };
    assert!(
        shortage.wanted == memory + 1 && shortage.available <= memory && shortage.available > 0
    );
    assert!(calls >= 100);
}

#[test]
fn arguments_that_do_not_suit_the_kernel_are_refused() {
    let (queue, kernel) = (&device(0).queue, device(0).kernel("low_byte"));
    let (input, mut output) = (
        in_pieces(queue, &[1u32; 100], 32),
        in_pieces(queue, &[9u8; 100], 64),
    );
    let (short, foreign) = (
        in_pieces(queue, &[1u32; 99], 32),
        in_pieces(&device(1).queue, &[1u32; 100], 32),
    );
    let (launch, out) = (&mut Launch::new(&kernel), Arg::output(&mut output));
    assert_bug(run(launch, &[]), "nothing to run over");
    assert_bug(
        run(launch, &[out]),
        "has 2 parameters, which the 1 arguments do not match",
    );
    assert_bug(
        run(launch, &[Arg::input(&short), out]),
        "argument 1 has 100 elements, but those before it have 99",
    );
    assert_bug(
        run(launch, &[Arg::input(&foreign), out]),
        "argument 1 is on another device",
    );
    assert_bug(
        run(launch, &[Arg::input(&vec![1u32; 100]), out]),
        "argument 0 is host memory",
    );
    assert_bug(
        run(launch, &[Arg::value(&1u8), out]),
        "clSetKernelArg answered CL_INVALID_",
    );
    assert_bug(run(launch, &[out, out]), "argument 1 shares elements");
    let args = [Arg::input(&input), out];
    assert_bug(
        run(&mut Launch::new(&kernel).local_size(32), &args),
        "4 elements is no multiple of the local size 32",
    );
    assert_bug(
        run(&mut Launch::new(&kernel).local_size(0), &args),
        "the local size is 0",
    );
    assert_eq!(output.to_vec(..).unwrap(), [9; 100]);
}

#[test]
fn a_whole_array_that_the_kernel_cannot_take_is_refused() {
    let queue = &device(0).queue;
    let (keys, mut bins) = (
        in_pieces(queue, &[1u32], 1),
        in_pieces(queue, &[0u32; 33], 1),
    );
    let (args, kernel) = (
        [Arg::whole_mut(&mut bins), Arg::input(&keys)],
        device(0).kernel("count"),
    );
    assert_bug(
        run(&mut Launch::new(&kernel), &args),
        "has 33 pieces and the kernel takes 32: build it with -DCLWHY_PIECES=33",
    );
    assert_bug(
        run(&mut Launch::new(&kernel).halo(1), &args),
        "runs some work-items twice",
    );

    let limit = device(0).device.max_parameter_size().unwrap();
    if limit <= 2048 {
        let kernel = Kernel::create(&device(0).build("-DCLWHY_PIECES=256"), "count").unwrap();
        assert_eq!(
            run(&mut Launch::new(&kernel), &args),
            Err(Mistake::ParameterSpace { bytes: 2068, limit }.into())
        );
    }
}

#[test]
fn streams_that_cannot_be_right_are_refused() {
    let (queue, kernel) = (&device(0).queue, device(0).kernel("stencil"));
    let stream = || Stream::new().device(queue, &kernel, 1.0);
    // SAFETY: these runs are refused before they start.
    let run = |mut stream: Stream, args: &[Arg]| unsafe { stream.run(args) };
    let slice = |address: usize, access| {
        Arg::raw_slice(
            RawSlice::new(address as *mut u8, 1 << 32, 4).unwrap(),
            access,
        )
    };
    let args = |address| {
        let (input, output) = (slice(64, Access::Read), slice(address, Access::Write));
        [
            input,
            output,
            Arg::value(&1),
            Arg::len::<i32>(),
            Arg::start::<i32>(),
        ]
    };
    assert_bug(run(stream(), &args(68)), "shares elements");
    let args = args(1 << 40);
    assert_bug(run(stream(), &args), "which its type cannot hold");
    assert_bug(
        run(stream().halo(usize::MAX), &args),
        "does not fit in one allocation",
    );
    assert_bug(run(stream().lanes(0), &args), "the number of lanes is 0");
    assert_bug(run(stream().device(queue, &kernel, -1.0), &args), "weights");
    assert_bug(run(Stream::new(), &args), "the number of devices is 0");
    assert_bug(
        run(stream(), &[Arg::input(&in_pieces(queue, &[1u8], 1))]),
        "is on a device",
    );
}
