"""Writes voltages.dat: what four antennas record of one source, as int8 samples with the antennas interleaved."""

import numpy as np

SAMPLES = 48 * 64 * 256  # time slices, FFTs in a slice, samples in an FFT
DELAYS = [0, 3, -7, 12]

generator = np.random.default_rng(0)
source = generator.normal(scale=20, size=SAMPLES)
voltages = np.stack([np.roll(source, delay) + generator.normal(scale=10, size=SAMPLES) for delay in DELAYS], axis=1)
voltages.round().clip(-128, 127).astype(np.int8).tofile("voltages.dat")
