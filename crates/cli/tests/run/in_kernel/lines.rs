//! Runs the kernels in `programs/kernels`. A line there with `// =>` goes wrong where `WRONG` is 1.
//! It must then have one finding, of the rule after the arrow and with each of the texts that follow.

use super::*;

fn as_commented(file: &str, options: &str) {
    run_as_commented(Bench::new(), file, "", options);
}

/// `build` has options for the driver.
pub fn run_as_commented(bench: Bench, file: &str, build: &str, options: &str) -> Run {
    let program = compile(&bench, "kernel_lines.c");
    let file = program_file("kernels").join(file);
    let run = clwhy(&bench)
        .env("OPTIONS", build)
        .words(options)
        .arg(&program)
        .arg(&file)
        .arg("wrong")
        .run();

    let line_of = |finding: &Finding| finding.kernel.as_ref()?.line;
    assert_as_commented(&run, &file, line_of);
    assert_eq!(reach(&run).unchecked_launches, 0, "{}", run.stderr);
    let bare = bench
        .command(&program)
        .env("OPTIONS", build)
        .arg(&file)
        .succeed();
    assert_eq!(run.stdout, bare);
    run
}

#[test]
fn every_way_to_reach_memory_is_held_to_its_bounds() {
    as_commented("bounds.cl", "");
}

#[test]
fn images_are_held_to_their_extents_and_channel_types() {
    as_commented("images.cl", "");
}

#[test]
fn a_barrier_that_part_of_a_group_misses_is_found_without_a_hang() {
    as_commented("barriers.cl", "");
}

#[test]
fn deep_checks_find_races_and_unwritten_values_in_each_kind_of_memory() {
    as_commented("deep.cl", "--deep");
}

#[test]
fn intricate_code_gives_the_same_results_in_both_kinds_of_instrumentation() {
    as_commented("language.cl", "");
    as_commented("language.cl", "--deep");
}
