use super::*;

const RULE: &str = "read-not-awaited";
const CHECKS: &str = "checks of results that are used too early";
const WATCHPOINTS: &str = include_str!("../programs/watchpoints.h");

/// The program of `watchpoints.h`, with these of its switches.
fn watched(switch: &str, statements: &str) -> Bench {
    build(&format!("#define {switch}\n{WATCHPOINTS}"), statements)
}

const READ: &str =
    "char *p = host + 3; clEnqueueReadBuffer(queue, zeros(64), MENDED, 0, 64, p, NO_EVENTS);";
const MAP: &str =
    "char *p = clEnqueueMapBuffer(queue, zeros(64), MENDED, CL_MAP_READ, 0, 64, NO_EVENTS, NULL);";

fn using_early(switch: &str, start: &str) -> Run {
    let statements = format!("{start}\nclFlush(queue);\nUSE(p + 63);");
    wrong_run(&mut watched(switch, &statements).main(""))
}

#[track_caller]
fn assert_early_uses_are_found(switch: &str) {
    for (start, verb) in [(READ, "read"), (MAP, "map")] {
        Told::of(using_early(switch, start).only(RULE))
            .says(&format!("non-blocking {verb} of 64 bytes"))
            .says("4: the program reads or writes that memory here");
    }
}

#[test]
fn a_result_must_not_be_used_before_the_wait() {
    assert_early_uses_are_found("SIMULATED");
}

#[test]
fn without_watchpoints_the_run_says_that_it_could_not_tell() {
    using_early("REFUSED", READ).assert_off(CHECKS);
}

#[test]
fn the_processors_watchpoints_see_an_early_use_where_the_system_lends_them() {
    let asks = watched("REAL", "SAY(lends_watchpoints());");
    if asks.command(asks.path("main")).succeed() != "1 " {
        return using_early("REAL", READ).assert_off(CHECKS);
    }
    assert_early_uses_are_found("REAL");
    let copies = "size_t size = 4096;
        clEnqueueReadBuffer(queue, zeros(size), MENDED, 0, size, host, NO_EVENTS);
        memcpy(host + size, host, size);";
    trips(RULE, copies);
}

#[test]
fn neighbours_may_be_used_and_so_may_a_result_whose_end_is_known() {
    let statements = "cl_mem buffer = zeros(64); cl_event read;
        strcpy(host, \"short\");
        clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, 13, host + 6, NO_EVENTS);
        USE(host + 5); USE(host + 19); status = strlen(host);
        clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 13, host + 6, NO_EVENTS);
        if (!fork()) _exit(host[6]);
        wait(NULL);
        clFinish(queue);
        USE(host + 6);

        clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, 64, host, 0, NULL, &read);
        clFlush(queue);
        while (STATE(read) > 0) {}
        USE(host);

        clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, 64, host, HELD);
        USE(host);
        finish_unless_wrong();";
    for switch in ["SIMULATED", "REAL"] {
        watched(switch, statements).main("").run().assert_clean();
    }
}
