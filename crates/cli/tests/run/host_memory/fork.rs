use super::{passes, passes_with, trips};

const RULE: &str = "used-after-fork";

#[test]
fn a_childs_command_points_to_the_object_from_before_the_fork() {
    let program = "cl_mem buffer = clCreateBuffer(context, 0, 64, NULL, NULL);
        cl_command_queue mine = clCreateCommandQueue(context, device, 0, NULL);
        if (fork() == 0) _exit(WRONG && clEnqueueFillBuffer(mine, buffer, host, 1, 0, 64, HELD));
        wait(NULL);";
    trips(RULE, program)
        .says("4: clEnqueueFillBuffer")
        .says("3: command queue created here, before the fork");
}

#[test]
fn a_new_queue_in_an_inherited_context_is_no_better() {
    let program = "if (fork() == 0)
            _exit(WRONG && clEnqueueMarkerWithWaitList(clCreateCommandQueue(context, device, 0, NULL), HELD));
        wait(NULL);";
    trips(RULE, program).says("uses a context from before fork");
}

#[test]
fn a_child_may_free_and_release_what_the_parent_still_uses() {
    passes(
        "char *p = calloc(1, 64); cl_mem idle = zeros(64);
        clEnqueueReadBuffer(queue, zeros(64), CL_FALSE, 0, 64, p, HELD);
        clRetainMemObject(idle);
        if (fork() == 0) { free(p); clReleaseMemObject(idle); _exit(0); }
        wait(NULL);
        finish_unless_wrong();",
    );
}

#[test]
fn a_childs_own_transfers_are_watched() {
    let program = "if (fork() == 0) {
            open_device(); char *p = calloc(1, 64);
            clEnqueueWriteBuffer(queue, zeros(64), CL_FALSE, 0, 64, p, HELD);
            if (WRONG) free(p);
            _exit(0);
        }
        wait(NULL);";
    trips("host-memory-freed", program).says("4: clEnqueueWriteBuffer");
}

#[test]
fn a_fork_amid_allocating_threads_leaves_the_child_a_working_heap() {
    let churn = "static void *churn(void *none) { for (size_t n = 1;; n += 997) free(malloc(n % 300000)); }";
    let program = "pthread_t thread; int ending;
        pthread_create(&thread, NULL, churn, NULL);
        for (int round = 0; round < 50; round++) {
            if (fork() == 0) { for (int n = 1; n < 1 << 24; n *= 2) free(malloc(n)); _exit(0); }
            if (wait(&ending) < 0 || ending) return 1;
        }";
    passes_with(churn, program);
}
