//! Extension functions that are not in the call table.

use super::*;

/// A loader's lookup with two more functions: one waits, and the other shows what it was passed.
const VENDOR: &str = r#"#include "prelude.h"
static double sum(long a, long b, long c, long d, long e, long f, long g, double x) { return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + x; }
void *clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name) {
    return !strcmp(name, "clEnqueueDrainACME") ? (void *)finish_unseen : !strcmp(name, "clSetHintACME") ? (void *)sum : NULL;
}"#;

fn run(statements: &str) -> Run {
    let statements = format!(
        "cl_int (*drain)(cl_command_queue) = clGetExtensionFunctionAddressForPlatform(platform, \"clEnqueueDrainACME\");
        double (*hint)(long, long, long, long, long, long, long, double) = clGetExtensionFunctionAddressForPlatform(platform, \"clSetHintACME\");
        cl_command_queue other = new_queue(); cl_mem buffer = zeros(BYTES);
        {statements}
        clFinish(other);"
    );
    let bench = Bench::with(DEFINITIONS, &statements);
    let vendor = bench.library(bench.write("vendor.c", VENDOR), "");
    bench.main("").env("LD_PRELOAD", vendor).run()
}

const RACE: &str = "fill(queue, buffer, 0, 64); fetch(other, buffer, 0, 64);";

#[test]
fn a_lookup_costs_no_check() {
    assert_eq!(run(RACE).only("command-race").count, 1);
}

#[test]
fn a_function_that_bears_on_nothing_gets_its_arguments_and_is_a_note() {
    let run = run(&format!(
        "printf(\"%g\", hint(1, 2, 3, 4, 5, 6, 7, 0.5)); {RACE}"
    ));
    run.only("command-race");
    assert_eq!(run.stdout, "140.5");
    let mut findings = run.report.findings.iter();
    assert!(findings.any(|it| it.message.contains("clSetHintACME")));
}

#[test]
fn an_unknown_command_may_have_waited_and_the_run_says_so() {
    let run = run("char *block = calloc(1, 64);
        clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 64, block, NO_EVENTS);
        must(drain(queue), \"the extension\");
        free(block);
        fetch(other, buffer, 0, 64);");
    let finding = run.only("incomplete-check");
    finding.message.has("clEnqueueDrainACME");
    assert_eq!(finding.line(), 7);
}

#[test]
fn what_comes_after_an_unknown_command_is_checked() {
    let run = run(&format!(
        "drain(queue); {RACE} fetch(queue, clCreateBuffer(context, 0, 64, NULL, NULL), 0, 64);"
    ));
    let mut rules = run.rules();
    rules.sort();
    assert_eq!(
        rules,
        ["command-race", "incomplete-check", "unwritten-read"]
    );
}
