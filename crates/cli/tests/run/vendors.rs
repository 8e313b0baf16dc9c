//! What vendors' extensions allow, on the imitation `programs/vendor.c`.

use crate::harness::*;

const INTEL: &str = "cl_intel_driver_diagnostics cl_intel_planar_yuv cl_intel_packed_yuv cl_intel_mem_force_host_memory";
const QUALCOMM: &str = "cl_qcom_ext_host_ptr cl_qcom_other_image cl_qcom_accelerated_image_ops cl_qcom_extended_images";
const ROCM: &str = "cl_amd_device_attribute_query";
const NONE: &str = "cl_khr_icd";

const DEFINITIONS: &str = r#"
#include "vendor.h"
#define IMAGE(flags, order, ...) clCreateImage(context, flags, &(cl_image_format){order, CL_UNORM_INT8}, \
    &(cl_image_desc){CL_MEM_OBJECT_IMAGE2D, __VA_ARGS__}, NULL, &status)
#define FRAME() IMAGE(CL_MEM_READ_ONLY | CL_MEM_HOST_NO_ACCESS | UNRESTRICTED, NV12, 16, 8)
#define PLANE(frame, index, order) IMAGE(CL_MEM_READ_WRITE, order, .image_depth = index, .mem_object = frame)
#define PUT(on, image, blocks, ...) clEnqueueWriteImage(on, image, blocks, SIZES(0), SIZES(__VA_ARGS__, 1), 0, 0, host, NO_EVENTS)
#define PAINT build_kernel("kernel void paint(write_only image2d_t a, write_only image2d_t b) {" \
    "write_imagef(a, (int2)(0), (float4)(1)); write_imagef(b, (int2)(0), (float4)(1)); }", "paint")
"#;

struct Trial(Bench);

impl Trial {
    fn of(statements: &str) -> Self {
        let bench = Bench::new();
        bench.write("vendor.h", include_str!("programs/vendor.h"));
        bench.program(DEFINITIONS, statements);
        bench.library(program_file("vendor.c"), "");
        Self(bench)
    }

    fn command(&self, extensions: &str) -> std::process::Command {
        let mut clwhy = self.0.main("");
        clwhy.env("OPENCL_LAYERS", self.0.path("libvendor.so"));
        clwhy.env("OFFERS", extensions);
        clwhy
    }

    fn on(&self, extensions: &str) -> Run {
        self.command(extensions).run()
    }

    fn wrong_on(&self, extensions: &str) -> Run {
        self.command(extensions).wrong().run()
    }
}

#[test]
fn planes_get_their_sizes_from_their_image_and_regions_are_held_to_those() {
    let trial = Trial::of(
        "cl_mem frame = FRAME(), y = PLANE(frame, 0, CL_R), uv = PLANE(frame, 1, CL_RG);
        must(PUT(queue, y, CL_TRUE, 16, 8), \"the write\"), PUT(queue, uv, CL_TRUE, 8, WRONG ? 8 : 4);
        clEnqueueReadImage(queue, uv, CL_TRUE, SIZES(0), SIZES(8, 4, 1), 0, 0, host, NO_EVENTS);
        clReleaseMemObject(frame), clReleaseMemObject(y), clReleaseMemObject(uv), CLEAN_UP();",
    );
    let run = trial.on(INTEL);
    run.assert_clean();
    assert!(run.report.findings.is_empty(), "{}", run.stderr);
    (trial.wrong_on(INTEL).only("image-region")).says(&["past the height of 4"]);
}

#[test]
fn two_planes_share_no_bytes_but_two_images_of_one_plane_do() {
    let planes = "cl_mem frame = FRAME(), uv = PLANE(frame, 1, CL_RG);
        cl_mem other = WRONG ? PLANE(frame, 1, CL_RG) : PLANE(frame, 0, CL_R);";
    let writes = "cl_command_queue second = new_queue();
        PUT(queue, uv, CL_FALSE, 8, 4), PUT(second, other, CL_FALSE, 8, 4), clFinish(second);";
    let launch =
        "cl_kernel paint = PAINT; ARG(paint, 0, uv), ARG(paint, 1, other), launch(paint, 1, 1);";
    for (commands, rule) in [(writes, "command-race"), (launch, "aliased-memory")] {
        let trial = Trial::of(&format!("{planes}\n{commands}"));
        trial.on(INTEL).assert_clean();
        trial.wrong_on(INTEL).only(rule);
    }
}

#[test]
fn planes_in_a_layout_that_only_the_driver_knows_are_not_compared() {
    let trial = Trial::of(
        "cl_mem frame = IMAGE(0, QCOM_NV12, 16, 8), y = IMAGE(0, QCOM_NV12_Y, 16, 8, .mem_object = frame);
        cl_mem uv = IMAGE(0, QCOM_NV12_UV, 16, 8, .mem_object = frame);
        cl_kernel paint = PAINT; ARG(paint, 0, y), ARG(paint, 1, uv), launch(paint, 1, 1);
        if (WRONG) PUT(queue, y, CL_TRUE, 17, 8);",
    );
    trial.on(QUALCOMM).assert_clean();
    trial.wrong_on(QUALCOMM).only("image-region");
}

#[test]
fn a_packed_image_has_a_view_of_half_its_width_and_rows_of_a_known_size() {
    let trial = Trial::of(
        "cl_mem packed = IMAGE(CL_MEM_READ_ONLY, YUYV, 16, 8);
        IMAGE(CL_MEM_READ_ONLY, CL_RGBA, 8, 8, .mem_object = packed), must(status, \"the view\");
        clEnqueueCopyBufferToImage(queue, zeros(WRONG ? 128 : 256), packed, 0, SIZES(0), SIZES(16, 8, 1), NO_EVENTS);",
    );
    trial.on(INTEL).assert_clean();
    trial.wrong_on(INTEL).only("buffer-range");
}

#[test]
fn a_mistake_with_a_planar_image_is_named_and_its_vendor_flags_are_not_blamed() {
    for (statement, rule, words) in [
        (
            "IMAGE(CL_MEM_READ_ONLY | UNRESTRICTED, NV12, 16, 8);",
            "yuv-image",
            "without CL_MEM_HOST_NO_ACCESS",
        ),
        (
            "IMAGE(CL_MEM_HOST_NO_ACCESS, NV12, 16, 6);",
            "yuv-image",
            "6 for image_height",
        ),
        (
            "PLANE(FRAME(), 0, CL_RG);",
            "yuv-image",
            "plane 0 of a CL_NV12_INTEL image as CL_RG",
        ),
        (
            "PLANE(IMAGE(CL_MEM_READ_ONLY | CL_MEM_HOST_NO_ACCESS, NV12, 16, 8), 0, CL_R);",
            "memory-flags",
            "CL_MEM_READ_ONLY",
        ),
        (
            "PLANE(IMAGE(0, CL_R, 16, 8), 0, CL_R);",
            "image-description",
            "0 for image_width",
        ),
    ] {
        Trial::of(statement).on(INTEL).only(rule).says(&[words]);
    }
}

#[test]
fn a_format_is_a_fault_only_where_the_driver_does_not_list_it() {
    for (order, extensions, words) in [
        ("CL_RGB", QUALCOMM, "three channels go only with"),
        (
            "NV12",
            INTEL,
            "{CL_NV12_INTEL, CL_UNORM_INT8}, but the device lacks cl_intel_planar_yuv",
        ),
    ] {
        let trial = Trial::of(&format!(
            "IMAGE(CL_MEM_READ_ONLY | CL_MEM_HOST_NO_ACCESS, {order}, 16, 8);"
        ));
        trial.on(extensions).assert_clean();
        trial.on(NONE).only("image-format").says(&[words]);
    }
}

#[test]
fn the_bytes_of_a_format_without_whole_pixels_are_left_to_the_driver() {
    let trial = Trial::of(
        "cl_image_format format = {CL_R, WRONG ? CL_UNSIGNED_INT16 : RAW10};
        cl_mem image = clCreateImage(context, 0, &format, &(cl_image_desc){CL_MEM_OBJECT_IMAGE2D, 16, 8}, NULL, NULL);
        must(clEnqueueWriteImage(queue, image, CL_TRUE, SIZES(0), SIZES(16, 8, 1), MENDED * 20, 0, calloc(WRONG ? 32 : 20, 8), NO_EVENTS), \"the write\");
        cl_mem copy = BUFFER(160);
        if (!clEnqueueCopyImageToBuffer(queue, image, copy, SIZES(0), SIZES(16, 8, 1), 0, NO_EVENTS)) get(copy, 0, 160);",
    );
    trial.on("cl_ext_image_raw10_raw12").assert_clean();
    trial.wrong_on(NONE).only("buffer-range");
}

#[test]
fn an_extension_may_add_a_type_of_image_or_raise_its_limits() {
    let weights = "clCreateImage(context, 0, &(cl_image_format){CL_R, CL_FLOAT}, &(cl_image_desc){WEIGHT_IMAGE, 3, 3}, NULL, NULL);";
    for (statement, rule) in [
        (weights, "image-description"),
        ("IMAGE(0, CL_RGBA, 2048, 1);", "image-size"),
    ] {
        let trial = Trial::of(statement);
        trial.on(QUALCOMM).assert_clean();
        trial.on(NONE).only(rule);
    }
}

#[test]
fn flags_among_the_properties_count_as_flags() {
    let trial = Trial::of(
        "cl_mem_properties list[] = {CL_MEM_FLAGS, CL_MEM_COPY_HOST_PTR | CL_MEM_HOST_WRITE_ONLY, 0};
        cl_mem buffer = clCreateBufferWithProperties(context, list, 0, 64, host, NULL);
        if (WRONG) clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 64, host, NO_EVENTS);
        if (buffer) clCreateImageWithProperties(context, list, 0, &(cl_image_format){CL_R, CL_FLOAT}, &(cl_image_desc){CL_MEM_OBJECT_IMAGE2D, 4, 4}, host, NULL);",
    );
    trial.on(INTEL).assert_clean();
    trial.wrong_on(INTEL).only("host-access");
    (trial.on(NONE).only("property-list")).says(&["CL_MEM_FLAGS", "this driver does not take"]);
}

#[test]
fn a_host_pointer_that_describes_the_memory_may_be_small_and_freed_at_once() {
    let trial = Trial::of(
        "Ion *ion = malloc(sizeof *ion); ion->memory = host;
        cl_mem_flags flags = CL_MEM_USE_HOST_PTR | MENDED * EXT_HOST_PTR;
        cl_mem buffer = clCreateBuffer(context, flags, 4096, ion, NULL);
        if (WRONG) return 0;
        clCreateImage(context, flags, &(cl_image_format){CL_R, CL_FLOAT}, &(cl_image_desc){CL_MEM_OBJECT_IMAGE2D, 16, 16}, ion, NULL);
        free(ion), element(buffer, 0);",
    );
    trial.on(QUALCOMM).assert_clean();
    trial.wrong_on(QUALCOMM).only("host-overflow");
}

#[test]
fn buffers_that_are_forced_onto_the_host_do_not_fill_the_device() {
    let trial = Trial::of("TIMES(3) new_buffer(MENDED * FORCE_HOST_MEMORY, 30 * MIB, NULL);");
    let run = trial.on(INTEL);
    run.assert_clean();
    assert!(run.all("overcommitted").is_empty());
    trial.wrong_on(INTEL).first("overcommitted");
}

#[test]
fn a_kernels_own_limit_above_the_devices_is_the_one_that_holds() {
    let nothing = "cl_kernel kernel = build_kernel(\"kernel void nothing() {}\", \"nothing\");";
    let launch = |sizes| Trial::of(&format!("{nothing} try_launch(kernel, 1, {sizes});"));
    let trial = launch("SIZES(1024), SIZES(WRONG ? 1024 : 512)");
    trial.on(ROCM).assert_clean();
    (trial.wrong_on(ROCM).only("work-group-size")).says(&["own limit, is 512", "at or below 512"]);
    launch("SIZES(1000), SIZES(512)")
        .on(ROCM)
        .only("uneven-groups");
}

#[test]
fn a_language_may_be_newer_than_its_device_if_the_device_states_it() {
    let trial =
        Trial::of("built(from_source(FILL), WRONG ? \"-cl-std=CL3.0\" : \"-cl-std=CL2.0\");");
    trial.on(ROCM).assert_clean();
    let run = trial.wrong_on(ROCM);
    run.only("build-options").says(&["-cl-std=CL3.0"]);
    assert_eq!(run.status, 0, "what the driver has built is only a warning");
}

#[test]
fn commands_of_a_thread_local_queue_have_ended_when_their_calls_return() {
    let trial = Trial::of(
        "cl_command_queue local = queue_with(MENDED * THREAD_LOCAL);
        cl_mem buffer = ints(16); static int result[16];
        clEnqueueReadBuffer(local, buffer, CL_FALSE, 0, 64, result, NO_EVENTS);
        if (MENDED) SAY(result[0]);
        cl_kernel kernel = prepare(build(FILL), \"fill\", buffer, 1);
        clEnqueueNDRangeKernel(local, kernel, 1, NULL, SIZES(16), NULL, NO_EVENTS);
        put(buffer, 0, 64), clFinish(local);",
    );
    trial.on("cl_intel_exec_by_local_thread").assert_clean();
    trial
        .wrong_on("cl_intel_exec_by_local_thread")
        .first("command-race");
}

#[test]
fn a_pipe_may_end_at_the_host_of_an_fpga() {
    let trial = Trial::of(
        "clCreatePipe(context, WRONG ? CL_MEM_ALLOC_HOST_PTR : CL_MEM_HOST_READ_ONLY, 4, 8, NULL, NULL);",
    );
    trial.on("cl_intel_fpga_host_pipe").assert_clean();
    trial
        .wrong_on("cl_intel_fpga_host_pipe")
        .only("pipe-settings");
    trial.on(NONE).only("pipe-settings");
}

#[test]
fn a_refusal_is_not_blamed_on_what_the_devices_extensions_add() {
    let queue = |list| {
        format!(
            "clCreateCommandQueueWithProperties(context, device, (cl_queue_properties[]){{{list}, 0}}, NULL);"
        )
    };
    let batch = "clSetKernelExecInfo(build_kernel(FILL, \"fill\"), 0x41E5, 4, host);";
    let import = "clCreateImageWithProperties(context, (cl_mem_properties[]){0x2067, 99, 0}, 0, &(cl_image_format){CL_R, CL_FLOAT},
        &(cl_image_desc){CL_MEM_OBJECT_IMAGE2D, 4, 4, .image_row_pitch = 64}, NULL, NULL);";
    let android = "clCreateBufferWithProperties(context, (cl_mem_properties[]){0x2070, 99, 0}, 0, 0, NULL, NULL);";
    for (statement, extension, rule) in [
        (
            &*queue("0x41E1, 99"),
            "cl_arm_job_slot_selection",
            "property-list",
        ),
        (
            &queue("CL_QUEUE_PROPERTIES, 1 << 30"),
            "cl_qcom_recordable_queues",
            "invalid-constant",
        ),
        (batch, "cl_arm_scheduling_controls", "invalid-constant"),
        (import, "cl_khr_external_memory", "property-list"),
        (
            android,
            "cl_khr_external_memory_android_hardware_buffer",
            "property-list",
        ),
    ] {
        let trial = Trial::of(statement);
        trial.on(extension).only("unexplained-error");
        trial.on(NONE).only(rule);
    }
}
