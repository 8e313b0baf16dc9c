use super::*;

#[test]
fn a_program_that_asks_is_told_the_limits_and_can_use_them_to_the_full() {
    let run = rehearse(
        r#"size_t sides[3], length, most;
        clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, 0, NULL, &length);
        clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, length, sides, NULL);
        cl_kernel kernel = build_kernel("kernel void nothing() {}", "nothing");
        clGetKernelWorkGroupInfo(kernel, NULL, CL_KERNEL_WORK_GROUP_SIZE, sizeof most, &most, NULL);
        cl_uint alignment[2] = {0, 7};
        clGetDeviceInfo(device, CL_DEVICE_MEM_BASE_ADDR_ALIGN, sizeof alignment, alignment, NULL);
        SAY(sides[0]); SAY(sides[2]); SAY(most); SAY(alignment[0]); SAY(alignment[1]);
        SAY(limit(CL_DEVICE_LOCAL_MEM_SIZE));
        SAY(try_launch(kernel, 1, &most, &most));
        size_t largest = limit(CL_DEVICE_MAX_MEM_ALLOC_SIZE);
        for (size_t left = limit(CL_DEVICE_GLOBAL_MEM_SIZE); left; left -= largest) SAY(WRITE(BUFFER(largest)));"#,
    );
    run.refused("256 8 128 8192 7 16384 0 0 0 0 0", &[]);
    run.stderr.lacks("partial-rehearsal");
}

#[test]
fn a_search_for_a_gpu_finds_the_stand_in_which_keeps_its_own_name_and_vendor() {
    let run = rehearse(
        r#"cl_device_id found[2];
        SAY(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, found, NULL));
        SAY(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, found + 1, NULL));
        SAY(found[0] == device && found[1] == device);
        SAY(limit(CL_DEVICE_TYPE) & ~CL_DEVICE_TYPE_DEFAULT);
        cl_context_properties where[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0};
        clReleaseContext(clCreateContextFromType(where, CL_DEVICE_TYPE_GPU, NULL, NULL, &status));
        SAY(status);
        SAY(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ACCELERATOR, 1, found, NULL));
        clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof host, host, NULL);
        SAY(strstr(host, "Finch") != NULL);
        clGetDeviceInfo(device, CL_DEVICE_VENDOR, sizeof host, host, NULL);
        SAY(strstr(host, "NVIDIA") != NULL);"#,
    );
    run.refused("0 0 1 4 0 -1 0 0", &[]);
}

#[test]
fn a_limit_that_is_higher_than_the_real_one_or_missing_stays_the_real_one() {
    const ASK: &str =
        "SAY(limit(CL_DEVICE_MAX_MEM_ALLOC_SIZE)); SAY(limit(CL_DEVICE_LOCAL_MEM_SIZE));
        BUFFER(limit(CL_DEVICE_MAX_MEM_ALLOC_SIZE) + 1); SAY(status);";
    let vast = json!({
        "CL_DEVICE_NAME": "Condor",
        "CL_DEVICE_VERSION": "OpenCL 9.0",
        "CL_DEVICE_MAX_MEM_ALLOC_SIZE": 1u64 << 48,
        "CL_DEVICE_EXTENSIONS": ["cl_khr_icd", "cl_khr_fp16"],
    });
    let real = run(ASK).stdout;
    let run = run_with(&[vast], AS_DEVICE, ASK);
    assert_eq!(run.stdout, real);
    run.stderr.has_all(&[
        "partial-rehearsal",
        "not 281474976710656",
        "cl_khr_fp16",
        "OpenCL 9.0 (it has",
        "where the file has none: CL_DEVICE_GLOBAL_MEM_SIZE, CL_DEVICE_LOCAL_MEM_SIZE",
    ]);
    let largest = real.split(' ').next().unwrap();
    run.only("allocation-too-large")
        .says(&[largest, "the real driver's"]);
}

#[test]
fn a_memory_limit_bounds_the_largest_allocation_and_changes_nothing_else() {
    let bench = Bench::of(
        "SAY(limit(CL_DEVICE_GLOBAL_MEM_SIZE)); SAY(limit(CL_DEVICE_MAX_MEM_ALLOC_SIZE));
        SAY(limit(CL_DEVICE_TYPE) & ~CL_DEVICE_TYPE_DEFAULT);
        SAY(WRITE(BUFFER(8 * MIB))); BUFFER(8 * MIB + 1); SAY(status);",
    );
    let run = bench.main("--memory-limit 8M").run();
    let errors = run.refused("8388608 8388608 2 0 -61", &["allocation-too-large"]);
    errors[0].says(&["8388609", "8388608"]);
}

#[test]
fn releasing_what_a_vain_search_for_a_type_returns_is_no_fault() {
    let run = rehearse(
        "cl_context_properties where[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0};
        /* PoCL aborts at such a release while another context lives. */
        clReleaseCommandQueue(queue); clReleaseContext(context);
        for (int i = 0; i < 40; i++) {
            cl_device_type type = i % 2 ? CL_DEVICE_TYPE_ACCELERATOR : CL_DEVICE_TYPE_GPU;
            cl_context made = clCreateContextFromType(where, type, NULL, NULL, &status);
            if (made) clReleaseContext(made);
        }
        exit(0);",
    );
    run.assert_clean();
}
