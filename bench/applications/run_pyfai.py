"""Integrates the frames of a small detector around their centre."""

import numpy as np
from pyFAI.detectors import Detector
from pyFAI.integrator.azimuthal import AzimuthalIntegrator


def main() -> None:
    detector = Detector(1e-4, 1e-4, max_shape=(256, 320))
    integrator = AzimuthalIntegrator(0.05, 0.006, 0.008, detector=detector, wavelength=1e-10)
    for frame in np.random.default_rng(1).poisson(100, (50, *detector.shape)).astype(np.int32):
        rings = integrator.integrate1d(frame, 100, method=("bbox", "csr", "opencl"))
    print(rings.intensity.sum())


if __name__ == "__main__":
    main()
