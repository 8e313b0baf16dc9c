use super::{passes, trips, trips_with};

const RULE: &str = "host-overflow";

#[test]
fn a_read_into_an_array_that_was_sized_in_elements_names_the_allocation() {
    let program = "float *values = malloc(WRONG ? 500 : 2000);
        clEnqueueReadBuffer(queue, zeros(2000), CL_FALSE, 0, 2000, values, HELD);
        finish_unless_wrong();";
    trips(RULE, program)
        .says("3: clEnqueueReadBuffer writes 2000 bytes into a heap block of 500 bytes")
        .says("2: allocated here");
}

#[test]
fn one_byte_too_many_is_seen_from_inside_a_block_of_any_allocator_and_size() {
    for (size, allocation) in [
        (20, "p = realloc(malloc(5000), n)"),
        (1000, "p = reallocarray(NULL, n, 1)"),
        (5000, "posix_memalign((void **)&p, 4096, n)"),
        (100_000, "p = aligned_alloc(32, n)"),
        (5_000_000, "p = calloc(n / 4, 4)"),
    ] {
        let program = format!(
            "size_t n = {size}; char *p; {allocation};
            clEnqueueWriteBuffer(queue, zeros(64), CL_TRUE, 0, 8 + WRONG, p + n - 8, NO_EVENTS);"
        );
        trips(RULE, &program).says(&format!("9 bytes from offset {} of", size - 8));
    }
}

#[test]
fn a_buffer_must_not_be_larger_than_its_host_pointers_block() {
    for flag in ["CL_MEM_COPY_HOST_PTR", "CL_MEM_USE_HOST_PTR"] {
        let program =
            format!("clCreateBuffer(context, {flag}, 400 + 4 * WRONG, calloc(100, 4), NULL);");
        trips(RULE, &program).says("clCreateBuffer takes 404 bytes from a heap block of 400");
    }
}

#[test]
fn a_rectangle_needs_its_origin_and_its_pitches_but_no_padding_after_the_last_row() {
    let program = "char *rows = calloc(1, 64 * 8 + 16 - WRONG);
        clEnqueueWriteBufferRect(queue, zeros(128), CL_TRUE, SIZES(0), SIZES(0, 1), SIZES(16, 8, 1), 0, 0, 64, 0, rows, NO_EVENTS);";
    trips(RULE, program).says("a span of 528 bytes from a heap block of 527");
}

#[test]
fn an_image_needs_every_channel_of_every_pixel() {
    let image = "cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
        cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, 16, 16};
        char *pixels = calloc(16 * 16, WRONG ? 3 : 4);";
    for call in [
        "clCreateImage(context, CL_MEM_COPY_HOST_PTR, &format, &shape, pixels, NULL);",
        "cl_mem image = clCreateImage(context, CL_MEM_COPY_HOST_PTR, &format, &shape, host, NULL);
        clEnqueueReadImage(queue, image, CL_FALSE, SIZES(0), SIZES(16, 16, 1), 0, 0, pixels, HELD);
        finish_unless_wrong();",
    ] {
        trips(RULE, &format!("{image}{call}"))
            .says(" 1024 bytes")
            .says("block of 768 bytes");
    }
}

#[test]
fn a_fills_pattern_is_held_against_its_block() {
    let program =
        "clEnqueueFillBuffer(queue, zeros(64), calloc(1, WRONG ? 4 : 16), 16, 0, 64, NO_EVENTS);";
    trips(RULE, program).says("16 bytes from a heap block of 4 bytes");
}

#[test]
fn a_query_is_judged_by_its_answer_and_not_by_the_room_that_it_claims() {
    let program = "clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, 999, malloc(WRONG ? 12 : 24), NULL);";
    trips(RULE, program).says("writes 24 bytes into a heap block of 12 bytes");
}

#[test]
fn a_programs_binary_must_fit_the_block_that_is_listed_for_it() {
    // Aligned, the block has slack for the byte that is written past it.
    let program = r#"cl_program program = clCreateProgramWithSource(context, 1, &(const char *){"kernel void empty() {}"}, NULL, NULL);
        size_t size; clBuildProgram(program, 0, NULL, "", NULL, NULL);
        clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
        mallopt(M_MMAP_THRESHOLD, 0);
        char *binary = aligned_alloc(1 << 24, size - WRONG);
        clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL);"#;
    trips(RULE, program)
        .says("7: clGetProgramInfo writes")
        .says("6: allocated here");
}

#[test]
fn a_list_of_handles_is_counted_in_handles() {
    let program = "clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, malloc(WRONG ? 2 : 16), NULL);";
    trips(RULE, program).says("may write 16 bytes into a heap block of 2 bytes");
}

#[test]
fn source_needs_a_closing_zero_or_a_length() {
    let program = r#"size_t length = 20;
        const char *text = memcpy(malloc(length), "kernel void empty(){}", length);
        clCreateProgramWithSource(context, 1, &text, WRONG ? NULL : &length, NULL);"#;
    trips(RULE, program).says("not terminated within a heap block of 20 bytes");
}

#[test]
fn the_address_of_a_pointer_is_no_array() {
    let program = "float *values = calloc(1000, 4);
        clEnqueueReadBuffer(queue, zeros(4000), CL_FALSE, 0, 4000, WRONG ? (void *)&values : values, HELD);
        finish_unless_wrong();";
    trips(RULE, program).says("writes 4000 bytes into a variable on the stack");
}

#[test]
fn a_global_or_static_array_ends_where_its_symbol_does() {
    let program =
        "clEnqueueWriteBuffer(queue, zeros(800), CL_TRUE, 0, 400 + WRONG, weights, NO_EVENTS);";
    trips_with(
        RULE,
        "float weights[100] = {1}, others[100] = {2};",
        program,
    )
    .says("takes 401 bytes from the variable `weights` of 400 bytes");
    let program = "static char table[64];
        clEnqueueReadBuffer(queue, zeros(64), CL_FALSE, 0, 16 + WRONG, table + 48, HELD);
        finish_unless_wrong();";
    trips(RULE, program).says("17 bytes into offset 48 of the variable `table` of 64 bytes");
}

#[test]
fn memory_that_is_larger_than_it_looks_is_no_overflow() {
    passes(
        "cl_mem buffer = zeros(1 << 20);
        char *asked = malloc(1), *grown = realloc(malloc(16), 4096), *kept = malloc(64), stack[4096];
        clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, malloc_usable_size(asked), asked, NO_EVENTS);
        clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4096, grown, NO_EVENTS);
        clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4096, stack, NO_EVENTS);
        clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 8192, __builtin_alloca(8192), NO_EVENTS);
        if (!realloc(kept, (size_t)1 << 62)) clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 64, kept, NO_EVENTS);
        free(malloc(64 << 20));
        char *pages = mmap(NULL, 64 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 1 << 20, pages + (63 << 20), NO_EVENTS);",
    );
}
