use super::*;

const MAPPED: &str = "still-mapped";

#[test]
fn a_launch_must_follow_the_unmap() {
    Program::new(
        "char *view = map(queue, buffer, CL_MAP_WRITE, 0, BYTES); // there
        if (MENDED) clEnqueueUnmapMemObject(queue, buffer, view, NO_EVENTS);
        start(queue, \"fill\", buffer, 1, ITEMS); // here
        if (WRONG) clEnqueueUnmapMemObject(queue, buffer, view, NO_EVENTS);",
    )
    .trips(MAPPED, &["mapped for writing", "values"]);
}

#[test]
fn memory_that_is_mapped_for_reading_may_be_read_but_not_written() {
    Program::new(
        "char *view = map(queue, buffer, CL_MAP_READ, 0, BYTES); // there
        fetch(queue, buffer, 0, BYTES);
        if (WRONG) fill(queue, buffer, 0, 4); // here
        clEnqueueUnmapMemObject(queue, buffer, view, NO_EVENTS);",
    )
    .trips(MAPPED, &["mapped for reading"]);
}

#[test]
fn an_unmap_on_another_queue_must_be_waited_for() {
    Program::new(
        "char *view = map(queue, buffer, CL_MAP_WRITE, 0, BYTES); // there
        cl_event unmapped;
        clEnqueueUnmapMemObject(queue, buffer, view, 0, NULL, &unmapped); // there
        clFlush(queue);
        clEnqueueReadBuffer(other, buffer, CL_TRUE, 0, 64, host, MENDED_BY(unmapped), NULL); // here",
    )
    .trips(MAPPED, &["can still be mapped"]);
}

#[test]
fn each_of_two_maps_needs_its_unmap() {
    Program::new(
        "char *first = map(queue, buffer, CL_MAP_WRITE, 0, 512);
        char *second = map(queue, buffer, CL_MAP_WRITE, 512, 512); // there
        clEnqueueUnmapMemObject(queue, buffer, first, NO_EVENTS);
        if (MENDED) clEnqueueUnmapMemObject(queue, buffer, second, NO_EVENTS);
        fetch(queue, buffer, 0, BYTES); // here",
    )
    .trips(MAPPED, &["512..1024"]);
}

#[test]
fn a_mapped_sub_buffer_locks_its_parent_but_not_its_neighbour() {
    Program::new(
        "cl_mem left = part_of(buffer, 0, 512), right = part_of(buffer, 512, 512);
        char *view = map(queue, left, CL_MAP_WRITE, 0, 512); // there
        fetch(queue, MENDED ? right : buffer, 0, 512); // here
        clEnqueueUnmapMemObject(queue, left, view, NO_EVENTS);",
    )
    .trips(MAPPED, &["a sub-buffer that shares its memory"]);
}

#[test]
fn a_transfer_that_keeps_clear_of_the_mapped_bytes_is_a_note() {
    Program::new(
        "char *view = map(queue, buffer, CL_MAP_WRITE, 0, 512); // there
        fetch(queue, buffer, 512, 512); // here
        clEnqueueUnmapMemObject(queue, buffer, view, NO_EVENTS);",
    )
    .is_noted(MAPPED);
}

#[test]
fn an_image_and_an_svm_block_are_mapped_like_a_buffer() {
    Program::new(
        "cl_mem image = flat_image(16, 16, host); size_t pitch;
        void *view = clEnqueueMapImage(queue, image, CL_TRUE, CL_MAP_WRITE, SIZES(0, 0, 0), SIZES(4, 4, 1), &pitch, NULL, NO_EVENTS, NULL); // there
        if (MENDED) clEnqueueUnmapMemObject(queue, image, view, NO_EVENTS);
        clEnqueueCopyImageToBuffer(queue, image, buffer, SIZES(0, 0, 0), SIZES(16, 16, 1), 0, NO_EVENTS); // here",
    )
    .trips(MAPPED, &["of an image"]);
    Program::new(
        "cl_int *block = clSVMAlloc(context, CL_MEM_READ_WRITE, BYTES, 0);
        cl_kernel kernel = build_kernel(source, \"fill\");
        clSetKernelArgSVMPointer(kernel, 0, block); clSetKernelArg(kernel, 1, sizeof status, &status);
        clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, block, BYTES, NO_EVENTS); // there
        if (MENDED) clEnqueueSVMUnmap(queue, block, NO_EVENTS);
        clEnqueueTask(queue, kernel, NO_EVENTS); // here",
    )
    .trips(MAPPED, &["SVM block"]);
}

#[test]
fn a_launch_behind_a_user_event_needs_the_unmap_only_by_the_time_it_starts() {
    Program::new(
        "cl_event gate = clCreateUserEvent(context, NULL);
        char *view = map(other, buffer, CL_MAP_WRITE, 0, BYTES); // there
        clEnqueueBarrierWithWaitList(queue, 1, &gate, NULL);
        start(queue, \"fill\", buffer, 1, ITEMS); // here
        if (MENDED) { clEnqueueUnmapMemObject(other, buffer, view, NO_EVENTS); clFinish(other); }
        clSetUserEventStatus(gate, CL_COMPLETE);",
    )
    .trips(MAPPED, &[]);
}

#[test]
fn pinned_staging_memory_may_stay_mapped() {
    Program::new(
        "cl_mem pinned = clCreateBuffer(context, CL_MEM_ALLOC_HOST_PTR, BYTES, NULL, NULL);
        char *staging = map(queue, pinned, CL_MAP_READ | CL_MAP_WRITE, 0, BYTES); // here
        memset(staging, 1, BYTES);
        clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, BYTES, staging, NO_EVENTS);
        start(queue, \"bump\", buffer, 0, ITEMS);
        clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, BYTES, staging, NO_EVENTS);
        clReleaseMemObject(pinned); // there",
    )
    .is_noted("never-unmapped");
}

#[test]
fn a_map_must_be_undone_before_the_last_release() {
    Program::new(
        "char *view = map(queue, buffer, CL_MAP_WRITE, 0, BYTES); // here
        clRetainMemObject(buffer); clReleaseMemObject(buffer);
        if (MENDED) clEnqueueUnmapMemObject(queue, buffer, view, NO_EVENTS);
        clReleaseMemObject(buffer); // there",
    )
    .trips("never-unmapped", &["bytes 0..1024"]);
}

#[test]
fn a_refused_unmap_is_the_only_finding_on_the_mapping_that_it_leaves_open() {
    run(
        "cl_mem buffer = clCreateBuffer(context, 0, 64, NULL, NULL);
        char *view = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, 64, 0, NULL, NULL, NULL);
        clEnqueueUnmapMemObject(queue, buffer, view + 64, 0, NULL, NULL);
        clReleaseMemObject(buffer);",
    )
    .only("unmap-pointer");
}

#[test]
fn a_refused_unmap_excuses_no_other_mapping() {
    for unmaps in [
        "clEnqueueUnmapMemObject(queue, buffer, view + 4, NO_EVENTS);",
        "for (int i = 0; i < 2; i++) clEnqueueUnmapMemObject(queue, buffer, view, NO_EVENTS), clFinish(queue);",
    ] {
        let program = Program::new(&format!(
            "char *view = map(queue, buffer, CL_MAP_WRITE, 0, 512);
            map(queue, buffer, CL_MAP_WRITE, 512, 512); // here
            {unmaps}
            clReleaseMemObject(buffer); // there"
        ));
        let run = program.run();
        let [refusal, forgotten] = run.alarms()[..] else {
            panic!("{}", run.stderr);
        };
        assert_eq!(
            [&refusal.rule, &forgotten.rule],
            ["unmap-pointer", "never-unmapped"]
        );
        program.assert_places(forgotten, &run.stderr);
    }
}

#[test]
fn a_map_that_is_open_at_the_exit_is_a_note() {
    Program::new("map(queue, buffer, CL_MAP_READ, 0, BYTES); // here").is_noted("never-unmapped");
}
