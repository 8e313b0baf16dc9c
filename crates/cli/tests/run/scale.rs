//! Long runs of many threads. `programs/scale.c` takes larger figures too.

use crate::harness::*;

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
    let program = bench.compile(program_file("scale.c"), "scale", "-lOpenCL");
    let figures = [CALLS, LIVE, FAULTS].map(|it| it.to_string());
    let run = bench.clwhy().arg(program).args(figures).run();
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

#[test]
fn a_chain_on_short_lived_queues_takes_memory_in_step_with_its_length() {
    /// A clock of its own for each command would take 32 KiB a link.
    const MOST_KIB_A_LINK: u64 = 8;
    const LINKS: u64 = 4000;
    let bench = Bench::of(&format!(
        r#"cl_mem buffer = clCreateBuffer(context, 0, 64, NULL, NULL);
        static cl_event links[{LINKS} + 1]; links[0] = clCreateUserEvent(context, NULL);
        clSetUserEventStatus(links[0], CL_COMPLETE);
        for (int i = 0; i <= {LINKS}; i++) {{
            if (i % {LINKS} == 0) system("grep VmHWM /proc/$PPID/status");
            if (i == {LINKS}) break;
            cl_command_queue own = clCreateCommandQueue(context, device, 0, NULL);
            must(clEnqueueFillBuffer(own, buffer, "x", 1, 0, 64, 1, &links[i], &links[i + 1]), "the fill");
            clReleaseCommandQueue(own);
        }}
        clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 64, host, 1, &links[{LINKS}], NULL);
        for (int i = 0; i <= {LINKS}; i++) clReleaseEvent(links[i]);"#
    ));
    let growth = |output: &str| {
        let kib = output.split_whitespace().filter_map(|it| it.parse().ok());
        let [before, after] = Vec::<u64>::from_iter(kib)[..] else {
            panic!("{output}");
        };
        after - before
    };
    let bare = bench.command(bench.path("main")).succeed();
    let run = bench.main("").run();
    run.assert_clean();
    let most = growth(&bare) + MOST_KIB_A_LINK * LINKS;
    assert!(growth(&run.stdout) < most, "{}", run.stdout);
}
