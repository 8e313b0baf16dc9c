use super::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const LAUNCH: LineId = LineId(0);
const WAIT: LineId = LineId(1);

fn call(timeline: &mut Timeline, thread: u64, times: Range<u64>, line: LineId) -> CallKey {
    let key = CallKey(times.start, thread);
    timeline.add(Step {
        key,
        end: times.end,
        line: Some(line),
        waits: line == WAIT,
        polls: false,
        command: (line == LAUNCH).then_some(Enqueued {
            queue: thread,
            likeness: (line, 0),
            is_kernel: true,
            is_first: false,
        }),
    });
    key
}

#[test]
fn an_untimed_launch_lasts_as_long_as_a_timed_one_and_a_wait_pays_for_the_rest() {
    let mut timeline = Timeline::default();
    let waits = timeline.open_account();
    for start in [100, 200, 300] {
        let launch = call(&mut timeline, 1, start..start + 10, LAUNCH);
        let wait = call(&mut timeline, 1, start + 10..start + 70, WAIT);
        timeline.charge(wait, waits);
        if start == 100 {
            timeline.note_times(launch, 110..150);
        }
    }
    let books = timeline.close(400);
    assert_eq!((books.busy, books.awaited, books.estimated), (120, 120, 2));
    assert_eq!((books[waits].on_host, books[waits].stalled), (60, 60));
    assert_eq!((books.outside, books.lines[&LAUNCH].idle), ([100, 30], 60));
}

#[test]
fn own_work_is_no_part_of_the_run_unless_a_device_is_busy_meanwhile() {
    let mut timeline = Timeline::default();
    let launch = call(&mut timeline, 1, 0..10, LAUNCH);
    timeline.note_times(launch, 10..50);
    timeline.add_own_work(30..90);
    let books = timeline.close(100);
    assert_eq!((books.duration, books.own, books.busy), (60, 40, 40));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn the_parts_add_up_to_the_run_however_threads_and_devices_overlap(
        calls in proptest::collection::vec((0..900_000u64, 0..200_000u64, 0..4usize, 0..300_000u64), 0..30),
    ) {
        let mut timeline = Timeline::default();
        for (thread, &(start, length, line, ran)) in (0..).zip(&calls) {
            match line {
                3 => timeline.add_own_work(start..start + length),
                _ => {
                    let key = call(&mut timeline, thread, start..start + length, LineId(line));
                    timeline.note_times(key, start + ran / 2..start + ran);
                }
            }
        }
        let books = timeline.close(1_150_000);
        let lines = books.lines.values().map(|it| it.calls.on_host + it.calls.on_device + it.idle + it.loading);
        let sum: u64 = lines.chain(books.outside).sum();
        prop_assert!(sum.abs_diff(books.duration) <= calls.len() as u64, "{sum} {books:?}");
        prop_assert_eq!(books.duration + books.own, 1_150_000);
    }
}
