use super::*;

use clwhy_report::Severity;
use rustix::process::{Signal, kill_process};

const UNSET: &str = "unset-user-event";
const UNFLUSHED: &str = "unflushed-command";

impl Program {
    /// Runs it until clwhy prints these words. Then it is interrupted, or its input ends.
    fn run_until(&self, words: &str, interrupts: bool) -> Run {
        self.bench.main("").wrong().run_while(|job| {
            job.wait_for(words);
            if interrupts {
                kill_process(job.pid(), Signal::TERM).unwrap();
            }
        })
    }

    /// It hangs, and clwhy says why in a finding that starts so.
    #[track_caller]
    fn hangs(&self, start: &str, rule: &str) -> String {
        let run = self.run_until(start, true);
        self.assert_places(run.only(rule), &format!("{:#?}", run.report));
        self.run_mended().assert_clean();
        run.only(rule).message.clone()
    }
}

/// Completes the user event once the input ends.
const OPENER: &str = "static void *open_late(void *gate) { getchar(); clSetUserEventStatus(gate, CL_COMPLETE); return NULL; }";

#[test]
fn a_wait_behind_a_user_event_is_an_error_once_every_thread_is_blocked() {
    let message = Program::new(
        "cl_event gate = clCreateUserEvent(context, NULL), marker; // there
        clEnqueueMarkerWithWaitList(other, 1, &gate, &marker); // there
        clFlush(other);
        clEnqueueBarrierWithWaitList(queue, 1, &marker, NULL);
        if (MENDED) clSetUserEventStatus(gate, CL_COMPLETE);
        clFinish(queue); // here",
    )
    .hangs("error[unset-user-event]", UNSET);
    message.has("no thread is left");
}

#[test]
fn a_user_event_that_was_released_can_be_completed_by_no_thread() {
    // A thread that sleeps for a time will wake, so it is not blocked for good.
    Program::with(
        "static void *tick(void *none) { for (;;) sleep(1); }",
        "pthread_t thread; pthread_create(&thread, NULL, tick, NULL);
        cl_event gate = clCreateUserEvent(context, NULL); // there
        clEnqueueMarkerWithWaitList(queue, 1, &gate, NULL);
        if (MENDED) clSetUserEventStatus(gate, CL_COMPLETE);
        clReleaseEvent(gate); // there
        fetch(queue, buffer, 0, 4); // here",
    )
    .hangs("error[unset-user-event]", UNSET);
}

#[test]
fn a_wait_that_another_thread_may_end_is_a_note() {
    let program = Program::with(
        OPENER,
        "cl_event gate = clCreateUserEvent(context, NULL); // there
        pthread_t thread; pthread_create(&thread, NULL, open_late, gate);
        clWaitForEvents(1, &gate); // here
        pthread_join(thread, NULL);",
    );
    let run = program.run_until("note[long-wait]", false);
    run.assert_clean();
    program.assert_places(&run.report.findings[0], &run.stderr);
}

#[test]
fn a_loop_that_polls_for_a_user_event_is_a_wait_too() {
    let program = Program::new(
        "cl_event gate = clCreateUserEvent(context, NULL), marker; // there
        clEnqueueMarkerWithWaitList(queue, 1, &gate, &marker); clFlush(queue);
        if (MENDED) clSetUserEventStatus(gate, CL_COMPLETE);
        while (STATE(marker) > 0) usleep(1000); // here",
    );
    program.hangs("note[long-wait]", UNSET).has("likely");
}

#[test]
fn a_long_wait_names_the_launch_that_it_waits_for() {
    let program = Program::with(
        "static void stall(void *none) { getchar(); }",
        "clEnqueueNativeKernel(queue, stall, NULL, 0, 0, NULL, NULL, NO_EVENTS);
        start(queue, \"fill\", buffer, 1, ITEMS); // there
        clFinish(queue); // here",
    );
    let run = program.run_until("note[long-wait]", false);
    run.assert_clean();
    let note = &run.report.findings[0];
    program.assert_places(note, &run.stderr);
    note.message.has("2 earlier commands");
}

#[test]
fn a_call_that_waits_for_no_command_is_told_of_as_well() {
    let program = Program::with(
        "static void CL_CALLBACK stall(cl_mem buffer, void *none) { getchar(); }",
        "clSetMemObjectDestructorCallback(buffer, stall, NULL);
        clReleaseMemObject(buffer); // here",
    );
    let run = program.run_until("note[long-wait]", false);
    run.assert_clean();
    program.assert_places(&run.report.findings[0], &run.stderr);
}

#[test]
fn a_wait_on_one_queue_does_not_flush_another() {
    let finding = Program::new(
        "cl_event filled;
        clEnqueueFillBuffer(queue, buffer, \"x\", 1, 0, 64, 0, NULL, &filled); // there
        clEnqueueMarkerWithWaitList(other, 1, &filled, NULL); // here
        if (MENDED) clFlush(queue);
        clFinish(other); // there",
    )
    .trips(UNFLUSHED, &["clFlush"]);
    assert_eq!(finding.severity, Severity::Warning);
}

#[test]
fn a_blocking_command_a_wait_for_an_event_and_a_release_all_flush() {
    Program::new(
        "for (int way = 0; way < 3; way++) {
            cl_command_queue third = new_queue(); cl_event filled;
            clEnqueueFillBuffer(third, buffer, \"x\", 1, 0, 64, 0, NULL, &filled);
            clEnqueueMarkerWithWaitList(other, 1, &filled, NULL);
            if (way == 0) fetch(third, buffer, 0, 4);
            if (way == 1) clWaitForEvents(1, &filled);
            if (way == 2) clReleaseCommandQueue(third);
            clFinish(other);
        }",
    )
    .is_silent();
}

/// The command cannot end before so many queries have returned.
fn polling(queries: u32, afterwards: &str) -> Program {
    Program::with(
        "static sem_t asked; static void stall(void *none) { sem_wait(&asked); }",
        &format!(
            "sem_init(&asked, 0, 0); cl_event stalled; int polls = 0;
            clEnqueueNativeKernel(queue, stall, NULL, 0, 0, NULL, NULL, 0, NULL, &stalled); // there
            if (MENDED) clFlush(queue);
            do {{ STATE(stalled); if (++polls == {queries}) sem_post(&asked); }} while (status > 0); // here
            {afterwards}"
        ),
    )
}

#[test]
fn polling_flushes_nothing() {
    for afterwards in ["clReleaseEvent(stalled);", "exit(0);"] {
        polling(20, afterwards).trips(UNFLUSHED, &["polls"]);
    }
}

#[test]
fn polls_that_give_up_before_the_end_need_no_flush() {
    Program::with(
        "static sem_t asked; static void stall(void *none) { sem_wait(&asked); }",
        "sem_init(&asked, 0, 0); cl_event stalled;
        clEnqueueNativeKernel(queue, stall, NULL, 0, 0, NULL, NULL, 0, NULL, &stalled);
        for (int i = 0; i < 2000; i++) STATE(stalled);
        sem_post(&asked);",
    )
    .is_silent();
}

#[test]
fn a_loop_that_sees_the_end_within_a_few_queries_is_a_note() {
    // A later command tells when the first has ended, with no call.
    Program::with(
        "static sem_t asked, over; static void stall(void *none) { sem_wait(&asked); } static void tell(void *none) { sem_post(&over); }",
        "sem_init(&asked, 0, 0); sem_init(&over, 0, 0); cl_event stalled;
        clEnqueueNativeKernel(queue, stall, NULL, 0, 0, NULL, NULL, 0, NULL, &stalled); // there
        clEnqueueNativeKernel(queue, tell, NULL, 0, 0, NULL, NULL, NO_EVENTS);
        for (int i = 0; i < 2; i++) {
            STATE(stalled); // here
            if (i == 0) sem_post(&asked), sem_wait(&over);
        }
        clReleaseEvent(stalled);",
    )
    .is_noted(UNFLUSHED);
}

#[test]
fn polls_that_a_wait_follows_need_no_flush() {
    for afterwards in ["clWaitForEvents(1, &stalled);", "clFinish(queue);"] {
        polling(2000, &format!("{afterwards} clReleaseEvent(stalled);")).is_silent();
    }
}

#[test]
fn a_wait_for_what_a_callback_does_needs_its_command_flushed() {
    for wait in [
        "clWaitForEvents(1, &ready);",
        "clEnqueueMarkerWithWaitList(other, 1, &ready, NULL); clFinish(other);",
    ] {
        Program::with(
            "static cl_event ready;
            static void CL_CALLBACK announce(cl_event event, cl_int state, void *none) { clSetUserEventStatus(ready, state); }",
            &format!(
                "cl_event filled; ready = clCreateUserEvent(context, NULL);
                clEnqueueFillBuffer(queue, buffer, \"x\", 1, 0, 64, 0, NULL, &filled); // there
                clSetEventCallback(filled, CL_COMPLETE, announce, NULL); // there
                if (MENDED) clFlush(queue);
                {wait} // here"
            ),
        )
        .trips(UNFLUSHED, &["callback of a clEnqueueFillBuffer"]);
    }
}

#[test]
fn the_callback_of_an_unflushed_command_is_not_blamed_for_what_another_does() {
    Program::with(
        "static cl_event ready;
        static void CL_CALLBACK announce(cl_event event, cl_int state, void *wanted) { if (wanted) clSetUserEventStatus(ready, state); }",
        "cl_event filled; ready = clCreateUserEvent(context, NULL);
        clEnqueueFillBuffer(queue, buffer, \"x\", 1, 0, 64, 0, NULL, &filled);
        clSetEventCallback(filled, CL_COMPLETE, announce, NULL);
        clSetEventCallback(fill(other, zeros(BYTES), 0, 64), CL_COMPLETE, announce, &ready);
        clWaitForEvents(1, &ready);",
    )
    .is_silent();
}

#[test]
fn one_look_at_a_status_is_no_wait() {
    Program::new(
        "cl_event filled;
        clEnqueueFillBuffer(queue, buffer, \"x\", 1, 0, 64, 0, NULL, &filled);
        STATE(filled);",
    )
    .is_silent();
}
