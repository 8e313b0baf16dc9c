use super::{passes, trips};

const RULE: &str = "host-memory-changed";

#[test]
fn a_staging_array_must_not_be_refilled_for_the_next_piece() {
    let program = "cl_mem buffer = zeros(256); char staging[64];
        for (int piece = 0; piece < 4; piece++) {
            memset(staging, piece, 64);
            clEnqueueWriteBuffer(queue, buffer, !WRONG, 64 * piece, 64, staging, NO_EVENTS);
        }";
    trips(RULE, program).says("5: clEnqueueWriteBuffer transfers 64 bytes");
}

#[test]
fn one_changed_byte_of_a_large_source_is_seen_and_its_neighbour_may_change() {
    let program = "char *p = calloc(1, 1 << 20); cl_event event;
        clEnqueueWriteBuffer(queue, zeros(1 << 20), CL_FALSE, 0, 777777, p, 0, NULL, &event);
        p[WRONG ? 123457 : 777777] = 1;
        clWaitForEvents(1, &event);";
    trips(RULE, program).says("5: the memory was changed");
}

#[test]
fn a_source_too_large_to_hash_is_sampled() {
    let program = "size_t size = 65 << 20; char *p = calloc(1, size);
        clEnqueueWriteBuffer(queue, clCreateBuffer(context, 0, size, NULL, NULL), CL_FALSE, 0, size, p, NO_EVENTS);
        memset(p + size / 2, WRONG, size / 16);";
    trips(RULE, program).says("3: clEnqueueWriteBuffer");
}

#[test]
fn two_staging_arrays_may_take_turns_if_each_is_waited_for() {
    let program = "cl_mem buffer = zeros(64); cl_event events[2];
        for (int round = 0; round < 6; round++) {
            if (round >= 2) clWaitForEvents(1, &events[round % 2]);
            memset(host + 64 * ((round + WRONG) % 2), round + 1, 64);
            clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 64, host + 64 * (round % 2), 0, NULL, &events[round % 2]);
        }";
    trips(RULE, program).says("6: clEnqueueWriteBuffer");
}

#[test]
fn a_source_may_be_changed_by_commands_in_turn_or_behind_a_user_event() {
    // The commands have changed the source by the time that clwhy learns of their end.
    passes(
        "cl_mem buffer = zeros(64), other = zeros(64);
        memset(host, 1, 256);
        clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 64, host, NO_EVENTS);
        clEnqueueReadBuffer(queue, other, CL_FALSE, 0, 64, host, NO_EVENTS);
        clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 64, host, NO_EVENTS);
        finish_unseen(queue); clFinish(queue);

        cl_mem lent = on_host(0, 64, host + 128);
        clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 64, host + 128, NO_EVENTS);
        clEnqueueCopyBuffer(queue, other, lent, 0, 0, 64, NO_EVENTS);
        finish_unseen(queue); clFinish(queue);

        clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 64, host, HELD);
        memset(host, 2, 64);
        finish_unless_wrong();",
    );
}

#[test]
fn a_buffers_host_memory_is_changed_only_through_opencl() {
    for publication in [
        "void *mapped = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, 64, NO_EVENTS, NULL);
        memset(mapped, round, 64);
        clEnqueueUnmapMemObject(queue, buffer, mapped, NO_EVENTS);",
        "memset(host, round, 64); clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 64, host, NO_EVENTS);",
        "memset(host, round, 64); clEnqueueMigrateMemObjects(queue, 1, &buffer, 0, NO_EVENTS);",
    ] {
        let program = format!(
            "cl_mem buffer = on_host(CL_MEM_READ_ONLY, 64, host); cl_kernel kernel = reader_of(buffer);
            for (int round = 0; round < 3; round++) {{
                if (WRONG) memset(host, round == 2, 64); else {{ {publication} }}
                clEnqueueTask(queue, kernel, NO_EVENTS);
                clFinish(queue);
            }}"
        );
        trips(RULE, &program).says("changed without mapping it");
    }
}

#[test]
fn a_buffers_host_memory_must_stay_while_a_launch_reads_it() {
    let program = "clEnqueueTask(queue, reader_of(on_host(CL_MEM_READ_ONLY, 64, host)), NO_EVENTS);
        if (!WRONG) clFinish(queue);
        host[9] = 1;";
    trips(RULE, program).says(
        "2: clEnqueueTask uses a CL_MEM_USE_HOST_PTR buffer whose host memory is changed before",
    );
}

#[test]
fn a_source_is_compared_behind_any_number_of_later_ones() {
    let program = "cl_mem buffer = zeros(1000);
        for (int i = 0; i < 1000; i++) clEnqueueWriteBuffer(queue, buffer, CL_FALSE, i, 1, host + i, NO_EVENTS);
        host[WRONG ? 0 : 1000] = 1;";
    trips(RULE, program).says("3: clEnqueueWriteBuffer");
}
