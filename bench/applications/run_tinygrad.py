"""A small network's forward pass, on generated kernels."""

import numpy as np
from tinygrad import Tensor


def main() -> None:
    random = np.random.default_rng(1)
    first, second = (Tensor(random.random((128, 128), np.float32), device="CL") for _ in range(2))
    for _ in range(50):
        batch = Tensor(random.random((64, 128), np.float32), device="CL")
        scores = ((batch @ first).relu() @ second).softmax().numpy()
    print(scores.sum())


if __name__ == "__main__":
    main()
