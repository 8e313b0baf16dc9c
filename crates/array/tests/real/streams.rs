//! Streams through one device or several give what a `Vec` gives.

use crate::devices::{alone, cases, device, in_pieces, magnitude, noise, stencil};
use clwhy_array::{Arg, Array, Launch, Stream};
use proptest::prelude::*;

proptest! {
    #![proptest_config(cases(100))]

    #[test]
    fn a_stencil_agrees_with_a_vec_for_any_windows_halo_and_weights(
        len in magnitude(13), windows in 1usize..20, halo in prop_oneof![magnitude(3), magnitude(14)],
        weights in [1u8..4, 0u8..4, 0u8..4], lanes in 1usize..4, is_staged: bool, local in prop::option::of(1usize..33),
    ) {
        let _alone = alone();
        let kernels = [0, 1, 2].map(|number| device(number).kernel("stencil"));
        let mut stream = Stream::new().halo(halo).window_len(len / windows + 1).lanes(lanes).staged(is_staged);
        if let Some(local) = local {
            stream = stream.local_size(local);
        }
        for (number, kernel) in kernels.iter().enumerate() {
            stream = stream.device(&device(number).queue, kernel, weights[number].into());
        }
        let (input, reach) = (noise(len, 1), halo as i32);
        let mut sums: Vec<u64> = noise(len, 2).into_iter().map(Into::into).collect();
        let mut expected = sums.clone();
        let args = [Arg::input(&input), Arg::update(&mut sums), Arg::value(&reach), Arg::len::<i32>(), Arg::start::<i64>()];
        // SAFETY: the kernel stays below `n`.
        unsafe { stream.run(&args) }.unwrap();
        stencil(&input, &mut expected, halo);
        prop_assert!(sums == expected);
    }
}

#[test]
fn each_device_sums_its_own_share_into_a_preset_buffer() {
    let _alone = alone();
    let values = noise(40_000, 0);
    let kernels = [0, 1].map(|number| device(number).kernel("total"));
    let sums = [0, 1].map(|number| Array::<u32>::new(&device(number).queue, 1).unwrap());
    let mut stream = Stream::new()
        .window_len(1000)
        .device(&device(0).queue, &kernels[0], 3.0)
        .device(&device(1).queue, &kernels[1], 1.0);
    let on_device = in_pieces(&device(0).queue, &values[..1001], 256);
    // SAFETY: the kernel stays below `n`, and has its tile and its sum.
    unsafe {
        for (kernel, sum) in kernels.iter().zip(&sums) {
            kernel.set_arg(3, &sum.pieces().next().unwrap().1).unwrap();
        }
        let args = |input| [input, Arg::len::<u32>(), Arg::local(32), Arg::preset()];
        stream.run(&args(Arg::input(&values))).unwrap();
        Launch::new(&kernels[0])
            .run(&args(Arg::input(&on_device)))
            .unwrap();
    }
    let total = |values: &[u32]| values.iter().copied().fold(0, u32::wrapping_add);
    let expected = [
        total(&values[..30_000]).wrapping_add(total(&values[..1001])),
        total(&values[30_000..]),
    ];
    assert_eq!(sums.map(|sum| sum.to_vec(..).unwrap()[0]), expected);
}

#[test]
fn a_stream_writes_to_a_whole_array_and_two_queues_may_share_a_kernel() {
    let _alone = alone();
    let (opened, keys) = (device(0), (0..50_000u32).collect::<Vec<_>>());
    let (kernel, mut bins) = (
        opened.kernel("count"),
        in_pieces(&opened.queue, &[0u32; 100], 16),
    );
    let mut stream = Stream::new()
        .window_len(512)
        .device(&opened.queue, &kernel, 1.0)
        .device(&opened.loose_queue, &kernel, 1.0);
    // SAFETY: the kernel takes its index modulo the length.
    unsafe { stream.run(&[Arg::whole_mut(&mut bins), Arg::input(&keys)]) }.unwrap();
    assert_eq!(bins.to_vec(..).unwrap(), [500; 100]);
}

/// Each run is wider than any before, and its first window is narrower than its second.
#[test]
fn windows_of_different_lengths_do_not_bring_a_cpu_driver_down() {
    let _alone = alone();
    let kernels = [0, 1].map(|number| device(number).kernel("inner"));
    for window in (20_000..).step_by(4096).take(20) {
        let (input, mut output) = (vec![1u32; 4 * window], vec![0u32; 4 * window]);
        let mut stream = Stream::new().halo(1).window_len(window).local_size(1);
        for (number, kernel) in kernels.iter().enumerate() {
            stream = stream.device(&device(number).queue, kernel, 1.0);
        }
        let args = [
            Arg::input(&input),
            Arg::output(&mut output),
            Arg::value(&1),
            Arg::len::<i32>(),
        ];
        // SAFETY: the kernel stays below `n`.
        unsafe { stream.run(&args) }.unwrap();
        assert!(output[1..output.len() - 1].iter().all(|sum| *sum == 4));
    }
}
