//! Children are followed wherever they go, or the run says that they escaped.

use crate::harness::*;
use rustix::process::{Pid, Signal, kill_process};

const FAULT: &str = "if (WRONG) BUFFER(0);";
const CLEARED: &str = "env -i OCL_ICD_VENDORS=$OCL_ICD_VENDORS PATH=$PATH HOME=$HOME";

#[test]
fn a_child_is_followed_whatever_becomes_of_its_environment() {
    let bench = Bench::of(FAULT);
    for launcher in [CLEARED, "env -u OPENCL_LAYERS LD_PRELOAD=libm.so.6"] {
        let run = bench.run_script(&format!("./main; {launcher} WRONG=1 ./main"));
        run.only("zero-size");
        assert_eq!((run.report.calls, run.status), (11, 0));
        bench
            .run_script(&format!("{launcher} ./main"))
            .assert_clean();
    }
}

#[test]
fn each_way_to_start_a_program_keeps_its_arguments_and_is_followed() {
    let bench = Bench::of(FAULT);
    let source = r#"#include "prelude.h"
        #include <fcntl.h>
        #include <spawn.h>
        #define WORDS "sh", "-c", "test $0$1$2$3 = abcd && exec ./main", "a", "b", "c", "d", (char *)0
        #define CHILD(start) if (!vfork()) { start; _exit(9); } wait(&status); must(status, #start)
        int main(void) {
            char *words[] = {WORDS}, *list[600] = {"WRONG=1"};
            asprintf(&list[1], "OCL_ICD_VENDORS=%s", getenv("OCL_ICD_VENDORS"));
            environ = list;
            CHILD(execl("/bin/sh", WORDS));
            CHILD(execlp("sh", WORDS));
            CHILD(execle("/bin/sh", WORDS, list));
            CHILD(execv("/bin/sh", words));
            CHILD(execvp("sh", words));
            CHILD(fexecve(open("/bin/sh", O_RDONLY), words, list));
            must(system("./main") || pclose(popen("./main", "r")), "a shell");
            for (int i = 2; i < 599; i++) asprintf(&list[i], "MANY%d=", i);
            CHILD(execve("/bin/sh", words, list));
            posix_spawnp(NULL, "sh", NULL, NULL, words, list);
            wait(&status);
            return status || execl("/absent", WORDS) != -1;
        }"#;
    bench.build("starter.c", source, "-lOpenCL");
    let run = bench.clwhy().words("--error-exitcode 0 ./starter").run();
    assert_eq!((run.only("zero-size").count, run.status), (10, 0));
}

#[test]
fn a_daemon_is_followed_after_its_parent_has_ended() {
    // The pipe closes when the parent is gone.
    let bench = Bench::of(&format!(
        r#"if (getenv("DAEMON")) {{ {FAULT} return 0; }}
        int ends[2];
        if (pipe(ends) || fork()) return 0;
        close(ends[1]);
        if (daemon(1, 0) || read(ends[0], host, 1)) _exit(1);
        setenv("DAEMON", "1", 1);
        execl("./main", "main", NULL);"#
    ));
    let run = bench.run_script("./main");
    run.assert_clean();
    assert_eq!(run.report.calls, 8);
    bench.run_script("WRONG=1 ./main").only("zero-size");
}

#[test]
fn a_job_that_runs_on_is_named_and_does_not_hold_up_the_run() {
    let bench = Bench::of("");
    let leaving = |job: &str| {
        let run = bench.run_script(&format!("{job} >/dev/null 2>&1 & echo $!; ./main"));
        let pid = Pid::from_raw(run.stdout.trim().parse().unwrap()).unwrap();
        kill_process(pid, Signal::KILL).unwrap();
        run
    };
    let run = leaving("mkfifo go; (read line <go; ./main)");
    assert_eq!(run.only("incomplete-check").notes, ["still running: `sh`"]);
    // clwhy knows `sleep` by its name as a job that will make no call.
    leaving("sleep 600").assert_clean();
}
