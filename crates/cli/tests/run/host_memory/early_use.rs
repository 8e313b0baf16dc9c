use super::{Told, build, passes, wrong_run};
use crate::harness::Bench;

/// Exits with 0 where the system lends a debug register.
const ASKS_FOR_ONE: &str = "#include <linux/perf_event.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(void) {
    static long word;
    struct perf_event_attr it = {.type = PERF_TYPE_BREAKPOINT, .size = sizeof it, .bp_type = 3,
        .bp_addr = (long)&word, .bp_len = 8, .exclude_kernel = 1, .exclude_hv = 1};
    return prctl(PR_GET_SECCOMP) || syscall(SYS_perf_event_open, &it, 0, -1, -1, 0) < 0;
}";

#[test]
fn a_result_must_not_be_used_before_the_wait() {
    let bench = Bench::new();
    let asks = bench.compile(&bench.write("asks.c", ASKS_FOR_ONE), "asks", &[]);
    let has_watchpoints = bench.command(asks).status().unwrap().success();
    for (start, verb) in [
        (
            "char *p = host + 3; clEnqueueReadBuffer(queue, zeros(64), !WRONG, 0, 64, p, NO_EVENTS);",
            "read",
        ),
        (
            "char *p = clEnqueueMapBuffer(queue, zeros(64), !WRONG, CL_MAP_READ, 0, 64, NO_EVENTS, NULL);",
            "map",
        ),
    ] {
        let program = build(
            &bench,
            "",
            &format!("{start}\nclFlush(queue);\nstatus = p[63];"),
        );
        let run = wrong_run(&bench, &[program.as_ref()]);
        if has_watchpoints {
            Told::of(run.only("read-not-awaited"))
                .says(&format!("non-blocking {verb} of 64 bytes"))
                .says("4: the program reads or writes that memory here");
        } else {
            run.assert_clean();
        }
    }
    let copies = "size_t size = 4096;
        clEnqueueReadBuffer(queue, zeros(size), !WRONG, 0, size, host, NO_EVENTS);
        memcpy(host + size, host, size);";
    let run = wrong_run(&bench, &[build(&bench, "", copies).as_ref()]);
    assert_eq!(run.alarms().len(), usize::from(has_watchpoints));
}

#[test]
fn neighbours_may_be_used_and_so_may_a_result_whose_end_is_known() {
    passes(
        "cl_mem buffer = zeros(64); cl_event read;
        strcpy(host, \"short\");
        clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, 13, host + 6, NO_EVENTS);
        host[19] = host[5] + strlen(host);
        clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 13, host + 6, NO_EVENTS);
        if (!fork()) _exit(host[6]);
        wait(NULL);
        clFinish(queue);
        host[6]++;

        clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, 64, host, 0, NULL, &read);
        clFlush(queue);
        do clGetEventInfo(read, CL_EVENT_COMMAND_EXECUTION_STATUS, 4, &status, NULL); while (status > 0);
        host[0]++;

        clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, 64, host, HELD);
        host[0]++;
        finish_unless_wrong();",
    );
}
