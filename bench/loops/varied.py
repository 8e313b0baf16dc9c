"""Host loops through PyOpenCL, from many fields."""

import numpy as np
import pyopencl as cl
from rounds import measure

POINTS = 512
CLUSTERS = 8
SIDE = 2048
MARGIN = 64
SOURCE = """
kernel void assign(global const float2 *points, constant float2 *centres, global int *labels,
                   int clusters) {
    int i = get_global_id(0), best = 0;
    for (int c = 1; c < clusters; c++)
        if (distance(points[i], centres[c]) < distance(points[i], centres[best])) best = c;
    labels[i] = best;
}
kernel void tally(global const float2 *points, global const int *labels, global int *totals,
                  float scale) {
    int i = get_global_id(0);
    global int *total = totals + 3 * labels[i];
    atomic_add(total, (int)(points[i].x * scale));
    atomic_add(total + 1, (int)(points[i].y * scale));
    atomic_inc(total + 2);
}
kernel void correct(global const ushort *raw, global const float *dark, global const float *flat,
                    global float *out, float exposure) {
    size_t at = get_global_id(1) * get_global_size(0) + get_global_id(0);
    out[at] = (raw[at] - dark[at] * exposure) / flat[at];
}
"""
COPIED = cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR


def clustering(queue: cl.CommandQueue, program: cl.Program) -> None:
    context, scale = queue.context, 1024
    assign, tally = program.assign, program.tally
    assign.set_scalar_arg_dtypes([None, None, None, np.int32])
    tally.set_scalar_arg_dtypes([None, None, None, np.float32])
    samples = np.random.default_rng(0).random((POINTS, 2), np.float32)
    sums = np.zeros((CLUSTERS, 3), np.int32)
    points = cl.Buffer(context, COPIED, hostbuf=samples)
    labels = cl.Buffer(context, cl.mem_flags.READ_WRITE, POINTS * 4)
    totals = cl.Buffer(context, cl.mem_flags.READ_WRITE, sums.nbytes)

    def work(steps: int) -> None:
        means = samples[:CLUSTERS]
        for _ in range(steps):
            centres = cl.Buffer(context, COPIED, hostbuf=means)
            ready = [
                cl.enqueue_fill_buffer(queue, totals, np.int32(0), 0, sums.nbytes),
                assign(queue, (POINTS,), (64,), points, centres, labels, CLUSTERS),
            ]
            done = tally(queue, (POINTS,), (64,), points, labels, totals, scale, wait_for=ready)
            cl.enqueue_copy(queue, sums, totals, wait_for=[done])
            means = (sums[:, :2] / (scale * np.maximum(sums[:, 2:], 1))).astype(np.float32)

    measure("py-clustering", work, 100)


def detector(queue: cl.CommandQueue, program: cl.Program) -> None:
    context, shape, correct = queue.context, (SIDE, SIDE), program.correct
    sensor = np.ones((SIDE, SIDE + MARGIN), np.uint16)
    dark = cl.Buffer(context, COPIED, hostbuf=np.full(shape, 0.1, np.float32))
    flat = cl.Buffer(context, COPIED, hostbuf=np.full(shape, 0.9, np.float32))
    raw = cl.Buffer(context, cl.mem_flags.READ_ONLY, SIDE * SIDE * 2)
    out = cl.Buffer(context, cl.mem_flags.WRITE_ONLY | cl.mem_flags.ALLOC_HOST_PTR, SIDE * SIDE * 4)

    def work(steps: int) -> None:
        for step in range(steps):
            cl.enqueue_copy(
                queue,
                raw,
                sensor,
                buffer_origin=(0, 0),
                host_origin=(0, 0),
                region=(SIDE * 2, SIDE),
                buffer_pitches=(SIDE * 2,),
                host_pitches=(sensor.strides[0],),
            )
            correct(queue, shape, (32, 8), raw, dark, flat, out, np.float32(step))
            picture, _ = cl.enqueue_map_buffer(queue, out, cl.map_flags.READ, 0, shape, np.float32)
            with picture.base:
                picture[::64, ::64].max()
        queue.finish()

    measure("py-large-detector", work, 8)


def main() -> None:
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    program = cl.Program(context, SOURCE).build()
    clustering(queue, program)
    detector(queue, program)


if __name__ == "__main__":
    main()
