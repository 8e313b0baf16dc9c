"""Host loops through PyOpenCL that nothing is tuned on."""

import numpy as np
import pyopencl as cl
import pyopencl.array
import pyopencl.clmath
import pyopencl.tools
from rounds import measure

SAMPLES = 8192
BATCH = 512
REPLICAS = 6
SPINS = 32
SIDE = 1024
ANGLES = 16
SOURCE = """
kernel void sweep(global char *spins, global int *energy, float beta, uint seed, int colour) {
    int n = get_global_size(1), y = get_global_id(1), x = 2 * get_global_id(0) + ((y + colour) & 1);
    int around = spins[y * n + (x + 1) % n] + spins[y * n + (x + n - 1) % n] +
                 spins[(y + 1) % n * n + x] + spins[(y + n - 1) % n * n + x];
    int change = 2 * spins[y * n + x] * around;
    uint hash = (seed * 7919 + y * n + x) * 2654435761u;
    hash = (hash ^ hash >> 15) * 2246822519u;
    if ((hash >> 8) * 0x1p-24f < exp(-beta * change)) {
        spins[y * n + x] = -spins[y * n + x];
        atomic_add(energy, change);
    }
}
kernel void back_project(global const float *sinogram, global float *slice, int angle,
                         float2 direction) {
    int x = get_global_id(0), y = get_global_id(1), n = get_global_size(0);
    float along = dot((float2)(x - n / 2, y - n / 2), direction) + n / 2, sum = 0;
    if (along >= 0 && along < n - 1) {
        global const float *bin = sinogram + angle * n + (int)along;
        sum = mix(bin[0], bin[1], along - floor(along));
    }
    slice[y * n + x] = angle ? slice[y * n + x] + sum : sum;
}
"""


def training(queue: cl.CommandQueue) -> None:
    pool = pyopencl.tools.MemoryPool(pyopencl.tools.ImmediateAllocator(queue))
    samples = np.random.default_rng(0).standard_normal(SAMPLES, np.float32)
    features = pyopencl.array.to_device(queue, samples, allocator=pool)
    targets = pyopencl.array.to_device(queue, np.tanh(2 * samples + 1), allocator=pool)

    def work(steps: int) -> None:
        weight, bias, rate = np.float32(0.5), np.float32(0), np.float32(0.5 / BATCH)
        for step in range(steps):
            first = step * BATCH % SAMPLES
            batch = features[first : first + BATCH]
            error = pyopencl.clmath.tanh(batch * weight + bias) - targets[first : first + BATCH]
            weight -= rate * pyopencl.array.dot(error, batch).get()
            bias -= rate * pyopencl.array.sum(error).get()

    measure("py-training", work, 48)


def tempering(queue: cl.CommandQueue, program: cl.Program) -> None:
    flags, sweep = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR, program.sweep
    aligned = np.ones((SPINS, SPINS), np.int8)
    energies = np.full((REPLICAS, 1), -2 * aligned.size, np.int32)
    replicas = [
        (cl.Buffer(queue.context, flags, hostbuf=aligned), cl.Buffer(queue.context, flags, 4, own))
        for own in energies
    ]
    betas = np.linspace(0.38, 0.46, REPLICAS, dtype=np.float32)
    random = np.random.default_rng(0)

    def work(steps: int) -> None:
        for step in range(steps):
            reads = []
            for (spins, energy), beta, own in zip(replicas, betas, energies, strict=True):
                seed = random.integers(1 << 32, dtype=np.uint32)
                for colour in np.arange(2, dtype=np.int32):
                    sweep(queue, (SPINS // 2, SPINS), (8, 8), spins, energy, beta, seed, colour)
                reads.append(cl.enqueue_copy(queue, own, energy, is_blocking=False))
            cl.wait_for_events(reads)
            for hot in range(step % 2, REPLICAS - 1, 2):
                gain = (betas[hot] - betas[hot + 1]) * (energies[hot, 0] - energies[hot + 1, 0])
                if gain > -random.exponential():
                    replicas[hot], replicas[hot + 1] = replicas[hot + 1], replicas[hot]

    measure("py-tempering", work, 80)


def tomography(queue: cl.CommandQueue, program: cl.Program) -> None:
    back_project, depth = program.back_project, 4
    scan = np.random.default_rng(0).random((depth, ANGLES, SIDE), np.float32)
    volume = np.zeros((depth, SIDE, SIDE), np.float32)
    turns = np.linspace(0, np.pi, ANGLES, endpoint=False, dtype=np.float32)
    directions = np.stack([np.cos(turns), np.sin(turns)], axis=1)
    section = pyopencl.array.empty(queue, (SIDE, SIDE), np.float32)

    def work(steps: int) -> None:
        for step in range(steps):
            sinogram = pyopencl.array.to_device(queue, scan[step % depth])
            back_project.set_arg(0, sinogram.data)
            back_project.set_arg(1, section.data)
            for angle, direction in enumerate(directions):
                back_project.set_arg(2, np.int32(angle))
                back_project.set_arg(3, direction)
                cl.enqueue_nd_range_kernel(queue, back_project, (SIDE, SIDE), (16, 16))
            section.get(ary=volume[step % depth])

    measure("py-large-tomography", work, 16)


def main() -> None:
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    program = cl.Program(context, SOURCE).build()
    training(queue)
    tempering(queue, program)
    tomography(queue, program)


if __name__ == "__main__":
    main()
