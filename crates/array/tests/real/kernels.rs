//! Kernels give over pieces what they give over a `Vec`.

use crate::devices::{alone, cases, device, in_pieces, magnitude, noise, stencil};
use clwhy_array::{Arg, Array, Launch, Stream};
use opencl3::kernel::Kernel;
use proptest::prelude::*;

fn check_stencil(len: usize, most: [usize; 2], halo: usize, local: Option<usize>, is_loose: bool) {
    let (queue, kernel) = (device(0).queue(is_loose), device(0).kernel("stencil"));
    let values = noise(len, 1);
    let mut expected: Vec<u64> = noise(len, 2).into_iter().map(Into::into).collect();
    let (input, mut sums) = (
        in_pieces(queue, &values, most[0]),
        in_pieces(queue, &expected, most[1]),
    );
    let mut launch = Launch::new(&kernel).halo(halo);
    if let Some(local) = local {
        launch = launch.local_size(local);
    }
    let reach = halo as i32;
    let args = [
        Arg::input(&input),
        Arg::update(&mut sums),
        Arg::value(&reach),
        Arg::len::<i32>(),
        Arg::start::<i64>(),
    ];
    // SAFETY: the kernel stays below `n`.
    unsafe { launch.run(&args) }.unwrap();
    stencil(&values, &mut expected, halo);
    assert!(sums.to_vec(..).unwrap() == expected);
    assert!(input.to_vec(..).unwrap() == values);
}

proptest! {
    #![proptest_config(cases(200))]

    #[test]
    fn a_stencil_agrees_with_a_vec_for_any_pieces_and_halo(
        len in magnitude(13), pieces in [1usize..12, 1usize..12], halo in prop_oneof![magnitude(3), magnitude(14)],
        local in prop::option::of(1usize..70), is_loose: bool,
    ) {
        let _alone = alone();
        check_stencil(len, pieces.map(|pieces| len / pieces + 1), halo, local, is_loose);
    }

    #[test]
    fn an_output_keeps_the_ends_that_a_stencil_skips(
        len in magnitude(11), pieces in [1usize..12, 1usize..12], halo in magnitude(9), is_staged: bool,
    ) {
        let _alone = alone();
        let (queue, kernel, reach) = (&device(0).queue, device(0).kernel("inner"), halo as i32);
        let (values, mut on_host, mut expected) = (noise(len, 1), noise(len, 2), noise(len, 2));
        for index in halo..len.saturating_sub(halo) {
            expected[index] = values[index - halo].wrapping_mul(3).wrapping_add(values[index + halo]);
        }
        let [most, output_most] = pieces.map(|pieces| len / pieces + 1);
        let (input, mut output) = (in_pieces(queue, &values, most), in_pieces(queue, &on_host, output_most));
        let args = |input, output| [input, output, Arg::value(&reach), Arg::len::<i32>()];
        let mut stream = Stream::new().device(queue, &kernel, 1.0).halo(halo).window_len(most).staged(is_staged);
        // SAFETY: the kernel stays below `n`.
        unsafe {
            Launch::new(&kernel).halo(halo).run(&args(Arg::input(&input), Arg::output(&mut output))).unwrap();
            stream.run(&args(Arg::input(&values), Arg::output(&mut on_host))).unwrap();
        }
        prop_assert!(output.to_vec(..).unwrap() == expected && on_host == expected);
    }

    #[test]
    fn a_kernel_without_a_guard_runs_on_arrays_with_different_seams(len in magnitude(18), pieces in [1usize..12, 1usize..12]) {
        let _alone = alone();
        let (queue, values) = (&device(0).queue, noise(len, 0));
        let input = in_pieces(queue, &values, len / pieces[0] + 1);
        let mut output = in_pieces(queue, &vec![0u8; len], len / pieces[1] + 1);
        // SAFETY: each work-item touches its own elements.
        unsafe { Launch::new(&device(0).kernel("low_byte")).run(&[Arg::input(&input), Arg::output(&mut output)]) }.unwrap();
        prop_assert!(values.iter().map(|value| *value as u8).eq(output.to_vec(..).unwrap()));
    }

    #[test]
    fn a_kernel_reads_and_writes_anywhere_in_a_whole_array(len in 1usize..3000, pieces in 1usize..16, key_count in magnitude(9)) {
        let _alone = alone();
        let (queue, most, keys) = (&device(0).queue, len / pieces + 1, noise(key_count, 3));
        let points: Vec<_> = noise(len, 4).into_iter().map(|y| [0, y, 1]).collect();
        let (table, mut bins) = (in_pieces(queue, &points, most), in_pieces(queue, &vec![0u32; len], most));
        let mut found = in_pieces(queue, &keys, 128);
        // SAFETY: both kernels take their indices modulo the length.
        unsafe {
            Launch::new(&device(0).kernel("count")).run(&[Arg::whole_mut(&mut bins), Arg::input(&found)]).unwrap();
            Launch::new(&device(0).kernel("gather")).run(&[Arg::update(&mut found), Arg::whole(&table)]).unwrap();
        }
        let mut counts = vec![0; len];
        keys.iter().for_each(|key| counts[*key as usize % len] += 1);
        prop_assert_eq!(bins.to_vec(..).unwrap(), counts);
        let expected = keys.iter().map(|key| points[*key as usize % len][1].wrapping_add(*key).wrapping_add(1));
        prop_assert!(expected.eq(found.to_vec(..).unwrap()));
    }
}

#[test]
fn long_arrays_with_an_odd_end_or_a_wide_halo_are_right() {
    let _alone = alone();
    check_stencil(300_007, [usize::MAX; 2], 2, None, false);
    check_stencil(1_000_003, [1 << 16, 1 << 19], 100_000, None, false);
}

#[test]
fn a_launch_of_ones_own_takes_whole_arrays_with_any_number_of_slots() {
    let _alone = alone();
    let (opened, values) = (device(0), noise(12 * 20, 0));
    for (options, most) in [
        ("-DCLWHY_PIECES=1", 240),
        ("-DCLWHY_PIECES=2", 128),
        ("-DCLWHY_PIECES=3", 64),
        ("", 32),
    ] {
        let kernel = Kernel::create(&opened.build(options), "transpose").unwrap();
        let input = in_pieces(&opened.queue, &values, most);
        let mut output = Array::<u32>::new(&opened.queue, values.len()).unwrap();
        // SAFETY: the launch has as many work-items as each array has elements.
        unsafe {
            Launch::new(&kernel)
                .bind(&[Arg::whole(&input), Arg::whole_mut(&mut output)])
                .unwrap();
            let (size, null) = ([12, 20], std::ptr::null());
            opened
                .queue
                .enqueue_nd_range_kernel(kernel.get(), 2, null, size.as_ptr(), null, &[])
                .unwrap();
        }
        let expected: Vec<_> = (0..240)
            .map(|index| values[index % 20 * 12 + index / 20])
            .collect();
        assert_eq!(output.to_vec(..).unwrap(), expected, "{options}");
    }
}
