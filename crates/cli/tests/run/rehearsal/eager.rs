use super::*;

const EAGER: &str = "--memory-limit 8M --eager-alloc";

#[test]
fn the_creating_call_fails_and_succeeds_again_after_a_release() {
    let bench = Bench::of(
        "cl_mem first = BUFFER(4 * MIB); flat_image(1024, 1024, NULL); SAY(status);
        SAY(BUFFER(1) == NULL); SAY(status);
        flat_image(1, 1, NULL); SAY(status);
        clCreateBuffer(context, CL_MEM_ALLOC_HOST_PTR, MIB, NULL, &status); SAY(status);
        SAY(WRITE(first));
        clReleaseMemObject(first);
        SAY(WRITE(BUFFER(4 * MIB)));",
    );
    let run = bench.main(EAGER).run();
    let errors = run.refused("0 1 -4 -4 0 0 0", &["device-memory-full"; 2]);
    assert_eq!(errors[0].call.as_deref(), Some("clCreateBuffer"));
    assert_eq!(errors[1].call.as_deref(), Some("clCreateImage"));
}

#[test]
fn contents_and_the_count_of_calls_stay_as_they_are() {
    const STATEMENTS: &str = r#"strcpy(host, "picture");
        cl_mem hidden = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR | CL_MEM_READ_ONLY | CL_MEM_HOST_NO_ACCESS, 7, "buffer", NULL);
        cl_mem picture = clCreateImage2D(context, CL_MEM_COPY_HOST_PTR, &(cl_image_format){CL_RGBA, CL_UNORM_INT8}, 2, 1, 0, host, NULL);
        cl_mem open = BUFFER(7);
        char text[2][8];
        clEnqueueCopyBuffer(queue, hidden, open, 0, 0, 7, 0, NULL, NULL);
        clEnqueueReadBuffer(queue, open, CL_TRUE, 0, 7, text[0], 0, NULL, NULL);
        clEnqueueReadImage(queue, picture, CL_TRUE, SIZES(0, 0, 0), SIZES(2, 1, 1), 0, 0, text[1], 0, NULL, NULL);
        printf("%s %s", text[0], text[1]);"#;
    let [eager, lazy] = ["--eager-alloc", ""].map(|it| Bench::of(STATEMENTS).main(it).run());
    eager.assert_clean();
    assert_eq!(eager.stdout, "buffer picture");
    assert_eq!(eager.report.calls, lazy.report.calls);
}

/// PoCL has no failure to put off, so a library below the probe puts one off for it.
#[test]
fn a_real_drivers_deferred_failure_comes_at_the_creating_call() {
    let bench = Bench::of(
        "cl_mem small = BUFFER(MIB); SAY(status);
        cl_mem large = BUFFER(MIB + 1); SAY(status);
        if (large) SAY(clEnqueueCopyBuffer(queue, small, large, 0, 0, 4, 0, NULL, NULL));",
    );
    let library = bench.library(program_file("deferring.c"), "");
    for (options, printed, call) in [
        ("", "0 0 -4 ", "clEnqueueCopyBuffer"),
        ("--eager-alloc", "0 released -4 ", "clCreateBuffer"),
    ] {
        let run = bench.main(options).env("LD_PRELOAD", &library).run();
        assert_eq!(run.stdout, printed, "{}", run.stderr);
        let calls: Vec<_> = run.alarms().iter().map(|it| it.call.as_deref()).collect();
        assert_eq!(calls, [Some(call)], "{}", run.stderr);
    }
}

#[test]
fn a_creation_does_not_wait_for_the_programs_commands() {
    let bench = Bench::of(
        r#"cl_event gate = clCreateUserEvent(context, NULL);
        clEnqueueFillBuffer(queue, BUFFER(4), "a", 1, 0, 4, 1, &gate, NULL);
        clFlush(queue);
        BUFFER(MIB); SAY(status);
        clSetUserEventStatus(gate, CL_COMPLETE);"#,
    );
    let run = bench.main(EAGER).run();
    run.refused("0", &[]);
}
