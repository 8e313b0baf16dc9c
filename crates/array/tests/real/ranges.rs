//! Any series of operations on ranges agrees with a `Vec`.

use crate::devices::{cases, device, in_pieces, magnitude, noise};
use bytemuck::Pod;
use clwhy_array::{Array, Options};
use proptest::prelude::*;
use proptest::sample::Index;
use std::fmt::Debug;

#[derive(Clone, Debug)]
struct Step {
    action: Action,
    ends: [Index; 2],
    to: Index,
    seed: u32,
}

#[derive(Clone, Copy, Debug)]
enum Action {
    Fill,
    FillWithEqualBytes,
    Write,
    CopyFrom,
    CopyWithin,
}

fn step() -> impl Strategy<Value = Step> {
    use Action::*;
    let action = prop::sample::select(&[Fill, FillWithEqualBytes, Write, CopyFrom, CopyWithin][..]);
    (action, any::<([Index; 2], Index, u32)>()).prop_map(|(action, (ends, to, seed))| Step {
        action,
        ends,
        to,
        seed,
    })
}

fn elements<T: Pod>(len: usize, seed: u32) -> Vec<T> {
    let bytes: Vec<_> = noise(len * size_of::<T>(), seed)
        .iter()
        .map(|word| (word >> 24) as u8)
        .collect();
    bytes
        .chunks(size_of::<T>())
        .map(bytemuck::pod_read_unaligned)
        .collect()
}

fn follow<T: Pod + PartialEq + Debug>(
    len: usize,
    pieces: [usize; 2],
    is_loose: bool,
    source_device: usize,
    steps: &[Step],
) {
    let [most, source_most] = pieces.map(|pieces| len / pieces + 1);
    let mut array: Array<T> = Options::new()
        .max_piece_len(most)
        .create(device(0).queue(is_loose), len)
        .unwrap();
    let mut model = vec![T::zeroed(); len];
    let source_model = elements::<T>(len, 0);
    let source = in_pieces(&device(source_device).queue, &source_model, source_most);
    assert!(array.pieces().all(|(piece, _)| piece.len() <= most));
    assert_eq!(array.pieces().len() <= 1, len <= most);

    for Step {
        action,
        ends,
        to,
        seed,
    } in steps
    {
        let [a, b] = ends.map(|end| end.index(len + 1));
        let range = a.min(b)..a.max(b);
        let to = to.index(len - range.len() + 1);
        match action {
            Action::Fill | Action::FillWithEqualBytes => {
                let mut value = elements::<T>(1, *seed)[0];
                if matches!(action, Action::FillWithEqualBytes) {
                    bytemuck::bytes_of_mut(&mut value).fill(*seed as u8);
                }
                array.fill(range.clone(), value).unwrap();
                model[range.clone()].fill(value);
            }
            Action::Write => {
                model[range.clone()].copy_from_slice(&elements(range.len(), *seed));
                array.write(range.start, &model[range.clone()]).unwrap();
            }
            Action::CopyFrom => {
                array.copy_from(to, &source, range.clone()).unwrap();
                model[to..][..range.len()].copy_from_slice(&source_model[range.clone()]);
            }
            Action::CopyWithin => {
                array.copy_within(range.clone(), to).unwrap();
                model.copy_within(range.clone(), to);
            }
        }
        assert_eq!(array.to_vec(range.clone()).unwrap(), model[range]);
    }
    assert_eq!(array.to_vec(..).unwrap(), model);
    assert_eq!(source.to_vec(..).unwrap(), source_model);
}

proptest! {
    #![proptest_config(cases(200))]

    #[test]
    fn fills_writes_and_copies_agree_with_a_vec(
        element in 0usize..6, len in magnitude(10), pieces in [1usize..12, 1usize..12],
        is_loose: bool, source_device in 0usize..3, steps in prop::collection::vec(step(), 0..8),
    ) {
        let of_each_size = [follow::<u8>, follow::<[u8; 3]>, follow::<u32>, follow::<[u32; 3]>, follow::<[u64; 16]>, follow::<[u64; 32]>];
        of_each_size[element](len, pieces, is_loose, source_device, &steps);
    }
}

#[test]
fn an_overlapping_copy_longer_than_its_relay_is_right_in_both_directions() {
    let mut model = noise(9_000_000, 0);
    let mut array = in_pieces(&device(0).queue, &model, 3_000_000);
    for (range, to) in [(0..8_999_000, 3), (5..9_000_000, 1)] {
        array.copy_within(range.clone(), to).unwrap();
        model.copy_within(range, to);
        assert!(array.to_vec(..).unwrap() == model);
    }
}

#[test]
fn an_array_outlives_the_callers_queue_and_context_and_crosses_threads() {
    let context = opencl3::context::Context::from_device(&device(0).device).unwrap();
    let queue = opencl3::command_queue::CommandQueue::create_default(&context, 0).unwrap();
    let mut array = in_pieces(&queue, &[1u8, 2, 3], 2);
    drop((queue, context));
    let elsewhere =
        std::thread::spawn(move || array.copy_within(..2, 1).and_then(|()| array.to_vec(..)));
    assert_eq!(elsewhere.join().unwrap().unwrap(), [1, 1, 2]);
}
