use super::*;

#[test]
fn a_group_is_bounded_in_all_and_in_each_dimension() {
    let run = rehearse(
        r#"cl_kernel kernel = build_kernel("kernel void nothing() {}", "nothing");
        SAY(try_launch(kernel, 3, SIZES(4, 4, 8), SIZES(4, 4, 8)));
        SAY(try_launch(kernel, 2, SIZES(16, 16), SIZES(16, 16)));
        SAY(try_launch(kernel, 3, SIZES(1, 1, 9), SIZES(1, 1, 9)));
        kernel = build_kernel("__attribute__((reqd_work_group_size(256, 1, 1))) kernel void wide() {}", "wide");
        SAY(try_launch(kernel, 1, SIZES(256), SIZES(256)));
        SAY(try_launch(kernel, 1, SIZES(256), NULL));"#,
    );
    let errors = run.refused("0 -54 -55 -54 -54", &["work-group-size"; 4]);
    errors[0].says(&["256", "128", "CL_DEVICE_MAX_WORK_GROUP_SIZE"]);
}

#[test]
fn a_group_that_is_left_to_the_driver_stays_within_the_limits() {
    let run = rehearse(
        r#"cl_kernel kernel = build_kernel("kernel void shape(global int *out) {"
            "if (!get_global_id(0) && !get_global_id(1) && !get_global_id(2))"
            "  out[0] = get_local_size(0), out[1] = get_local_size(1), out[2] = get_local_size(2); }", "shape");
        cl_mem out = BUFFER(12);
        ARG(kernel, 0, out);
        int group[3];
        for (int dimensions = 1; dimensions <= 3; dimensions += 2) {
            try_launch(kernel, dimensions, dimensions == 1 ? SIZES(100000) : SIZES(1, 2, 4096), NULL);
            clEnqueueReadBuffer(queue, out, CL_TRUE, 0, 12, group, 0, NULL, NULL);
            SAY(group[0]); SAY(group[1]); SAY(group[2]);
        }"#,
    );
    run.refused("125 1 1 1 2 8", &[]);
}

#[test]
fn arguments_are_bounded_in_images_and_in_bytes() {
    let run = rehearse(
        r#"cl_mem images[3] = {flat_image(8, 8, NULL), flat_image(8, 8, NULL), flat_image(8, 8, NULL)};
        cl_kernel two = build_kernel("kernel void two(read_only image2d_t a, write_only image2d_t b, write_only image2d_t c) {}", "two");
        cl_kernel three = build_kernel("kernel void three(write_only image2d_t a, write_only image2d_t b, write_only image2d_t c) {}", "three");
        for (int i = 0; i < 3; i++) ARG(two, i, images[i]), ARG(three, i, images[i]);
        SAY(try_launch(two, 1, SIZES(1), NULL));
        SAY(try_launch(three, 1, SIZES(1), NULL));
        cl_kernel fits = build_kernel("typedef struct { int x[64]; } S; kernel void fits(S s) {}", "fits");
        cl_kernel bulky = build_kernel("typedef struct { int x[65]; } S; kernel void bulky(S s) {}", "bulky");
        clSetKernelArg(fits, 0, 256, host); clSetKernelArg(bulky, 0, 260, host);
        SAY(try_launch(fits, 1, SIZES(1), NULL));
        SAY(try_launch(bulky, 1, SIZES(1), NULL));"#,
    );
    let errors = run.refused("0 -5 0 -5", &["argument-limit"; 2]);
    errors[0].says(&["3 write-only images", "CL_DEVICE_MAX_WRITE_IMAGE_ARGS is 2"]);
    errors[1].says(&["260 bytes", "CL_DEVICE_MAX_PARAMETER_SIZE is 256"]);
}

#[test]
fn local_arrays_and_arguments_share_the_local_memory() {
    let run = rehearse(
        r#"cl_kernel kernel = build_kernel("kernel void stage(global int *out, local int *more) {"
            "local int tile[2048]; tile[out[0]] = more[out[1]] = 1; barrier(CLK_LOCAL_MEM_FENCE); *out = tile[out[2]]; }", "stage");
        cl_mem out = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 12, host, NULL);
        ARG(kernel, 0, out);
        clSetKernelArg(kernel, 1, 8192, NULL); SAY(try_launch(kernel, 1, SIZES(1), NULL));
        clSetKernelArg(kernel, 1, 8196, NULL); SAY(try_launch(kernel, 1, SIZES(1), NULL));
        clSetKernelArg(kernel, 1, 4, NULL); SAY(try_launch(kernel, 1, SIZES(1), NULL));"#,
    );
    let errors = run.refused("0 -5 0", &["local-memory"]);
    errors[0].says(&["16388", "16384"]);
}

#[test]
fn constant_arguments_are_bounded_in_size_and_in_number() {
    let run = rehearse(
        r#"cl_mem out = BUFFER(MIB), fits = BUFFER(8192), large = BUFFER(8196), small = BUFFER(4);
        cl_kernel look = build_kernel("kernel void look(global int *out, constant int *table) { *out = *table; }", "look");
        ARG(look, 0, out);
        ARG(look, 1, fits); SAY(try_launch(look, 1, SIZES(1), NULL));
        ARG(look, 1, large); SAY(try_launch(look, 1, SIZES(1), NULL));
        cl_kernel many = build_kernel("kernel void many(constant int *a, constant int *b, constant int *c) {}", "many");
        for (int i = 0; i < 3; i++) ARG(many, i, small);
        SAY(try_launch(many, 1, SIZES(1), NULL));"#,
    );
    let errors = run.refused("0 -5 -5", &["constant-memory"; 2]);
    errors[0].says(&["8196", "8192"]);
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
            ARG(kernel, 0, out);
            /* Each line has its own finding. */
            if (i < 2) SAY(try_launch(kernel, 1, SIZES(1), NULL));
            else SAY(try_launch(kernel, 1, SIZES(1), NULL));
        }"#,
    );
    let errors = run.refused("0 -6 -5", &["private-memory"; 2]);
    errors[0].says(&["history", "40000"]);
}

#[test]
fn a_limit_that_is_not_rehearsed_is_left_to_the_driver() {
    let bench = Bench::of(
        r#"cl_kernel kernel = build_kernel("kernel void take(constant int *table) {}", "take");
        cl_mem table = BUFFER(limit(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE) + 4);
        ARG(kernel, 0, table);
        SAY(try_launch(kernel, 1, SIZES(1), NULL));"#,
    );
    let run = bench.main("--memory-limit 1G").run();
    run.refused("0", &[]);
}

#[test]
fn amd_takes_a_required_group_above_its_stated_limit_and_within_its_own() {
    const STATEMENTS: &str = r#"size_t most;
        cl_kernel wide = build_kernel("__attribute__((reqd_work_group_size(512, 1, 1))) kernel void k() {}", "k");
        clGetKernelWorkGroupInfo(wide, device, CL_KERNEL_WORK_GROUP_SIZE, sizeof most, &most, NULL);
        SAY(most); SAY(try_launch(wide, 1, SIZES(512), SIZES(512)));
        SAY(try_launch(build_kernel("kernel void k() {}", "k"), 1, SIZES(512), SIZES(512)));
        wide = build_kernel("__attribute__((reqd_work_group_size(64, 32, 1))) kernel void k() {}", "k");
        SAY(try_launch(wide, 2, SIZES(64, 32), SIZES(64, 32)));"#;
    let amd = json!({
        "CL_DEVICE_NAME": "gfx1100",
        "CL_DEVICE_VENDOR_ID": 0x1002,
        "CL_DEVICE_MAX_WORK_GROUP_SIZE": 256,
        "CL_DEVICE_MAX_WORK_ITEM_SIZES": [1024, 1024, 1024],
    });
    let stating = changed(
        amd.clone(),
        json!({ "CL_DEVICE_MAX_WORK_GROUP_SIZE_AMD": 1024 }),
    );
    let other = changed(amd.clone(), json!({ "CL_DEVICE_VENDOR_ID": 0x8086 }));
    let run = |device| run_with(&[device], AS_DEVICE, STATEMENTS);
    run(stating).refused("512 0 -54 -54", &["work-group-size"; 2]);
    run(amd).refused("512 0 -54 -54", &["work-group-size"; 2]);
    run(other).refused("256 -54 -54 -54", &["work-group-size"; 3]);
}
