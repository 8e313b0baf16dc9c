//! Runs the examples of the rules' pages, and sees that no rule goes untested.
//! `CLWHY_TEST_RULE=NAME` picks one rule's examples.

use crate::harness::*;
use clwhy_model::{PAGES, Page};
use serde_json::Value;
use std::path::Path;

/// The doctor's rules on hardware and on the system's own files, which a test cannot break. The
/// doctor's unit tests trip them on a machine that is only described.
const ON_A_DESCRIBED_MACHINE: [&str; 15] = [
    "display-adapter",
    "driver-variant",
    "gpu-firmware",
    "registry-entry",
    "device-busy",
    "device-node",
    "driver-unregistered",
    "gpu-generation",
    "gpu-kernel-module",
    "gpu-without-driver",
    "loader-hidden",
    "loader-missing",
    "process-limit",
    "vendors-not-reached",
    "loader-too-old",
];

/// Those that the page says its rule needs.
fn options(page: &Page) -> &'static str {
    let mut lines = page.lines.iter();
    let needed = lines.find_map(|line| line.strip_prefix(" Needs `")?.strip_suffix("`."));
    needed.unwrap_or_default()
}

/// The examples of every `parts`-th rule, so that the test runner can share the work out.
fn examples_hold(part: usize, parts: usize) {
    let chosen = std::env::var("CLWHY_TEST_RULE").ok();
    let pages = PAGES.iter();
    let pages = pages.filter(|page| chosen.as_ref().is_none_or(|name| name == page.name));
    let examples = Vec::from_iter(pages.filter_map(|page| Some((page, page.example.as_ref()?))));
    assert!(!examples.is_empty(), "no rule of that name has examples");
    let mut failures = Vec::new();
    for (page, example) in examples.into_iter().skip(part).step_by(parts) {
        let name = page.name;
        let run = |statements: &str| {
            let bench = Bench::of(&format!("{}\n{statements}", example.setup));
            bench.main(options(page)).run()
        };
        let wrong = run(example.wrong);
        let call = wrong.all(name).first().and_then(|it| it.call.as_deref());
        if !call.is_some_and(|it| page.applies_to(it)) || wrong.rules().iter().any(|it| *it != name)
        {
            let said = wrong.stderr;
            failures.push(format!(
                "the wrong example of {name} does not trip it alone:\n{said}"
            ));
        }
        let right = run(example.right);
        if right.status != 0 || !right.alarms().is_empty() || !right.all(name).is_empty() {
            let said = right.stderr;
            failures.push(format!("the right example of {name} is not clean:\n{said}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn every_even_rules_wrong_example_trips_it_and_its_right_one_does_not() {
    examples_hold(0, 2);
}

#[test]
fn every_odd_rules_wrong_example_trips_it_and_its_right_one_does_not() {
    examples_hold(1, 2);
}

/// All the tests and their programs below a folder.
fn sources(path: &Path) -> String {
    match path.read_dir() {
        Ok(_) if path.ends_with("snapshots") || path.ends_with("fixtures") => String::new(),
        Ok(entries) => entries.map(|it| sources(&it.unwrap().path())).collect(),
        Err(_) => std::fs::read_to_string(path).unwrap(),
    }
}

/// It reads the tests' text, so it finds a rule that has no test, and not a test that is too weak.
#[test]
fn every_rule_has_examples_or_is_named_by_a_test() {
    let tests = sources(&in_repository("crates/cli/tests"));
    let answer = Bench::new().tool("explain --json -").answer();
    let answer: Value = serde_json::from_str(&answer).unwrap();
    let rules = answer["rules"].as_array().unwrap().iter();
    let mut rules = Vec::from_iter(rules.map(|it| it["name"].as_str().unwrap()));
    assert!(rules.len() > PAGES.len(), "the doctor's rules are missing");
    assert!(ON_A_DESCRIBED_MACHINE.iter().all(|it| rules.contains(it)));
    rules.retain(|name| {
        let has_examples = PAGES
            .iter()
            .any(|it| it.name == *name && it.example.is_some());
        let spellings = [
            format!("\"{name}\""),
            format!("[{name}]"),
            format!("=> {name}"),
        ];
        !has_examples && !spellings.iter().any(|it| tests.contains(it))
    });
    assert!(rules.is_empty(), "give these examples or a test: {rules:?}");
}

/// The one finding of a wrong run, once the mended one has been found clean.
#[track_caller]
fn message(clwhy: &mut std::process::Command, rule: &str) -> String {
    clwhy.run().assert_clean();
    clwhy.wrong().run().only(rule).message.clone()
}

#[test]
fn a_queue_and_a_query_must_be_for_a_device_of_the_context() {
    for call in [
        "clCreateCommandQueue(context, both[WRONG], 0, &status)",
        "clGetProgramBuildInfo(build(FILL), both[WRONG], CL_PROGRAM_BUILD_STATUS, 4, host, NULL)",
    ] {
        let bench = Bench::of(&format!(
            "cl_device_id both[2]; must(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, both, NULL), \"two devices\");
            {call};"
        ));
        let mut clwhy = bench.main("");
        clwhy
            .env("OCL_ICD_VENDORS", POCL)
            .env("POCL_DEVICES", "pthread pthread");
        message(&mut clwhy, "device-not-in-context").has("which is not in the");
    }
}

#[test]
fn the_rules_of_features_that_pocl_lacks_hold_on_a_driver_that_has_them() {
    for (statements, rule, words) in [
        (
            "cl_uint module[] = {0x07230203, WRONG ? 0x10300 : 0x10200, 0, 1, 0};
            clCreateProgramWithIL(context, module, sizeof module, &status);",
            "spirv-module",
            "SPIR-V 1.3",
        ),
        (
            r#"clGetKernelSubGroupInfo(build_kernel(FILL, "fill"), device, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, WRONG ? 3 : 24, SIZES(1, 1, 1), 8, host, NULL);"#,
            "sub-group-input",
            "3 bytes of input",
        ),
        (
            r#"void *(*allocate)(cl_context, void *, size_t, cl_uint, cl_int *) = clGetExtensionFunctionAddressForPlatform(platform, "clHostMemAllocINTEL");
            allocate(context, NULL, 64, WRONG ? 24 : 32, &status);"#,
            "usm-allocation",
            "an alignment of 24",
        ),
    ] {
        let bench = Bench::of(statements);
        let layer = bench.library(program_file("newer.c"), "");
        message(bench.main("").env("OPENCL_LAYERS", layer), rule).has(words);
    }
}
