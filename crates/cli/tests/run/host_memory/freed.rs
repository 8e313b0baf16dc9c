use super::{passes, passes_with, trips, trips_with};

const RULE: &str = "host-memory-freed";

#[test]
fn every_way_to_give_memory_up_is_shown_at_its_line() {
    let pages = "mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)";
    for (allocation, release, told) in [
        ("malloc(64)", "free(p)", "5: freed here"),
        (
            "malloc(4096)",
            "p = realloc(p, 1 << 20)",
            "5: reallocated here",
        ),
        (pages, "munmap(p, 4096)", "5: unmapped here"),
    ] {
        let program = format!(
            "char *p = {allocation};
            clEnqueueReadBuffer(queue, zeros(32), CL_FALSE, 0, 32, p + 32, HELD);
            finish_unless_wrong();
            {release};"
        );
        trips(RULE, &program)
            .says("3: clEnqueueReadBuffer transfers 32 bytes into")
            .says(told);
    }
}

#[test]
fn a_wait_for_something_else_does_not_count() {
    let program =
        "cl_mem first = zeros(64), second = zeros(64); char *p = calloc(1, 64); cl_event earlier;
        clEnqueueWriteBuffer(queue, first, CL_FALSE, 0, 64, host, 0, NULL, &earlier);
        clEnqueueWriteBuffer(queue, second, CL_FALSE, 0, 64, p, HELD);
        clWaitForEvents(1, &earlier);
        clFinish(new_queue());
        finish_unless_wrong();
        free(p);";
    trips(RULE, program).says("4: clEnqueueWriteBuffer");
}

#[test]
fn a_variable_is_gone_once_its_function_returns() {
    let upload = "static void upload(cl_mem buffer) {
        int values[16] = {0};
        clEnqueueWriteBuffer(queue, buffer, !WRONG, 0, sizeof values, values, NO_EVENTS);
    }";
    trips_with(RULE, upload, "upload(zeros(64));").says("is on the stack");
}

#[test]
fn every_way_to_learn_of_the_end_lets_the_memory_go() {
    let definitions = "static _Atomic int done;
        static void CL_CALLBACK free_it(cl_event event, cl_int state, void *p) { free(p); done = 1; }
        static void CL_CALLBACK destroyed(cl_mem buffer, void *p) { free(p); done = 1; }
        static void *finish(void *none) { clFinish(queue); return none; }
        #define WRITE p = calloc(1, 64); done = 0; clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 64, p, 0, NULL, &event); clFlush(queue)";
    let program = "cl_mem buffer = zeros(64); char *p; cl_event event; pthread_t thread;
        WRITE; clWaitForEvents(1, &event); free(p);
        WRITE; clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, host, NO_EVENTS); free(p);
        WRITE; while (STATE(event) > 0) {} free(p);
        WRITE; clSetEventCallback(event, CL_COMPLETE, free_it, p); AWAIT(done);
        WRITE; pthread_create(&thread, NULL, finish, NULL); pthread_join(thread, NULL); free(p);
        cl_command_queue other = new_queue();
        WRITE; clEnqueueMarkerWithWaitList(other, 1, &event, NULL); clFinish(other); free(p);
        p = calloc(1, 64); done = 0;
        cl_mem lent = on_host(0, 64, p);
        clSetMemObjectDestructorCallback(lent, destroyed, p);
        clEnqueueCopyBuffer(queue, lent, buffer, 0, 0, 64, NO_EVENTS);
        clReleaseMemObject(lent); clFlush(queue);
        AWAIT(done);";
    passes_with(definitions, program);
}

#[test]
fn a_buffers_host_memory_must_outlast_its_launches() {
    let before = "int *values = calloc(16, 4);
        cl_kernel kernel = reader_of(on_host(0, 64, values));
        if (WRONG) free(values);
        clEnqueueTask(queue, kernel, HELD);
        finish_unless_wrong();";
    trips(RULE, before)
        .says("freed before a launch of kernel `first`")
        .says("4: freed here")
        .says("5: used here");
    let during = "int *values = calloc(1024, 4);
        cl_mem whole = on_host(0, 4096, values);
        cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, 64}, NULL);
        clEnqueueTask(queue, reader_of(part), HELD);
        clReleaseMemObject(part); clReleaseMemObject(whole);
        finish_unless_wrong();
        free(values);";
    trips(RULE, during).says("freed while a launch of kernel `first` may still use it");
}

#[test]
fn a_buffer_on_a_variable_must_be_waited_for_before_its_function_returns() {
    let launch = "static void start(void) {
        int values[16] = {0};
        clEnqueueTask(queue, reader_of(on_host(CL_MEM_READ_ONLY, 64, values)), NO_EVENTS);
        if (!WRONG) clFinish(queue);
    }";
    trips_with(RULE, launch, "start();").says("is on the stack");
}

#[test]
fn only_an_unmap_after_writing_needs_the_host_memory() {
    let program = "int *values = calloc(16, 4);
        cl_mem buffer = on_host(0, 64, values);
        void *mapped = clEnqueueMapBuffer(queue, buffer, CL_TRUE, WRONG ? CL_MAP_WRITE : CL_MAP_READ, 0, 64, NO_EVENTS, NULL);
        clEnqueueUnmapMemObject(queue, buffer, mapped, HELD);
        free(values);
        finish_unless_wrong();";
    trips(RULE, program).says("while clEnqueueUnmapMemObject may still use it");
}

#[test]
fn an_idle_buffers_memory_may_go_first_and_its_address_may_serve_the_next() {
    passes(
        "cl_kernel kernel = reader();
        for (int round = 0; round < 100; round++) {
            int *values = malloc(64);
            memset(values, round, 64);
            cl_mem buffer = on_host(CL_MEM_READ_ONLY, 64, values);
            clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
            clEnqueueTask(queue, kernel, NO_EVENTS);
            clFinish(queue);
            free(values);
            if (round % 2) clReleaseMemObject(buffer);
        }",
    );
}

#[test]
fn a_read_may_be_waited_for_as_late_as_an_exit_handler() {
    let definitions =
        "__attribute__((destructor)) static void late(void) { if (!WRONG) clFinish(queue); }";
    let program = "clEnqueueReadBuffer(queue, zeros(64), CL_FALSE, 0, 64, host, NO_EVENTS);
        return 0;";
    trips_with("read-not-awaited", definitions, program)
        .says("2: clEnqueueReadBuffer starts a non-blocking read of 64 bytes");
}

#[test]
fn a_transfer_is_watched_behind_any_number_of_later_ones() {
    let program = "char *first = calloc(1, 64); cl_mem buffer = zeros(1000);
        clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 64, first, HELD);
        for (int i = 0; i < 1000; i++) clEnqueueWriteBuffer(queue, buffer, CL_FALSE, i, 1, host + i, NO_EVENTS);
        finish_unless_wrong();
        free(first);";
    trips(RULE, program).says("3: clEnqueueWriteBuffer");
}
