use super::Program;

#[test]
fn a_released_argument_is_traced_even_if_a_new_buffer_has_its_handle() {
    Program::new(
        "cl_kernel kernel = build_kernel(source, \"fill\");
        ARG(kernel, 0, buffer); ARG(kernel, 1, 0);
        if (WRONG) clReleaseMemObject(buffer); // there
        for (int i = 0; i < 8; i++) zeros(BYTES);
        clEnqueueTask(queue, kernel, NO_EVENTS); // here",
    )
    .trips("argument-released", &["values", "1024 bytes"]);
}

#[test]
fn an_argument_may_be_released_once_it_is_launched_or_replaced() {
    Program::new(
        "cl_kernel kernel = build_kernel(source, \"fill\");
        ARG(kernel, 0, buffer); ARG(kernel, 1, 0);
        clEnqueueTask(queue, kernel, NO_EVENTS);
        clReleaseMemObject(buffer);
        buffer = zeros(BYTES);
        clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
        clEnqueueTask(queue, kernel, NO_EVENTS);",
    )
    .is_silent();
}

#[test]
fn a_handle_from_a_query_brings_no_reference_to_release() {
    Program::new(
        "cl_mem part = part_of(buffer, 0, 128), parent;
        clGetMemObjectInfo(part, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof parent, &parent, NULL);
        if (MENDED) clRetainMemObject(parent);
        clReleaseMemObject(parent); // there
        clReleaseMemObject(buffer); // here",
    )
    .trips("released-object", &["one release too many"]);
}

#[test]
fn an_event_is_released_once_too_often_while_the_driver_still_holds_it() {
    Program::new(
        "cl_event gate = clCreateUserEvent(context, NULL), marker;
        clEnqueueMarkerWithWaitList(queue, 1, &gate, &marker);
        clReleaseEvent(marker); // there
        if (WRONG) { clReleaseEvent(marker); _exit(0); } // here
        clSetUserEventStatus(gate, CL_COMPLETE);",
    )
    .trips("released-object", &["one release too many"]);
}
