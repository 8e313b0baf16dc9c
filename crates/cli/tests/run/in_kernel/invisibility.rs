//! A correct program cannot tell that instrumented kernels run in the place of its kernels.

use super::*;

#[test]
fn queries_clones_events_threads_and_a_cached_binary_are_as_they_are_bare() {
    let bench = Bench::new();
    let program = compile(&bench, "kernel_unchanged.c");
    let bare = || bench.command(&program).succeed();
    let from_source = bare();
    std::fs::remove_file(bench.path("saved")).unwrap();

    let first = check(&bench, "");
    // An instrumented kernel's binary would have more parameters, and not run bare.
    let from_binary = bare();
    for (run, expected) in [(first, from_source), (check(&bench, "--deep"), from_binary)] {
        run.assert_clean();
        assert_eq!(run.stdout, expected);
        let reach = reach(&run);
        assert_eq!(reach.checked, 1);
        assert_eq!(reach.unchecked, 0);
        assert_eq!(reach.checked_launches, 208);
    }
}

#[test]
fn a_buffer_that_is_padded_as_a_sub_buffer_answers_as_a_buffer() {
    let bench = Bench::new();
    let program = compile(&bench, "kernel_unchanged.c");

    let bare = || bench.command(&program).envs(RUSTICL).succeed();
    // The first run saves a binary that clwhy does not know, and Rusticl's buffers are padded for that.
    bare();
    let run = clwhy(&bench).envs(RUSTICL).arg(&program).run();
    run.only("incomplete-check");
    assert!(reach(&run).kernels[0].guarded, "{}", run.stderr);
    assert_eq!(run.stdout, bare());
}

#[test]
fn a_launch_that_a_user_event_holds_back_for_ever_does_not_hold_up_the_exit() {
    let run = check_statements(
        "cl_event gate = clCreateUserEvent(context, NULL); cl_kernel kernel = prepare(build(SCATTER), \"fill\", ints(16), 0);
        clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(16), SIZES(16), 1, &gate, NULL); return 0;",
    );
    assert_eq!(reach(&run).unfinished_launches, 1);
    run.stderr.lacks("incomplete-check");
    run.stderr.has("1 launch failed or outlasted the program");
}

#[test]
fn a_linked_program_is_checked_in_each_of_its_sources() {
    let run = check_statements(
        r#"cl_program units[] = {from_source("void put(global int *to, int at); kernel void k(global int *out, int at) { put(out, at); }"),
            from_source("\nvoid put(global int *to, int at) { to[at] = 5; }")};
        for (int i = 0; i < 2; i++) clCompileProgram(units[i], 1, &device, "", 0, NULL, NULL, NULL, NULL);
        cl_program linked = clLinkProgram(context, 1, &device, "", 2, units, NULL, NULL, NULL);
        cl_mem out = ints(4);
        for (int at = 3; at < 5; at++) launch(prepare(linked, "k", out, at), 1, 1);
        printf("%d", element(out, 3));"#,
    );
    let finding = run.only("out-of-bounds");
    assert_eq!((finding.count, &*run.stdout), (1, "5"));
    assert_eq!(finding.kernel.as_ref().unwrap().line, Some(2));
}

#[test]
fn a_launch_from_a_callback_or_behind_one_that_waits_for_the_program_does_not_hang() {
    let callbacks = "static cl_kernel kernel; static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER; static _Atomic int calls;
        static void CL_CALLBACK again(cl_event event, cl_int state, void *data) {
            pthread_mutex_lock(&guard); enqueue(kernel, 16, 16); clFlush(queue); calls++; pthread_mutex_unlock(&guard); }";
    let bench = Bench::with(
        callbacks,
        r#"cl_mem values = ints(16); cl_event first, gate = clCreateUserEvent(context, NULL);
        kernel = prepare(build(SCATTER), "fill", values, 5);
        pthread_mutex_lock(&guard);
        clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(16), SIZES(16), 1, &gate, &first);
        clSetEventCallback(first, CL_COMPLETE, again, NULL); clSetUserEventStatus(gate, CL_COMPLETE);
        enqueue(kernel, 16, 16);
        pthread_mutex_unlock(&guard);
        AWAIT(calls);
        printf("%d", element(values, 15)); clReleaseEvent(first); clReleaseEvent(gate);"#,
    );
    let run = check(&bench, "");
    run.assert_clean();
    assert_eq!((&*run.stdout, reach(&run).checked_launches), ("5", 3));
}
