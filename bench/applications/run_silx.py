"""Filters, measures and projects a few small images."""

import numpy as np
from silx.opencl import backprojection, convolution, medfilt, projection, statistics


def main() -> None:
    images = np.random.default_rng(1).random((8, 96, 96), np.float32)
    blur = convolution.Convolution(images[0].shape, np.array([1, 2, 4, 2, 1], np.float32))
    for image in images:
        blur(image)
    print(statistics.Statistics(template=images[0]).process(medfilt.medfilt2d(images[0], 5)))
    angles = np.linspace(0, np.pi, 48, endpoint=False, dtype=np.float32)
    sinogram = projection.Projection(images[0].shape, angles).projection(images[0])
    print(backprojection.Backprojection(sinogram.shape).backprojection(sinogram).sum())


if __name__ == "__main__":
    main()
