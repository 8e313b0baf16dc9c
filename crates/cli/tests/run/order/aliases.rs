use super::Program;

const ALIASED: &str = "aliased-memory";
const KERNELS: &str = r#"
static void run(const char *name, cl_mem from, cl_mem to, size_t items) {
    cl_kernel kernel = build_kernel(
        "kernel void shift(global int *from, global int *to) { to[get_global_id(0)] = from[get_global_id(0)]; }\n"
        "kernel void same(global int *from, global int *to) { if (from[0] != to[0] + 1) return; printf(\"!\"); }\n"
        "kernel void paint(read_only image2d_t from, write_only image2d_t to) { write_imagef(to, (int2)(0), read_imagef(from, (int2)(0))); }\n"
        "kernel void mix2(read_only image2d_t from, read_only image2d_t to) { if (read_imagef(from, (int2)(0)).x > read_imagef(to, (int2)(0)).x) printf(\"!\"); }\n",
        name);
    clSetKernelArg(kernel, 0, sizeof from, &from);
    clSetKernelArg(kernel, 1, sizeof to, &to);
    must(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, NO_EVENTS), "the launch");
}
static cl_mem in_host(size_t offset) { return on_host(0, BYTES, host + 4096 + offset); }"#;

#[test]
fn one_image_may_be_read_twice_but_not_read_and_written() {
    Program::with(
        KERNELS,
        "cl_mem image = flat_image(16, 16, host); // there
        run(MENDED ? \"mix2\" : \"paint\", image, image, 1); // here",
    )
    .trips(
        ALIASED,
        &["the same image", "image2d_t from", "image2d_t to"],
    );
}

#[test]
fn a_launch_may_take_a_buffer_twice_but_not_with_its_sub_buffer() {
    Program::with(
        KERNELS,
        "run(\"shift\", buffer, MENDED ? buffer : part_of(buffer, 0, 512), 128); // here",
    )
    .trips(ALIASED, &["sub-buffer", "share bytes"]);
}

#[test]
fn a_buffer_and_its_sub_buffer_are_a_note_where_the_kernel_may_keep_them_apart() {
    Program::with(
        KERNELS,
        "run(\"shift\", buffer, part_of(buffer, 512, 512), 128); // here",
    )
    .is_noted(ALIASED);
}

#[test]
fn a_launch_must_not_write_host_memory_that_another_argument_has() {
    Program::with(
        KERNELS,
        "cl_mem low = in_host(0); // there
        cl_mem high = in_host(512); // there
        run(MENDED ? \"same\" : \"shift\", low, high, 128); // here",
    )
    .trips(ALIASED, &["CL_MEM_USE_HOST_PTR"]);
}

#[test]
fn no_wait_brings_a_write_to_another_buffer_in_the_same_host_memory() {
    Program::with(
        KERNELS,
        "cl_mem low = in_host(0), high = in_host(512);
        fill(queue, low, 0, 513 - MENDED); // there
        clFinish(queue);
        fetch(queue, high, 0, 64); // here",
    )
    .trips(ALIASED, &["earlier clEnqueueFillBuffer"]);
}

#[test]
fn host_memory_may_go_to_a_new_buffer_once_the_old_one_is_done_with() {
    Program::with(
        KERNELS,
        "cl_mem old = in_host(0);
        fill(queue, old, 0, BYTES);
        clEnqueueUnmapMemObject(queue, old, map(queue, old, CL_MAP_READ, 0, BYTES), NO_EVENTS);
        clFinish(queue);
        fetch(queue, in_host(0), 0, BYTES);",
    )
    .is_silent();
}
