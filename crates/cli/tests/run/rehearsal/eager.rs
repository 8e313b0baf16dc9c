use super::*;

const EAGER: &[&str] = &["--memory-limit", "8M", "--eager-alloc"];

#[test]
fn the_creating_call_fails_and_succeeds_again_after_a_release() {
    let run = run_with(
        &[],
        EAGER,
        "cl_mem first = buffer(4 * MIB); flat_image(1024, 1024); SAY(status);
        SAY(buffer(1) == NULL); SAY(status);
        flat_image(1, 1); SAY(status);
        clCreateBuffer(context, CL_MEM_ALLOC_HOST_PTR, MIB, NULL, &status); SAY(status);
        SAY(use(first));
        clReleaseMemObject(first);
        SAY(use(buffer(4 * MIB)));",
    );
    let errors = run.refused("0 1 -4 -4 0 0 0", &["device-memory-full"; 2]);
    assert_eq!(errors[0].call.as_deref(), Some("clCreateBuffer"));
    assert_eq!(errors[1].call.as_deref(), Some("clCreateImage"));
}

#[test]
fn contents_and_the_count_of_calls_stay_as_they_are() {
    const STATEMENTS: &str = r#"strcpy(host, "picture");
        cl_mem hidden = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR | CL_MEM_READ_ONLY | CL_MEM_HOST_NO_ACCESS, 7, "buffer", NULL);
        cl_mem picture = clCreateImage2D(context, CL_MEM_COPY_HOST_PTR, &(cl_image_format){CL_RGBA, CL_UNORM_INT8}, 2, 1, 0, host, NULL);
        cl_mem open = buffer(7);
        char text[2][8];
        clEnqueueCopyBuffer(queue, hidden, open, 0, 0, 7, 0, NULL, NULL);
        clEnqueueReadBuffer(queue, open, CL_TRUE, 0, 7, text[0], 0, NULL, NULL);
        clEnqueueReadImage(queue, picture, CL_TRUE, SIZES(0, 0, 0), SIZES(2, 1, 1), 0, 0, text[1], 0, NULL, NULL);
        printf("%s %s", text[0], text[1]);"#;
    let [eager, lazy] = [&["--eager-alloc"][..], &[]].map(|it| run_with(&[], it, STATEMENTS));
    eager.assert_clean();
    assert_eq!(eager.stdout, "buffer picture");
    assert_eq!(eager.report.calls, lazy.report.calls);
}

/// PoCL has no failure to put off, so a library below the probe puts one off for it.
#[test]
fn a_real_drivers_deferred_failure_comes_at_the_creating_call() {
    let bench = Bench::new();
    let source = format!("{}/deferring.c", crate::harness::PROGRAMS);
    let library = bench.compile(source.as_ref(), "deferring.so", &["-shared", "-fPIC"]);
    let program = bench.program(
        "#include \"rehearsal.h\"",
        "cl_mem small = buffer(MIB); SAY(status);
        cl_mem large = buffer(MIB + 1); SAY(status);
        if (large) SAY(clEnqueueCopyBuffer(queue, small, large, 0, 0, 4, 0, NULL, NULL));",
    );
    for (options, printed, call) in [
        (&[][..], "0 0 -4 ", "clEnqueueCopyBuffer"),
        (&["--eager-alloc"], "0 released -4 ", "clCreateBuffer"),
    ] {
        let mut clwhy = bench.clwhy();
        let run = bench.finish(
            clwhy
                .env("LD_PRELOAD", &library)
                .args(options)
                .arg("--")
                .arg(&program),
        );
        assert_eq!(run.stdout, printed, "{}", run.stderr);
        let calls: Vec<_> = run.alarms().iter().map(|it| it.call.as_deref()).collect();
        assert_eq!(calls, [Some(call)], "{}", run.stderr);
    }
}

#[test]
fn a_creation_does_not_wait_for_the_programs_commands() {
    let run = run_with(
        &[],
        EAGER,
        r#"cl_event gate = clCreateUserEvent(context, NULL);
        clEnqueueFillBuffer(queue, buffer(4), "a", 1, 0, 4, 1, &gate, NULL);
        clFlush(queue);
        buffer(MIB); SAY(status);
        clSetUserEventStatus(gate, CL_COMPLETE);"#,
    );
    run.refused("0", &[]);
}
