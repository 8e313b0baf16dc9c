"""Host loops through PyOpenCL."""

import numpy as np
import pyopencl as cl
import pyopencl.array
from rounds import measure

COUNT = 4096
SOURCE = """
kernel void scale(global float *values, float factor) { values[get_global_id(0)] *= factor; }
"""


def main() -> None:
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    host = np.ones(COUNT, np.float32)
    ones = pyopencl.array.to_device(queue, host)
    scale = cl.Program(context, SOURCE).build().scale

    def arithmetic(steps: int) -> None:
        total = ones
        for _ in range(steps):
            total = total * ones + ones
        total.get()

    def copies(steps: int) -> None:
        buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, host.nbytes)
        for _ in range(steps):
            cl.enqueue_copy(queue, buffer, host, is_blocking=False)
            scale(queue, (COUNT,), None, buffer, np.float32(1))
            cl.enqueue_copy(queue, host, buffer)

    measure("py-arithmetic", arithmetic, 300)
    measure("py-copies", copies, 300)


if __name__ == "__main__":
    main()
