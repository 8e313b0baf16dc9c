//! Leaks, and the pools and caches that look like them.

use crate::harness::*;
use clwhy_report::{Finding, Severity};

/// The line and the message of each alarm, by line.
fn leaks(run: &Run) -> Vec<(u32, &str)> {
    let alarms = run.alarms();
    let is_leak = |it: &&Finding| it.rule == "leak" && it.severity == Severity::Warning;
    assert!(alarms.iter().all(is_leak), "{}", run.stderr);
    let mut leaks = Vec::from_iter(alarms.iter().map(|it| (it.line(), &*it.message)));
    leaks.sort_unstable();
    leaks
}

#[test]
fn each_line_that_leaks_in_a_loop_is_one_warning_with_its_count_and_bytes() {
    let run = run(
        r#"const char *source = "kernel void k(global int *it) { *it = 1; }";
        cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL); clBuildProgram(program, 0, NULL, "", NULL, NULL);
        TIMES(40) {
            cl_mem buffer = BUFFER(1000);
            cl_kernel kernel = clCreateKernel(program, "k", NULL); ARG(kernel, 0, buffer); ENQUEUE(kernel, 1);
            cl_event done; clEnqueueMarkerWithWaitList(queue, 0, NULL, &done); if (i % 2) clReleaseEvent(done);
            cl_mem retained = BUFFER(10); clRetainMemObject(retained); WRITE(retained); clReleaseMemObject(retained);
            cl_mem parent = BUFFER(2000);
            WRITE(clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, 8}, NULL)); clReleaseMemObject(parent);
            clEnqueueSVMMemFill(queue, clSVMAlloc(context, CL_MEM_READ_WRITE, 64, 0), host, 1, 64, 0, NULL, NULL);
        }
        CLEAN_UP();"#,
    );
    let expected = [
        (5, "leaks 40 buffers, with 40000 bytes"),
        (6, "leaks 40 kernels"),
        (7, "leaks 20 events"),
        (8, "leaks 40 buffers, with 400 bytes"),
        (10, "leaks 40 sub-buffers, with 80000 bytes"),
        (11, "leaks 40 SVM blocks, with 2560 bytes"),
    ];
    assert_eq!(leaks(&run), expected, "{}", run.stderr);
    assert_eq!(run.status, 0);
}

#[test]
fn events_that_each_wait_for_the_last_leak_though_the_first_is_kept_for_timing() {
    let run = run("cl_event first, last;
        TIMES(300) { cl_event before = last; clEnqueueMarkerWithWaitList(queue, i > 0, i ? &before : NULL, &last); if (!i) first = last; }
        clWaitForEvents(1, &first);");
    assert_eq!(leaks(&run), [(3, "leaks 300 events")]);
}

#[test]
fn the_copies_of_an_unrolled_line_are_counted_together() {
    let run = run("cl_event done;
        #define STEP clEnqueueMarkerWithWaitList(queue, 0, NULL, &done);
        TIMES(50) { STEP STEP STEP }");
    assert_eq!(leaks(&run), [(4, "leaks 150 events")]);
}

#[test]
fn pools_caches_and_arrays_that_stay_in_use_are_one_note() {
    let run = run(
        r#"cl_mem pool[200], stack[200], cache[150], spare[200]; cl_event timed[500];
        TIMES(200) WRITE(pool[i] = BUFFER(64));
        TIMES(200) WRITE(stack[i] = BUFFER(64));
        TIMES(200) spare[i] = BUFFER(64);
        TIMES(150) { cache[i] = BUFFER(64); WRITE(cache[i]); WRITE(cache[i / 2]); }
        TIMES(500) { WRITE(pool[i % 3]); WRITE(stack[199]); WRITE(spare[0]); clEnqueueMarkerWithWaitList(queue, 0, NULL, &timed[i]); }
        clFinish(queue);
        TIMES(500) STATE(timed[i]);
        TIMES(500) clReleaseEvent(timed[i]);
        TIMES(12) clSVMAlloc(context, CL_MEM_READ_WRITE, 16, 0);
        CLEAN_UP();"#,
    );
    run.assert_clean();
    let [note] = &run.report.findings[..] else {
        panic!("{}", run.stderr)
    };
    assert_eq!((&*note.rule, note.related.len()), ("left-at-exit", 4));
    let unreleased = run.report.memory.unreleased.iter();
    assert_eq!(unreleased.map(|it| it.count).sum::<u64>(), 762);
}

#[test]
fn objects_of_any_kind_leak_though_they_were_never_used() {
    let run = run(r#"const char *source = "kernel void k(void) {}";
        TIMES(20) {
            clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
            clCreateCommandQueueWithProperties(context, device, NULL, NULL);
            clCreateProgramWithSource(context, 1, &source, NULL, NULL);
            clSVMAlloc(context, CL_MEM_READ_WRITE, 64, 0);
            cl_mem buffer = BUFFER(10); clRetainMemObject(buffer); clReleaseMemObject(buffer);
            if (i < 3) BUFFER(10);
        }
        CLEAN_UP();"#);
    let expected = [
        (4, "leaks 20 contexts"),
        (5, "leaks 20 command queues"),
        (6, "leaks 20 programs"),
        (7, "leaks 20 SVM blocks, with 1280 bytes"),
        (8, "leaks 20 buffers, with 200 bytes"),
    ];
    assert_eq!(leaks(&run), expected, "{}", run.stderr);
    assert_eq!(
        run.stderr.matches("20 of them were retained").count(),
        1,
        "{}",
        run.stderr
    );
}

#[test]
fn events_that_are_read_at_the_end_leak_if_the_clean_up_forgets_them() {
    let statements = "cl_event all[300];
        TIMES(300) clEnqueueMarkerWithWaitList(queue, 0, NULL, &all[i]);
        clWaitForEvents(300, all);";
    run(statements).assert_clean();
    assert_eq!(
        leaks(&run(&format!("{statements} CLEAN_UP();"))),
        [(3, "leaks 300 events")]
    );
}

#[test]
fn programs_of_one_source_leak_and_those_of_many_are_a_cache() {
    let run = run(r#"char text[64]; const char *source = text;
        #define COMPILE(n) sprintf(text, "int f%d(void);", n), clCompileProgram(clCreateProgramWithSource(context, 1, &source, NULL, NULL), 0, NULL, "", 0, NULL, NULL, NULL, NULL)
        TIMES(16) {
            COMPILE(0);
            COMPILE(i);
        }"#);
    assert_eq!(leaks(&run), [(5, "leaks 16 programs")]);
}

#[test]
fn what_an_interpreter_or_a_failing_program_leaves_is_no_leak() {
    let bench = Bench::of("TIMES(200) WRITE(BUFFER(64)); if (WRONG) exit(3);");
    assert_eq!(leaks(&bench.main("").run()).len(), 1);
    let failing = bench.main("").wrong().run();
    assert_eq!((leaks(&failing).len(), failing.status), (0, 3));
    std::fs::rename(bench.path("main"), bench.path("ruby3.1")).unwrap();
    bench.run(bench.path("ruby3.1")).assert_clean();
}

#[test]
fn a_leak_is_told_though_the_program_is_stopped() {
    let run = run("cl_event done;
        TIMES(20000) clEnqueueMarkerWithWaitList(queue, 0, NULL, &done);
        raise(SIGTERM);");
    assert_eq!(leaks(&run), [(3, "leaks at least 16380 events")]);
}

#[test]
fn a_line_that_leaks_for_several_callers_is_one_warning_that_names_them() {
    let helper = "static void mark(void) { cl_event done; clEnqueueMarkerWithWaitList(queue, 0, NULL, &done); }";
    let statements = "for (int i = 0; i < 100; i++) {\nmark();\nmark(); mark(); }";
    let run = Bench::with(helper, statements).main("").run();
    let leak = run.only("leak");
    assert_eq!(leak.message, "leaks 300 events");
    run.stderr
        .has_all(&["100 by way of main.c:3", "200 by way of main.c:4"]);
}

#[test]
fn events_that_a_running_function_holds_at_exit_are_no_leak() {
    let bench = Bench::new();
    let source = "#define CL_HPP_TARGET_OPENCL_VERSION 300
        #include <CL/opencl.hpp>
        int main(int count, char **) {
            static cl::Context context(CL_DEVICE_TYPE_ALL); static cl::CommandQueue queue(context);
            std::vector<cl::Event> events(300);
            for (auto &it : events) queue.enqueueMarkerWithWaitList(nullptr, &it);
            queue.finish();
            if (count == 1) exit(0);
            for (auto &it : events) it() = nullptr;
        }";
    let program = bench.build("app.cpp", source, "-lOpenCL");
    bench.run(&program).assert_clean();
    let dropped = bench.clwhy().words("./app drop").run();
    assert_eq!(leaks(&dropped), [(6, "leaks 300 events")]);

    let statements =
        "cl_event done; TIMES(300) clEnqueueMarkerWithWaitList(queue, 0, NULL, &done);";
    let tidy = run(&format!("{statements} CLEAN_UP(); exit(0);"));
    assert_eq!(leaks(&tidy), [(2, "leaks 300 events")]);
}
