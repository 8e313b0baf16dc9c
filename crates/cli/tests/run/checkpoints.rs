//! `clwhy checkpoint`, and the pytest plugin that uses it.

use crate::harness::*;
use std::path::Path;
use std::process::Command;

const OVERRUN: &str = "clEnqueueReadBuffer(queue, clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 16, host, NULL), CL_TRUE, 0, 32, host, 0, NULL, NULL);";

const FIXTURES: &str = "import numpy, pyopencl as cl, pytest
@pytest.fixture(scope='module')
def queue():
    return cl.CommandQueue(cl.create_some_context(False))
def read(queue, size, filled=True):
    buffer = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, 16)
    if filled:
        cl.enqueue_copy(queue, buffer, numpy.zeros(16, 'u1'))
    try:
        cl.enqueue_copy(queue, numpy.zeros(size, 'u1'), buffer)
    except cl.LogicError:
        pass
";

fn with_plugin<'a>(bench: &Bench, command: &'a mut Command, tests: &str) -> &'a mut Command {
    bench.write("test_it.py", format!("{FIXTURES}{tests}"));
    let folder = Path::new(CLWHY).parent().unwrap().display();
    command
        .words("-m pytest -v -p pytest_clwhy")
        .env("PYTHONPATH", in_repository("python"))
        .env("PYTHONDONTWRITEBYTECODE", "1")
        .env("PATH", format!("{folder}:/usr/bin:/bin"))
}

#[test]
fn pytest_fails_just_the_tests_in_which_an_error_arose() {
    let tests = "
@pytest.mark.parametrize('size', [8, 32, 16, 33])
def test_read(queue, size):
    read(queue, size)
def test_unwritten(queue):
    read(queue, 16, filled=False)
";
    let bench = Bench::new();
    let run = with_plugin(&bench, bench.clwhy().arg("/usr/bin/python3"), tests).run();
    run.stdout.has_all(&[
        "test_read[8] PASSED",
        "test_read[32] FAILED",
        "test_read[16] PASSED",
        "test_read[33] FAILED",
        "test_unwritten PASSED",
        "error[buffer-range]",
        "ClwhyWarning",
        "warning[unwritten-read]",
    ]);
    // Pytest shows these.
    run.stderr
        .lacks("[buffer-range]: ")
        .lacks("[unwritten-read]: ");
}

#[test]
fn the_run_prints_what_pytest_does_not_and_only_a_failed_test_is_blamed_for_an_attempt() {
    let tests = "
read(cl.CommandQueue(cl.create_some_context(False)), 16, filled=False)
@pytest.mark.xfail
def test_known(queue):
    read(queue, 32)
def test_fallback(queue):
    with pytest.raises(cl.Error):
        cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, 0)
def test_flags(queue):
    cl.Buffer(queue.context, cl.mem_flags.READ_ONLY | cl.mem_flags.WRITE_ONLY, 4)
";
    let bench = Bench::new();
    let run = with_plugin(&bench, bench.clwhy().arg("/usr/bin/python3"), tests).run();
    for (title, by_run) in [
        ("warning[unwritten-read]: ", true),
        ("error[buffer-range]: ", true),
        ("warning[zero-size]: ", false),
        ("error[memory-flags]: ", false),
    ] {
        let counts = [&run.stderr, &run.stdout].map(|it| it.matches(title).count());
        let expected = [by_run, !by_run].map(usize::from);
        assert_eq!(counts, expected, "{title}\n{}{}", run.stdout, run.stderr);
    }
    assert_eq!(run.report.count(clwhy_report::Severity::Error), 2);
}

#[test]
fn pytest_starts_a_run_itself_and_an_expected_finding_fails_nothing() {
    let tests = "
@pytest.mark.clwhy_expect('buffer-range')
def test_refusal(queue):
    read(queue, 32)
";
    let bench = Bench::new();
    let mut python = bench.command("/usr/bin/python3");
    let pytest = with_plugin(&bench, &mut python, tests).arg("--clwhy-args=--json report.json");
    let run = pytest.run();
    run.assert_clean();
    assert_eq!(run.report.suppressed[0].finding.rule, "buffer-range");
}

#[test]
fn a_runner_hears_once_of_what_it_started_and_not_of_its_neighbours() {
    let bench = Bench::of(OVERRUN);
    let ask = |name: &str| format!("'{CLWHY}' checkpoint >/dev/null; echo {name} $?");
    bench.write("neighbour", ask("neighbour"));
    let script = format!("./main; sh neighbour; {}; {}", ask("first"), ask("second"));
    let run = bench.run_script(&script);
    assert_eq!(run.stdout, "neighbour 0\nfirst 1\nsecond 0\n");
    run.only("buffer-range");
}

#[test]
fn a_finding_that_also_arises_unexpected_fails_the_run() {
    let bench = Bench::of(OVERRUN);
    let script = format!("./main; '{CLWHY}' checkpoint --expect buffer-range && ./main");
    let run = bench.run_script(&script);
    assert_eq!((run.only("buffer-range").count, run.status), (2, 1));
}

#[test]
fn a_checkpoint_outside_a_run_or_of_an_unknown_rule_is_refused() {
    let refusal = |words| Bench::new().tool(words).current_dir("/").refusal();
    refusal("checkpoint").has("clwhy run --");
    refusal("checkpoint --expect bufer-range").has("did you mean buffer-range");
}
