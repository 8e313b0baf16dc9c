//! What a crash's finding tells, and what is no crash.

use crate::harness::*;

fn behind_a_script(bench: &Bench) -> Run {
    bench.run_script("./main; echo $?")
}

#[test]
fn a_crash_behind_a_script_gives_its_signal_its_address_and_its_line() {
    let bench = Bench::of("clFinish(queue);\n*(volatile int *)0x18 = 1;");
    let run = behind_a_script(&bench);
    let crash = run.only("crash");
    assert_eq!(run.status, 1);
    assert_eq!(run.stdout, "139\n");
    assert_eq!(crash.line(), 3);
    crash.message.has("SIGSEGV");
    crash.notes().has("address 0x18");
}

#[test]
fn an_abort_and_an_overflow_of_the_stack_are_seen_behind_a_script_too() {
    for (statement, status) in [
        ("abort();", "134\n"),
        ("void *p = malloc(8); free(p); free(p);", "134\n"),
        ("deeper();", "139\n"),
    ] {
        let bench = Bench::with(
            "static int deeper(void) { return deeper() + 1; }",
            statement,
        );
        let run = behind_a_script(&bench);
        assert!(run.only("crash").stack[0].line.is_some(), "{}", run.stderr);
        assert_eq!(run.stdout, status);
    }
}

#[test]
fn a_child_that_only_fails_or_is_killed_has_not_crashed() {
    for statement in ["exit(139);", "_exit(3);", "raise(SIGTERM);"] {
        behind_a_script(&Bench::of(statement)).assert_clean();
    }
}

#[test]
fn the_programs_own_handlers_stay_as_they_are() {
    let bench = Bench::with(
        "static int counted; static void count(int number) { counted++; } static sigjmp_buf back; static void recover(int number) { signal(number, SIG_DFL); siglongjmp(back, 1); }",
        "struct sigaction action;
        signal(SIGSEGV, SIG_DFL);
        sigaction(SIGSEGV, NULL, &action);
        if (action.sa_handler != SIG_DFL || signal(SIGSEGV, recover) != SIG_DFL) return 9;
        if (!sigsetjmp(back, 1)) *(volatile int *)0 = 1;
        sigaction(SIGBUS, &(struct sigaction){.sa_handler = count, .sa_flags = SA_RESETHAND}, NULL);
        sigaction(SIGBUS, NULL, &action);
        if (action.sa_handler != count || !(action.sa_flags & SA_RESETHAND)) return 10;
        raise(SIGBUS);
        if (counted != 1 || signal(SIGBUS, SIG_IGN) != SIG_DFL) return 11;
        signal(SIGABRT, recover);
        if (!sigsetjmp(back, 1)) abort();",
    );
    bench.main("").run().assert_clean();
}

#[test]
fn the_last_calls_have_the_names_and_values_of_the_log() {
    let run = run(
        r#"cl_kernel kernel = build_kernel("kernel void scale(global float *x, float by) { x[0] *= by; }", "scale");
        cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 64, host, NULL);
        clEnqueueFillBuffer(queue, buffer, host, 4, 0, 64, 0, NULL, NULL);
        clFinish(queue);
        clReleaseMemObject(buffer);
        buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 64, host, NULL);
        clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
        clSetKernelArg(kernel, 1, 4, &(float){2.5});
        clEnqueueNDRangeKernel(queue, kernel, 2, NULL, (size_t[]){8, 2}, (size_t[]){4, 1}, 0, NULL, NULL);
        clFinish(queue);
        abort();"#,
    );
    let calls = run.only("crash").last_calls.iter();
    let arguments = Vec::from_iter(calls.flat_map(|it| it.arguments.iter().map(String::as_str)));
    for expected in [
        "command_queue=queue#1",
        "buffer=buffer#1",
        "kernel=kernel#1 \"scale\"",
        "arg_index=1 \"by\"",
        "arg_value=buffer#2",
        "arg_value=2.5",
        "global_work_size=[8, 2]",
        "local_work_size=[4, 1]",
    ] {
        assert!(
            arguments.contains(&expected),
            "no {expected} in {arguments:?}"
        );
    }
}

#[test]
fn a_jump_out_of_a_callback_is_no_crash_and_later_calls_are_checked() {
    let jump =
        "static jmp_buf back; static void jump(cl_mem buffer, void *none) { longjmp(back, 1); }";
    let leave = "cl_mem buffer = clCreateBuffer(context, 0, 64, NULL, NULL);
        clSetMemObjectDestructorCallback(buffer, jump, NULL);
        if (!setjmp(back)) clReleaseMemObject(buffer);";
    for rest in ["return 0;", ""] {
        Bench::with(jump, &format!("{leave} {rest}"))
            .main("")
            .run()
            .assert_clean();
    }
    let run = Bench::with(jump, &format!("{leave} clFlush(queue); abort();"))
        .main("")
        .run();
    assert_eq!(run.only("crash").call, None);
}

#[test]
fn a_second_threads_crash_is_seen_while_a_one_shot_handler_runs() {
    let bench = Bench::with("static sem_t handling;
        static void stall(int number) { sem_post(&handling); for (;;) pause(); }
        static void *fault(void *none) { return *(void *volatile *)none; }",
        "pthread_t thread;
        sem_init(&handling, 0, 0);
        sigaction(SIGSEGV, &(struct sigaction){.sa_handler = stall, .sa_flags = SA_RESETHAND}, NULL);
        pthread_create(&thread, NULL, fault, NULL);
        sem_wait(&handling);
        fault(NULL);");
    let run = behind_a_script(&bench);
    run.only("crash");
    assert_eq!(run.stdout, "139\n");
}
