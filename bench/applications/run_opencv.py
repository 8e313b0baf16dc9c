"""Blurs frames and finds their edges."""

import os

import cv2
import numpy as np


def main() -> None:
    # By itself, OpenCV takes only a GPU.
    os.environ.setdefault("OPENCV_OPENCL_DEVICE", ":ALL:")
    for frame in np.random.default_rng(1).integers(0, 256, (30, 720, 1280), np.uint8):
        blurred = cv2.GaussianBlur(cv2.UMat(frame), (5, 5), 1)
        edges = cv2.Sobel(cv2.resize(blurred, (640, 360)), cv2.CV_16S, 1, 0).get()
    print(edges.sum())


if __name__ == "__main__":
    main()
