"""Both tests pass bare. With `pytest --clwhy`, the one that reads past its buffer fails."""

import contextlib

import numpy as np
import pyopencl as cl
import pytest


@pytest.mark.parametrize("offset", [0, 24000])
def test_read_the_tail(offset: int) -> None:
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    tail = np.zeros(4000, np.float32)
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=tail)
    with contextlib.suppress(cl.Error):
        cl.enqueue_copy(queue, tail, buffer, src_offset=offset)
    assert not tail.any()
