//! What the host is told of the device's features, and the calls that need them.

use super::*;

const ASKING: &str = r#"static const char *text(cl_device_info query) {
        must(clGetDeviceInfo(device, query, sizeof host, host, NULL), "the query");
        return host;
    }
    static int lists(cl_device_info query, const char *name) {
        size_t size;
        must(clGetDeviceInfo(device, query, sizeof host, host, &size), "the query");
        return memmem(host, size, name, strlen(name)) != NULL;
    }"#;

fn ask(device: Value, statements: &str) -> Run {
    let bench = Bench::with(ASKING, statements);
    write_profile(&bench, &[device]);
    bench.main(AS_DEVICE).run()
}

const OF_DOUBLE: &str = r#"SAY(lists(CL_DEVICE_EXTENSIONS, "cl_khr_fp64"));
    SAY(lists(CL_DEVICE_EXTENSIONS_WITH_VERSION, "cl_khr_fp64"));
    SAY(lists(CL_DEVICE_OPENCL_C_FEATURES, "__opencl_c_fp64"));
    SAY(limit(CL_DEVICE_DOUBLE_FP_CONFIG) != 0);
    SAY(limit(CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE) != 0);
    SAY(limit(CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE) != 0);"#;

#[test]
fn every_query_about_double_agrees_with_the_dump() {
    ask(plain_gpu(), OF_DOUBLE).refused("0 0 0 0 0 0", &[]);
    let with = changed(
        plain_gpu(),
        json!({ "CL_DEVICE_EXTENSIONS": ["cl_khr_fp64"] }),
    );
    ask(with, OF_DOUBLE).refused("1 1 1 1 1 1", &[]);
}

#[test]
fn what_the_dump_does_not_tell_is_not_lacking() {
    let silent = changed(plain_gpu(), json!({ "CL_DEVICE_EXTENSIONS": null }));
    let cut = changed(plain_gpu(), json!({ "may_have_more_extensions": true }));
    for device in [silent.clone(), cut] {
        let run = ask(device, OF_DOUBLE);
        run.refused("1 1 1 1 1 1", &[]);
        run.stderr.has("the real device's extensions stay");
    }
    let by_config = changed(silent, json!({ "CL_DEVICE_DOUBLE_FP_CONFIG": [] }));
    ask(by_config, OF_DOUBLE).refused("0 0 0 0 0 0", &[]);
}

#[test]
fn the_extensions_are_those_of_both_devices_and_have_their_own_length() {
    let run = ask(
        plain_gpu(),
        r#"size_t size;
        clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, 0, NULL, &size); SAY(size);
        SAY(clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, size, host, NULL)); printf("%s ", host);
        SAY(clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, size - 1, host, NULL));"#,
    );
    let printed = "63 0 cl_khr_byte_addressable_store cl_khr_global_int32_base_atomics -30";
    run.refused(printed, &["query-size"])[0].says(&["62", "63"]);
}

#[test]
fn versions_are_the_lower_ones() {
    const VERSIONS: &str = r#"printf("%.10s ", text(CL_DEVICE_VERSION));
        clGetPlatformInfo(platform, CL_PLATFORM_VERSION, sizeof host, host, NULL);
        printf("%.10s ", host);
        SAY(CL_VERSION_MAJOR(limit(CL_DEVICE_NUMERIC_VERSION)));
        cl_name_version all[9];
        size_t size;
        clGetDeviceInfo(device, CL_DEVICE_OPENCL_C_ALL_VERSIONS, sizeof all, all, &size);
        SAY(CL_VERSION_MAJOR(all[size / sizeof *all - 1].version));"#;
    ask(plain_gpu(), VERSIONS).refused("OpenCL 1.2 OpenCL 1.2 1 1", &[]);
    let newer = json!({ "CL_DEVICE_VERSION": "OpenCL 9.0", "CL_PLATFORM_VERSION": null });
    let real = ask(small_gpu(), VERSIONS).stdout;
    ask(changed(plain_gpu(), newer), VERSIONS).refused(real.trim_end(), &[]);
}

#[test]
fn each_dump_has_a_driver_version_of_its_own_to_keep_cached_binaries_apart() {
    let bench = Bench::with(ASKING, r#"printf("%s", text(CL_DRIVER_VERSION));"#);
    write_profile(&bench, &[plain_gpu(), small_gpu()]);
    let version = |options: &str| bench.main(options).run().stdout;
    let [first, again, second] =
        [1, 1, 2].map(|it| version(&format!("{AS_DEVICE} --as-device-number {it}")));
    let real = version("--memory-limit 1G");
    assert!(first == again && first != second && first != real);
    assert!(first.starts_with(&real));
}

#[test]
fn shared_virtual_memory_is_refused_as_far_as_the_device_lacks_it() {
    const ALLOCATE: &str = "SAY(limit(CL_DEVICE_SVM_CAPABILITIES));
        SAY(!clSVMAlloc(context, CL_MEM_READ_WRITE, 64, 0));
        SAY(!clSVMAlloc(context, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, 64, 0));";
    let run = ask(plain_gpu(), ALLOCATE);
    let errors = run.refused("0 1 1", &["unsupported-feature"; 2]);
    errors[0].says(&["Swift 1", "OpenCL 2.0"]);
    let coarse = json!({
        "CL_DEVICE_VERSION": "OpenCL 3.0",
        "CL_DEVICE_SVM_CAPABILITIES": ["CL_DEVICE_SVM_COARSE_GRAIN_BUFFER"],
    });
    ask(changed(plain_gpu(), coarse), ALLOCATE).refused("1 0 1", &["svm-allocation"]);
}

#[test]
fn a_queue_is_refused_the_properties_that_the_device_lacks() {
    let statements = "SAY(!queue_with(CL_QUEUE_PROFILING_ENABLE)); SAY(!loose_queue());";
    ask(plain_gpu(), statements).refused("0 1", &["queue-properties"]);
    ask(small_gpu(), statements).refused("0 0", &[]);
}

#[test]
fn the_function_of_an_extension_that_the_device_lacks_is_not_found() {
    let statements =
        r#"SAY(!clGetExtensionFunctionAddressForPlatform(platform, "clCreateCommandBufferKHR"));"#;
    let run = ask(plain_gpu(), statements);
    run.refused("1", &[]);
    run.all("unsupported-feature")[0].says(&["Swift 1", "cl_khr_command_buffer"]);
    let with = changed(
        plain_gpu(),
        json!({ "CL_DEVICE_EXTENSIONS": ["cl_khr_command_buffer"] }),
    );
    ask(with, statements).refused("0", &[]);
}
