//! Long runs of many threads. `programs/scale.c` takes larger figures too.

use crate::harness::{Bench, PROGRAMS};
use std::path::Path;

const CALLS: u64 = 1_600_000;
const LIVE: u64 = 4_000;
const FAULTS: u64 = 80_000;
/// What a leak of 16 bytes a call would take in the second half of the calls. The bounded record
/// of released objects is still filling then, by about 3 MiB.
const MOST_GROWTH_KIB: u64 = 16 * (CALLS / 2) / 1024;
/// Less than any record of each repeat would take.
const MOST_FOR_FAULTS_KIB: u64 = 32 * FAULTS / 1024;

#[test]
fn memory_follows_the_live_objects_and_a_repeated_fault_is_one_finding() {
    let bench = Bench::new();
    let source = Path::new(PROGRAMS).join("scale.c");
    let program = bench.compile(&source, "scale", &["-lOpenCL"]);
    let figures = [CALLS, LIVE, FAULTS].map(|it| it.to_string());
    let run = bench.finish(bench.clwhy().arg(program).args(figures));
    assert_eq!(run.only("buffer-range").count, FAULTS);
    assert!(run.report.calls > CALLS + 2 * LIVE + FAULTS);

    let kib = run.stdout.split_whitespace().map(|it| it.parse().unwrap());
    let [program_before, clwhy_before, _, _, program, clwhy] = Vec::<u64>::from_iter(kib)[..]
    else {
        panic!("{}", run.stdout);
    };
    assert!(program < program_before + MOST_GROWTH_KIB, "{}", run.stdout);
    // It has had to read the program's debug information by then.
    assert!(clwhy < clwhy_before + MOST_FOR_FAULTS_KIB, "{}", run.stdout);
}
