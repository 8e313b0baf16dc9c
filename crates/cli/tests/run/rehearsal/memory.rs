use super::*;

const FULL: &str = "device-memory-full";

#[test]
fn a_buffer_above_the_largest_allocation_is_refused_and_so_is_what_follows_from_it() {
    let run = rehearse(
        "SAY(WRITE(BUFFER(16 * MIB)));
        cl_mem large = BUFFER(16 * MIB + 1); SAY(status); SAY(WRITE(large));
        SAY(clSVMAlloc(context, CL_MEM_READ_WRITE, 16 * MIB + 1, 0) == NULL);",
    );
    let errors = run.refused("0 -61 -38 1", &["allocation-too-large"; 2]);
    errors[0].says(&["16777217", "16777216", "Finch 2"]);
    assert_eq!(errors[0].followers.len(), 1);
}

#[test]
fn a_split_is_advised_only_if_the_parts_would_fit_together() {
    let run = rehearse("BUFFER(64 * MIB); SAY(status);\nBUFFER(64 * MIB + 1); SAY(status);");
    let findings = run.all("allocation-too-large");
    findings[0].says(&["at least 4 buffers"]);
    findings[1].says(&["whole memory is 67108864", "work through it in parts"]);
}

#[test]
fn memory_runs_out_at_first_use_and_comes_back_on_release() {
    let run = rehearse(
        "cl_mem held[4];
        for (int i = 0; i < 4; i++) SAY(WRITE(held[i] = BUFFER(16 * MIB)));
        cl_mem last = BUFFER(4); SAY(status);
        SAY(WRITE(last)); SAY(WRITE(held[0]));
        clReleaseMemObject(held[0]);
        SAY(WRITE(last));",
    );
    let errors = run.refused("0 0 0 0 0 -4 0 0", &[FULL]);
    assert_eq!(errors[0].call.as_deref(), Some("clEnqueueWriteBuffer"));
    errors[0].says(&["67108864", "\"line\":4", "\"line\":3"]);
}

#[test]
fn every_kind_of_command_can_be_the_first_use() {
    let run = rehearse(
        r#"cl_mem first = BUFFER(16 * MIB), late = BUFFER(4096), picture = flat_image(8, 8, NULL);
        WRITE(first);
        for (int i = 0; i < 3; i++) WRITE(BUFFER(16 * MIB));
        cl_kernel kernel = build_kernel("kernel void set(global int *out) { *out = 1; }", "set");
        ARG(kernel, 0, late);
        SAY(try_launch(kernel, 1, SIZES(1), NULL));
        SAY(clEnqueueCopyBuffer(queue, first, late, 0, 0, 4, 0, NULL, NULL));
        SAY(clEnqueueFillBuffer(queue, late, "a", 1, 0, 4, 0, NULL, NULL));
        SAY(!clEnqueueMapBuffer(queue, late, CL_TRUE, CL_MAP_WRITE, 0, 4, 0, NULL, NULL, &status)); SAY(status);
        SAY(clEnqueueMigrateMemObjects(queue, 1, &late, 0, 0, NULL, NULL));
        SAY(clEnqueueWriteImage(queue, picture, CL_TRUE, SIZES(0, 0, 0), SIZES(8, 8, 1), 0, 0, host, 0, NULL, NULL));"#,
    );
    let errors = run.refused("-4 -4 -4 1 -4 -4 -4", &[FULL; 2]);
    assert_eq!(errors[0].followers.len(), 4);
}

#[test]
fn a_sub_buffer_needs_its_whole_parent_keeps_it_and_must_be_aligned() {
    let run = rehearse(
        "for (int i = 0; i < 3; i++) WRITE(BUFFER(16 * MIB));
        cl_mem whole = BUFFER(16 * MIB), other = BUFFER(4);
        clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){512, 4}, &status); SAY(status);
        cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){1024, 4}, &status);
        SAY(WRITE(part));
        clReleaseMemObject(whole); SAY(WRITE(other));
        clReleaseMemObject(part); SAY(WRITE(other));",
    );
    run.refused("-13 0 -4 0", &["sub-buffer-alignment", FULL]);
}

#[test]
fn shared_virtual_memory_takes_its_room_at_once() {
    let run = rehearse(
        "void *blocks[5];
        for (int i = 0; i < 5; i++) SAY(!(blocks[i] = clSVMAlloc(context, CL_MEM_READ_WRITE, 16 * MIB, 0)));
        cl_mem late = BUFFER(4); SAY(WRITE(late));
        clSVMFree(context, blocks[0]); SAY(WRITE(late));",
    );
    run.refused("0 0 0 0 1 -4 0", &[FULL; 2]);
}

#[test]
fn an_image_is_bounded_in_each_dimension_and_in_bytes() {
    let run = rehearse(
        "flat_image(4096, 1024, NULL); SAY(status);
        flat_image(4097, 1, NULL); SAY(status);
        clCreateImage2D(context, 0, &(cl_image_format){CL_RGBA, CL_FLOAT}, 1, 2049, 0, NULL, &status); SAY(status);
        new_image((cl_image_desc){CL_MEM_OBJECT_IMAGE3D, 4, 4, 32}, NULL); SAY(status);
        new_image((cl_image_desc){CL_MEM_OBJECT_IMAGE3D, 4, 4, 33}, NULL); SAY(status);
        flat_image(4096, 1025, NULL); SAY(status);",
    );
    let rules = [
        "image-size",
        "image-size",
        "image-size",
        "allocation-too-large",
    ];
    let errors = run.refused("0 -40 -40 0 -40 -4", &rules);
    errors[0].says(&["4097", "4096", "CL_DEVICE_IMAGE2D_MAX_WIDTH"]);
}

#[test]
fn a_device_without_images_makes_none() {
    let mut device = small_gpu();
    device["CL_DEVICE_IMAGE_SUPPORT"] = json!(false);
    let statements = "SAY(limit(CL_DEVICE_IMAGE_SUPPORT)); flat_image(8, 8, NULL); SAY(status);";
    run_with(&[device], AS_DEVICE, statements).refused("0 -59", &["unsupported-feature"]);
}

#[test]
fn threads_that_ask_for_the_last_room_together_do_not_all_get_it() {
    let definitions = r#"static pthread_barrier_t start;
        static void *upload(void *memory) {
            cl_command_queue own = new_queue();
            void *bytes = calloc(4, MIB);
            pthread_barrier_wait(&start);
            return (void *)(long)!clEnqueueWriteBuffer(own, memory, CL_TRUE, 0, 4 * MIB, bytes, 0, NULL, NULL);
        }"#;
    let statements = "pthread_t threads[8];
        pthread_barrier_init(&start, NULL, 8);
        for (int i = 0; i < 8; i++) pthread_create(threads + i, NULL, upload, BUFFER(4 * MIB));
        long filled = 0, one;
        for (int i = 0; i < 8; i++) pthread_join(threads[i], (void **)&one), filled += one;
        SAY(filled);";
    let bench = Bench::with(definitions, statements);
    bench.main("--memory-limit 12M").run().refused("3", &[FULL]);
}
