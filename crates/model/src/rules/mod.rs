use crate::{Example, Page};
use clwhy_api::status::CL_INVALID_VALUE;

pub static PAGES: &[&Page] = &[&Page {
    name: "buffer-range",
    lines: &[
        " A command reaches outside its buffer.",
        "",
        " Offsets and sizes count bytes from the start of the buffer that the call names.",
    ],
    statuses: &[CL_INVALID_VALUE],
    calls: &["clEnqueue*Buffer"],
    example: Some(Example {
        setup: "cl_mem half = clCreateBuffer(context, 0, 400, NULL, NULL);",
        wrong: "clEnqueueReadBuffer(queue, half, CL_TRUE, 400, 400, host, 0, NULL, NULL);",
        right: "clEnqueueReadBuffer(queue, half, CL_TRUE, 0, 400, host, 0, NULL, NULL);",
    }),
}];
