//! Random programs, valid but for the calls that are spoilt on purpose, on a real driver.
//!
//! The generator shares no code with the model. It writes C, one call a line, so a finding's line
//! says which call it blames, and a failing case is a program to read. `PROPTEST_CASES` and
//! `PROPTEST_RNG_SEED` make a longer or another run. `PROPTEST_MAX_SHRINK_ITERS=300` shrinks a
//! failure, which takes minutes.

mod memory;
mod order;
mod script;
mod steps;

use crate::harness::*;
use clwhy_report::Frame;
use proptest::prelude::*;

use script::{Line, Spoiler};
use std::collections::BTreeMap;
use std::sync::LazyLock;
use steps::Device;

const DEFINITIONS: &str = r#"
#define SEEN dprintf(1, "%d gives %d\n", __LINE__, status)
static const char *SOURCE =
    "kernel void add(global const uchar *in, global uchar *out, local uchar *own, uint count) {"
    "  for (uint i = get_global_id(0); i < count; i += get_global_size(0)) {"
    "    own[get_local_id(0)] = in[i];"
    "    out[i] = own[get_local_id(0)] + 1;"
    "  }"
    "}";
#define svm_alloc(...) ({ void *start = clSVMAlloc(__VA_ARGS__); status = !start; start; })
static void *block(size_t size) {
    void *start;
    return posix_memalign(&start, 128, size) ? NULL : memset(start, 1, size);
}
static void poll_event(cl_event event) {
    for (cl_int state = CL_QUEUED; state > CL_COMPLETE; usleep(50))
        clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
}"#;
const FIRST_LINE: u32 = 2;

static DEVICE: LazyLock<Device> = LazyLock::new(|| {
    let run = run(r#"cl_bitfield svm = 0, queues = 0;
        clGetDeviceInfo(device, CL_DEVICE_SVM_CAPABILITIES, sizeof svm, &svm, NULL);
        clGetDeviceInfo(device, CL_DEVICE_QUEUE_PROPERTIES, sizeof queues, &queues, NULL);
        clGetDeviceInfo(device, CL_DEVICE_VERSION, sizeof host, host, NULL);
        if (strcmp(host, "OpenCL 3.1") >= 0) puts("3.1");
        if (svm) puts("svm");
        if (queues & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) puts("out of order");"#);
    assert_eq!(run.status, 0, "{}", run.stderr);
    Device {
        takes_empty_local_memory: run.stdout.contains("3.1"),
        has_svm: run.stdout.contains("svm"),
        has_out_of_order: run.stdout.contains("out of order"),
    }
});

/// By line, the rules that blame it.
fn blame(run: &Run) -> Vec<(Option<u32>, &str)> {
    // The outermost frame is `main`.
    let line_of = |stack: &[Frame]| stack.last().and_then(|frame| frame.line);
    let mut blame = Vec::new();
    for finding in run.alarms() {
        blame.push((line_of(&finding.stack), finding.rule.as_str()));
        let followers = finding.followers.iter();
        blame.extend(followers.map(|it| (line_of(&it.stack), "earlier-failure")));
    }
    blame
}

/// Judges a run up to the first spoilt call that the driver accepts or dies of, and returns that
/// call's spoiler: what such a call does to the objects is unknown.
fn judge(lines: &[Line], run: &Run) -> Result<Option<Spoiler>, String> {
    let answers = run.stdout.lines().filter_map(|it| it.split_once(" gives "));
    let is_refused: BTreeMap<u32, bool> = answers
        .map(|(line, status)| (line.parse().unwrap(), status != "0"))
        .collect();
    let blame = blame(run);
    for (number, line) in (FIRST_LINE..).zip(lines) {
        let here = blame.iter().filter(|(at, _)| *at == Some(number));
        let rules: Vec<_> = here.map(|(_, rule)| *rule).collect();
        let wrong = match (&line.spoiler, is_refused.get(&number)) {
            (None, Some(true)) => format!("the driver refuses a valid call, for {rules:?}"),
            (None, None) if line.text.ends_with("SEEN;") => "the run ends by here".to_owned(),
            (None, _) if rules.is_empty() => continue,
            (None, _) => format!("a valid call is blamed for {rules:?}"),
            (Some(it), Some(true)) if it.is_told_by(&rules) => continue,
            // Its command may go on to break other rules.
            (Some(it), None | Some(false)) if rules.iter().any(|rule| it.is_told_by(&[rule])) => {
                return Ok(Some(it.clone()));
            }
            (Some(it), _) => format!("{rules:?}, not {}", it.rule),
        };
        return Err(format!("line {number}: {wrong}: {}", line.text));
    }
    let is_spoilt = lines.iter().any(|line| line.spoiler.is_some());
    match blame.iter().find(|(line, _)| line.is_none()) {
        Some((_, rule)) => Err(format!("{rule} has no line")),
        None if run.status == i32::from(is_spoilt) => Ok(None),
        None => Err(format!("the exit status is {}", run.status)),
    }
}

fn holds(seeds: &[u64], spoils: bool) -> Result<(), TestCaseError> {
    let mut lines = steps::program(seeds, spoils, *DEVICE);
    loop {
        let text = Vec::from_iter(lines.iter().map(|line| line.text.as_str())).join("\n");
        let bench = Bench::with(DEFINITIONS, &text);
        let run = bench.main("").run();
        let failure = |why| TestCaseError::fail(format!("{why}\n\n{}\n{text}", run.stderr));
        match judge(&lines, &run).map_err(failure)? {
            Some(tolerated) => lines.retain(|it| it.spoiler.as_ref() != Some(&tolerated)),
            None => return Ok(()),
        }
    }
}

/// One seed for each step, so that shrinking leaves steps out.
fn seeds() -> impl Strategy<Value = Vec<u64>> {
    prop::collection::vec(any::<u64>().no_shrink(), 1..400)
}

proptest! {
    #![proptest_config(cases(4))]

    #[test]
    fn a_valid_sequence_is_never_called_wrong(seeds in seeds()) {
        holds(&seeds, false)?;
    }

    #[test]
    fn each_refusal_is_explained_and_the_valid_calls_around_it_are_not_blamed(seeds in seeds()) {
        holds(&seeds, true)?;
    }
}
