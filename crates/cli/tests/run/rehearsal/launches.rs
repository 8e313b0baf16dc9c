use super::*;

#[test]
fn a_group_is_bounded_in_all_and_in_each_dimension() {
    let run = rehearse(
        r#"cl_kernel kernel = build_kernel("kernel void nothing() {}", "nothing");
        SAY(launch(kernel, 3, SIZES(4, 4, 8), SIZES(4, 4, 8)));
        SAY(launch(kernel, 2, SIZES(16, 16), SIZES(16, 16)));
        SAY(launch(kernel, 3, SIZES(1, 1, 9), SIZES(1, 1, 9)));
        kernel = build_kernel("__attribute__((reqd_work_group_size(256, 1, 1))) kernel void wide() {}", "wide");
        SAY(launch(kernel, 1, SIZES(256), SIZES(256)));
        SAY(launch(kernel, 1, SIZES(256), NULL));"#,
    );
    let errors = run.refused("0 -54 -55 -54 -54", &["work-group-size"; 4]);
    assert_says(errors[0], &["256", "128", "CL_DEVICE_MAX_WORK_GROUP_SIZE"]);
}

#[test]
fn a_group_that_is_left_to_the_driver_stays_within_the_limits() {
    let run = rehearse(
        r#"cl_kernel kernel = build_kernel("kernel void shape(global int *out) {"
            "if (!get_global_id(0) && !get_global_id(1) && !get_global_id(2))"
            "  out[0] = get_local_size(0), out[1] = get_local_size(1), out[2] = get_local_size(2); }", "shape");
        cl_mem out = buffer(12);
        SET(kernel, 0, out);
        int group[3];
        for (int dimensions = 1; dimensions <= 3; dimensions += 2) {
            launch(kernel, dimensions, dimensions == 1 ? SIZES(100000) : SIZES(1, 2, 4096), NULL);
            clEnqueueReadBuffer(queue, out, CL_TRUE, 0, 12, group, 0, NULL, NULL);
            SAY(group[0]); SAY(group[1]); SAY(group[2]);
        }"#,
    );
    run.refused("125 1 1 1 2 8", &[]);
}

#[test]
fn arguments_are_bounded_in_images_and_in_bytes() {
    let run = rehearse(
        r#"cl_mem images[3] = {flat_image(8, 8), flat_image(8, 8), flat_image(8, 8)};
        cl_kernel two = build_kernel("kernel void two(read_only image2d_t a, write_only image2d_t b, write_only image2d_t c) {}", "two");
        cl_kernel three = build_kernel("kernel void three(write_only image2d_t a, write_only image2d_t b, write_only image2d_t c) {}", "three");
        for (int i = 0; i < 3; i++) SET(two, i, images[i]), SET(three, i, images[i]);
        SAY(launch(two, 1, SIZES(1), NULL));
        SAY(launch(three, 1, SIZES(1), NULL));
        cl_kernel fits = build_kernel("typedef struct { int x[64]; } S; kernel void fits(S s) {}", "fits");
        cl_kernel bulky = build_kernel("typedef struct { int x[65]; } S; kernel void bulky(S s) {}", "bulky");
        clSetKernelArg(fits, 0, 256, host); clSetKernelArg(bulky, 0, 260, host);
        SAY(launch(fits, 1, SIZES(1), NULL));
        SAY(launch(bulky, 1, SIZES(1), NULL));"#,
    );
    let errors = run.refused("0 -5 0 -5", &["argument-limit"; 2]);
    assert_says(
        errors[0],
        &["3 write-only images", "CL_DEVICE_MAX_WRITE_IMAGE_ARGS is 2"],
    );
    assert_says(
        errors[1],
        &["260 bytes", "CL_DEVICE_MAX_PARAMETER_SIZE is 256"],
    );
}

#[test]
fn local_arrays_and_arguments_share_the_local_memory() {
    let run = rehearse(
        r#"cl_kernel kernel = build_kernel("kernel void stage(global int *out, local int *more) {"
            "local int tile[2048]; tile[out[0]] = more[out[1]] = 1; barrier(CLK_LOCAL_MEM_FENCE); *out = tile[out[2]]; }", "stage");
        cl_mem out = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 12, host, NULL);
        SET(kernel, 0, out);
        clSetKernelArg(kernel, 1, 8192, NULL); SAY(launch(kernel, 1, SIZES(1), NULL));
        clSetKernelArg(kernel, 1, 8196, NULL); SAY(launch(kernel, 1, SIZES(1), NULL));
        clSetKernelArg(kernel, 1, 4, NULL); SAY(launch(kernel, 1, SIZES(1), NULL));"#,
    );
    let errors = run.refused("0 -5 0", &["local-memory"]);
    assert_says(errors[0], &["16388", "16384"]);
}

#[test]
fn constant_arguments_are_bounded_in_size_and_in_number() {
    let run = rehearse(
        r#"cl_mem out = buffer(MIB), fits = buffer(8192), large = buffer(8196), small = buffer(4);
        cl_kernel look = build_kernel("kernel void look(global int *out, constant int *table) { *out = *table; }", "look");
        SET(look, 0, out);
        SET(look, 1, fits); SAY(launch(look, 1, SIZES(1), NULL));
        SET(look, 1, large); SAY(launch(look, 1, SIZES(1), NULL));
        cl_kernel many = build_kernel("kernel void many(constant int *a, constant int *b, constant int *c) {}", "many");
        for (int i = 0; i < 3; i++) SET(many, i, small);
        SAY(launch(many, 1, SIZES(1), NULL));"#,
    );
    let errors = run.refused("0 -5 -5", &["constant-memory"; 2]);
    assert_says(errors[0], &["8196", "8192"]);
}

#[test]
fn private_memory_is_judged_as_the_gpu_would_reserve_it() {
    let run = rehearse(
        r#"cl_mem out = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 12, host, NULL);
        for (int i = 0; i < 3; i++) {
            char source[200];
            sprintf(source, "kernel void keep(global int *out) { int history[%d];"
                "for (int i = 0; i <= out[1]; i++) history[i] = out[i]; *out = history[out[2]]; }", (int[]){100, 10000, 200000}[i]);
            cl_kernel kernel = build_kernel(source, "keep");
            SET(kernel, 0, out);
            /* Each line has its own finding. */
            if (i < 2) SAY(launch(kernel, 1, SIZES(1), NULL));
            else SAY(launch(kernel, 1, SIZES(1), NULL));
        }"#,
    );
    let errors = run.refused("0 -6 -5", &["private-memory"; 2]);
    assert_says(errors[0], &["history", "40000"]);
}

#[test]
fn a_limit_that_is_not_rehearsed_is_left_to_the_driver() {
    let run = run_with(
        &[],
        &["--memory-limit", "1G"],
        r#"cl_kernel kernel = build_kernel("kernel void take(constant int *table) {}", "take");
        cl_mem table = buffer(limit(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE) + 4);
        SET(kernel, 0, table);
        SAY(launch(kernel, 1, SIZES(1), NULL));"#,
    );
    run.refused("0", &[]);
}
