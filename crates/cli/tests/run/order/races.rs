use super::Program;
use clwhy_report::Severity;

const RACE: &str = "command-race";

#[test]
fn transfers_on_two_queues_race_for_one_shared_byte() {
    let finding = Program::new(
        "fill(queue, buffer, 0, 513 - MENDED); // there
        fetch(other, buffer, 512, 512); // here",
    )
    .trips(RACE, &["different queues", "1 byte: 512..513"]);
    assert_eq!(finding.severity, Severity::Error);
}

#[test]
fn a_marker_orders_nothing_on_an_out_of_order_queue_and_a_barrier_does() {
    Program::new(
        "other = loose_queue();
        fill(other, buffer, 0, BYTES); // there
        (MENDED ? clEnqueueBarrierWithWaitList : clEnqueueMarkerWithWaitList)(other, NO_EVENTS);
        fetch(other, buffer, 0, BYTES); // here",
    )
    .trips(RACE, &["out-of-order"]);
}

#[test]
fn a_blocking_command_of_an_out_of_order_queue_ends_only_itself() {
    Program::new(
        "if (WRONG) other = loose_queue();
        fill(other, buffer, 0, BYTES); // there
        fetch(other, zeros(BYTES), 0, BYTES);
        fetch(queue, buffer, 0, BYTES); // here",
    )
    .trips(RACE, &[]);
}

#[test]
fn an_earlier_commands_event_does_not_stand_for_a_later_one() {
    Program::new(
        "cl_event first = fill(queue, buffer, 0, 64);
        cl_event second = fill(queue, buffer, 0, 64); // there
        clWaitForEvents(1, MENDED ? &second : &first);
        fill(other, buffer, 0, 64); // here",
    )
    .trips(RACE, &[]);
}

#[test]
fn a_write_races_with_an_earlier_read() {
    Program::new(
        "cl_event copied;
        clEnqueueCopyBuffer(queue, buffer, zeros(BYTES), 0, 0, BYTES, 0, NULL, &copied); // there
        clFlush(queue);
        clEnqueueWriteBuffer(other, buffer, CL_TRUE, 0, 4, host, MENDED_BY(copied), NULL); // here",
    )
    .trips(RACE, &["clEnqueueCopyBuffer that reads"]);
}

#[test]
fn sub_buffers_race_where_they_overlap() {
    Program::new(
        "fill(queue, part_of(buffer, 0, MENDED ? 512 : 640), 0, MENDED ? 512 : 640); // there
        fetch(other, part_of(buffer, 512, 512), 0, 512); // here",
    )
    .trips(RACE, &["512..640 of the buffer that holds both"]);
}

#[test]
fn rectangles_may_interleave_but_not_meet() {
    Program::new(
        "clEnqueueWriteBufferRect(queue, buffer, CL_FALSE, SIZES(0, 0, 0), SIZES(0, 0, 0), SIZES(17 - MENDED, 8, 1), 32, 0, 0, 0, host + 4096, NO_EVENTS); // there
        clEnqueueReadBufferRect(other, buffer, CL_TRUE, SIZES(16, 2, 0), SIZES(0, 0, 0), SIZES(16, 8, 1), 32, 0, 0, 0, host, NO_EVENTS); // here",
    )
    .trips(RACE, &["first overlap at byte 80"]);
}

#[test]
fn regions_of_an_image_race_where_they_share_a_pixel() {
    Program::new(
        "cl_mem image = flat_image(16, 16, host);
        clEnqueueWriteImage(queue, image, CL_FALSE, SIZES(0, 0, 0), SIZES(9 - MENDED, 16, 1), 0, 0, host + 4096, NO_EVENTS); // there
        clEnqueueReadImage(other, image, CL_TRUE, SIZES(8, 0, 0), SIZES(8, 16, 1), 0, 0, host, NO_EVENTS); // here",
    )
    .trips(RACE, &["of an image"]);
}

#[test]
fn an_image_races_with_the_buffer_that_it_is_made_from() {
    Program::new(
        "cl_mem image = new_image((cl_image_desc){CL_MEM_OBJECT_IMAGE1D_BUFFER, ITEMS, .buffer = buffer}, NULL);
        fill(queue, buffer, 0, MENDED ? 400 : 404); // there
        clEnqueueReadImage(other, image, CL_TRUE, SIZES(100, 0, 0), SIZES(8, 1, 1), 0, 0, host, NO_EVENTS); // here",
    )
    .trips(RACE, &["400..404"]);
}

#[test]
fn commands_race_in_an_svm_block() {
    Program::new(
        "char *block = clSVMAlloc(context, CL_MEM_READ_WRITE, BYTES, 0);
        clEnqueueSVMMemcpy(queue, CL_TRUE, block, host, BYTES, NO_EVENTS);
        clEnqueueSVMMemFill(queue, block, \"x\", 1, MENDED ? 256 : 512, NO_EVENTS); // there
        clEnqueueSVMMemcpy(other, CL_TRUE, host, block + 256, 64, NO_EVENTS); // here",
    )
    .trips(RACE, &["SVM block", "256..320"]);
}

#[test]
fn transfers_race_in_host_memory() {
    Program::new(
        "cl_event read;
        clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, 64, host + 4096, 0, NULL, &read); // there
        clFlush(queue);
        clEnqueueWriteBuffer(other, zeros(BYTES), CL_TRUE, 0, 64, host + 4128, MENDED_BY(read), NULL); // here",
    )
    .trips(RACE, &["host memory", "32 bytes"]);
}

#[test]
fn a_map_races_like_a_read() {
    Program::new(
        "cl_event filled = fill(queue, buffer, 0, BYTES); // there
        void *view = clEnqueueMapBuffer(other, buffer, CL_TRUE, CL_MAP_READ, 0, 64, MENDED_BY(filled), NULL, NULL); // here
        clEnqueueUnmapMemObject(other, buffer, view, NO_EVENTS);",
    )
    .trips(RACE, &[]);
}

#[test]
fn commands_behind_one_user_event_race_unless_one_is_let_end_first() {
    Program::new(
        "cl_event gate = clCreateUserEvent(context, NULL);
        clEnqueueFillBuffer(queue, buffer, \"x\", 1, 0, 64, 1, &gate, NULL); // there
        clEnqueueFillBuffer(other, buffer, \"y\", 1, 0, 64, WRONG, MENDED ? NULL : &gate, NULL); // here
        if (MENDED) clFinish(other);
        clSetUserEventStatus(gate, CL_COMPLETE);",
    )
    .trips(RACE, &[]);
}

#[test]
fn a_callback_or_a_status_may_tell_the_program_of_an_end() {
    Program::with(
        "static void CL_CALLBACK post(cl_event event, cl_int state, void *semaphore) { sem_post(semaphore); }",
        "sem_t done; sem_init(&done, 0, 0);
        clSetEventCallback(fill(queue, buffer, 0, BYTES), CL_COMPLETE, post, &done);
        sem_wait(&done);
        cl_event filled = fill(other, buffer, 0, BYTES);
        while (STATE(filled) > 0) {}
        fetch(queue, buffer, 0, BYTES);",
    )
    .is_silent();
}

#[test]
fn a_race_that_recurs_is_one_finding() {
    let finding = Program::new(
        "for (int round = 0; round < 500; round++) {
            cl_event filled = fill(queue, buffer, 0, 64);
            if (MENDED) clWaitForEvents(1, &filled);
            fetch(other, buffer, 0, 64); // here
            clFinish(queue);
            clReleaseEvent(filled);
        }",
    )
    .trips(RACE, &[]);
    assert_eq!(finding.count, 500);
}

#[test]
fn a_race_is_found_behind_any_number_of_later_uses() {
    for queue in ["new_queue", "loose_queue"] {
        Program::new(&format!(
            "other = {queue}();
            cl_event first = fill(other, buffer, 0, 1); // there
            for (int byte = 1; byte < BYTES; byte++) clReleaseEvent(fill(other, buffer, byte, 1));
            if (MENDED) clWaitForEvents(1, &first);
            fetch(queue, buffer, 0, 1); // here"
        ))
        .trips(RACE, &[]);
    }
}

#[test]
fn commands_race_behind_any_number_of_independent_ones() {
    Program::new(
        "other = loose_queue();
        for (int byte = 4; byte < 100; byte++) clReleaseEvent(fill(other, buffer, byte, 1));
        cl_event filled = fill(other, buffer, 0, 4); // there
        clEnqueueReadBuffer(other, buffer, CL_TRUE, 0, 4, host, MENDED_BY(filled), NULL); // here",
    )
    .trips(RACE, &[]);
}

#[test]
fn commands_race_behind_any_number_of_user_events() {
    Program::new(
        "cl_event gates[40];
        for (int i = 0; i < 40; i++) gates[i] = clCreateUserEvent(context, NULL);
        clEnqueueMarkerWithWaitList(queue, 40, gates, NULL);
        for (int i = 0; i < 40; i++) clSetUserEventStatus(gates[i], CL_COMPLETE);
        fill(queue, buffer, 0, 64); // there
        if (MENDED) clFinish(queue);
        fetch(other, buffer, 0, 64); // here",
    )
    .trips(RACE, &[]);
}

#[test]
fn transfers_of_two_contexts_race_in_host_memory() {
    Program::new(
        "clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, 64, host + 4096, NO_EVENTS); // there
        if (MENDED) clFinish(queue);
        context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
        clEnqueueWriteBuffer(new_queue(), zeros(BYTES), CL_TRUE, 0, 64, host + 4096, NO_EVENTS); // here",
    )
    .trips(RACE, &["host memory"]);
}

#[test]
fn a_launch_in_a_command_buffer_that_may_race_is_owned_up_to() {
    Program::with(
        "#define CALL(name, ...) ((void *(*)())clGetExtensionFunctionAddressForPlatform(platform, name))(__VA_ARGS__)",
        "cl_kernel kernel = build_kernel(source, \"fill\");
        ARG(kernel, 0, buffer); ARG(kernel, 1, 0);
        void *list = CALL(\"clCreateCommandBufferKHR\", 1, &queue, NULL, NULL);
        CALL(\"clCommandNDRangeKernelKHR\", list, NULL, NULL, kernel, 1, NULL, SIZES(ITEMS, 1, 1), NULL, 0, NULL, NULL, NULL);
        CALL(\"clFinalizeCommandBufferKHR\", list);
        CALL(\"clEnqueueCommandBufferKHR\", 0, NULL, list, NO_EVENTS); // there
        fetch(other, buffer, 0, 64); // here",
    )
    .is_noted("incomplete-check");
}

/// Each step is a thread's turn, and the two threads live on between their turns.
const TURNS: &str = r#"static cl_kernel kernel; static sem_t go, done; static void (*step)(void);
    static void *work(void *none) { for (;;) { sem_wait(&go); step(); sem_post(&done); } }
    static void elsewhere(void (*next)(void)) { step = next; sem_post(&go); sem_wait(&done); }
    static void set(void) { static cl_int n; n++; clSetKernelArg(kernel, 1, sizeof n, &n); }
    static void run(void) { must(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(1, 1, 1), NULL, NO_EVENTS), "the launch"); }
    static void begin(cl_mem buffer) {
        pthread_t thread; sem_init(&go, 0, 0); sem_init(&done, 0, 0); pthread_create(&thread, NULL, work, NULL);
        kernel = build_kernel(source, "fill"); clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
    }"#;

#[test]
fn a_thread_must_not_launch_with_the_argument_that_another_has_set_for_itself() {
    for launches in ["run(); elsewhere(run);", "elsewhere(run); run();"] {
        Program::with(
            TURNS,
            &format!(
                "begin(buffer);
                for (int round = 0; round < 20; round++) {{
                    set();
                    if (MENDED || round < 19) run();
                    elsewhere(set);
                    {launches} // here
                }}"
            ),
        )
        .trips("kernel-thread-race", &["`int n`", "another thread's value"]);
    }
}

#[test]
fn one_thread_may_set_what_another_launches() {
    Program::with(
        TURNS,
        "begin(buffer);
        for (int round = 0; round < 3; round++) { set(); elsewhere(set); run(); }
        for (int round = 0; round < 3; round++) { set(); elsewhere(run); }
        set(); elsewhere(set); elsewhere(run); set(); run();",
    )
    .is_silent();
}

#[test]
fn two_threads_inside_set_argument_race_unless_a_lock_keeps_them_apart() {
    // The value lies on a page that cannot be read, and the handler lets the other thread in.
    Program::with(
        "static cl_kernel kernel; static cl_int *value; static sem_t inside, done;
        static void stall(int signal) { sem_post(&inside); sem_wait(&done); mprotect(value, 4096, PROT_READ); }
        static void *set(void *none) { sem_wait(&inside); clSetKernelArg(kernel, 1, sizeof status, &status); sem_post(&done); return NULL; }",
        "kernel = build_kernel(source, \"fill\");
        value = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        pthread_t thread; sem_init(&inside, 0, 0); sem_init(&done, 0, 0);
        pthread_create(&thread, NULL, set, NULL);
        clSetKernelArg(kernel, 1, sizeof *value, value);
        signal(SIGSEGV, stall);
        if (WRONG) mprotect(value, 4096, PROT_NONE);
        clSetKernelArg(kernel, 1, sizeof *value, value); // there
        sem_post(&inside); pthread_join(thread, NULL);",
    )
    .trips("kernel-thread-race", &["kernel `fill`"]);
}

#[test]
fn threads_may_pass_a_kernel_back_and_forth_under_a_lock() {
    Program::with(
        "static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
        static void *set(void *kernel) {
            for (cl_int n = 0; n < 20000; n++) {
                pthread_mutex_lock(&turn); clSetKernelArg(kernel, 1, sizeof n, &n); pthread_mutex_unlock(&turn);
            }
            return NULL;
        }",
        "cl_kernel kernel = build_kernel(source, \"fill\");
        pthread_t threads[4];
        for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, set, kernel);
        for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);",
    )
    .is_silent();
}
