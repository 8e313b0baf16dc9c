//! Races that only a kernel's source can settle.

use super::Program;
use clwhy_report::Severity;

const RACE: &str = "command-race";

#[test]
fn a_read_races_with_a_kernel_that_writes_but_not_with_one_that_reads() {
    let finding = Program::new(
        "start(queue, MENDED ? \"peek\" : \"fill\", buffer, 1, ITEMS); // there
        fetch(other, buffer, 0, BYTES); // here",
    )
    .trips(RACE, &["launch of `fill`", "line 1 of its source"]);
    assert_eq!(finding.severity, Severity::Warning);
}

#[test]
fn a_write_races_with_a_kernel_that_reads_but_not_with_one_that_ignores_its_argument() {
    Program::new(
        "fill(other, buffer, 0, BYTES); // there
        start(queue, MENDED ? \"idle\" : \"peek\", buffer, 1, ITEMS); // here",
    )
    .trips(RACE, &["kernel that reads"]);
}

#[test]
fn two_launches_race_on_an_out_of_order_queue() {
    Program::new(
        "other = loose_queue();
        start(other, \"fill\", buffer, 1, ITEMS); // there
        if (MENDED) clEnqueueBarrierWithWaitList(other, NO_EVENTS);
        start(other, \"peek\", buffer, 7, ITEMS); // here",
    )
    .trips(RACE, &["`fill`", "`peek`"]);
}

#[test]
fn launches_may_share_a_buffer_as_long_as_their_parts_do_not_overlap() {
    Program::new(
        "start(queue, \"bump\", buffer, 0, 128); // there
        start(other, \"bump\", buffer, MENDED ? 128 : 127, 128); // here",
    )
    .trips(RACE, &[]);
    Program::new(
        "start(queue, \"stripe\", buffer, 0, 128); // there
        start(other, \"stripe\", buffer, MENDED, 128); // here",
    )
    .trips(RACE, &[]);
}

#[test]
fn a_tile_may_be_fetched_while_a_kernel_works_on_another() {
    Program::new(
        "start(queue, \"bump\", buffer, 64, 128); // there
        fetch(other, buffer, MENDED ? 192 : 300, 64); // here",
    )
    .trips(RACE, &[]);
}

#[test]
fn a_write_that_the_launchs_numbers_rule_out_is_no_alarm() {
    Program::new(
        "start(queue, \"maybe\", buffer, WRONG, ITEMS); // there
        fetch(other, buffer, 0, BYTES); // here",
    )
    .trips(RACE, &[]);
}

#[test]
fn atomics_race_with_a_plain_write_but_not_with_each_other() {
    Program::new(
        "start(queue, \"tally\", buffer, 1, ITEMS); // there
        start(other, MENDED ? \"tally\" : \"fill\", buffer, 1, ITEMS); // here",
    )
    .trips(RACE, &[]);
}

#[test]
fn launches_that_each_take_a_whole_image_race() {
    Program::new(
        "cl_mem image = flat_image(16, 16, host); cl_event drawn;
        cl_kernel draw = build_kernel(\"kernel void draw(write_only image2d_t to) { write_imagef(to, (int2)(get_global_id(0), get_global_id(1)), 1); }\", \"draw\");
        clSetKernelArg(draw, 0, sizeof image, &image);
        clEnqueueNDRangeKernel(queue, draw, 2, NULL, SIZES(16, 16, 1), NULL, 0, NULL, &drawn); // there
        clFlush(queue);
        clEnqueueNDRangeKernel(other, draw, 2, NULL, SIZES(16, 16, 1), NULL, MENDED_BY(drawn), NULL); // here",
    )
    .trips(RACE, &["an image"]);
}

#[test]
fn what_the_source_leaves_open_is_a_note() {
    Program::new(
        "cl_kernel chase = build_kernel(\"kernel void chase(global int *values) { values[values[0] + 1] = 1; }\", \"chase\");
        clSetKernelArg(chase, 0, sizeof buffer, &buffer);
        clEnqueueTask(queue, chase, NO_EVENTS); // there
        fetch(other, buffer, 512, 512); // here",
    )
    .is_noted(RACE);
}

#[test]
fn a_kernel_may_read_what_is_mapped_for_reading() {
    Program::new(
        "char *view = map(queue, buffer, CL_MAP_READ, 0, BYTES); // there
        start(queue, MENDED ? \"peek\" : \"bump\", buffer, 1, 64); // here
        clEnqueueUnmapMemObject(queue, buffer, view, NO_EVENTS);",
    )
    .trips("still-mapped", &["mapped for reading"]);
}
