"""musicnn's first layer as matrix products.

Its kernels are few and large, which ONNX Runtime's convolution handles badly. These forms give the same numbers,
to rounding, in a fraction of the time.
"""

import numpy as np

from taalash.core.arrays import Floats
from taalash.core.graphs import GraphBuilder
from taalash.encoders.spectrogram import BANDS, FRAMES

_TIMBRAL_FRAMES = 7
_BLOCK_FRAMES = 17  # divides FRAMES
_ANGLES = 2 * np.pi * np.arange(BANDS // 2 + 1) / BANDS  # of each bin of a real DFT across the bands


class FrontEnd:
    """Convolutions of one image (FRAMES, BANDS), padded with zeros in time and not at all in frequency."""

    def __init__(self, graph: GraphBuilder, image: str) -> None:
        self._add, self._image = graph.add, image
        self._spectra = self._band_spectra()

    def peaks(self, kernels: Floats) -> str:
        """Each frame's maximum over frequency, for kernels (filters, frames, bands): filter after filter."""
        return self._temporal_peaks(kernels[:, :, 0]) if kernels.shape[2] == 1 else self._timbral_peaks(kernels)

    def _padded(self, frames: int) -> str:
        return self._add("Pad", self._image, [(frames - 1) // 2, 0, frames // 2, 0])

    def _temporal_peaks(self, kernels: Floats) -> str:
        """A block of output frames is a Toeplitz matrix times the input frames that it covers."""
        add, (filters, length) = self._add, kernels.shape
        covered = length + _BLOCK_FRAMES - 1
        toeplitz = np.zeros((filters, _BLOCK_FRAMES, covered))
        for frame in range(_BLOCK_FRAMES):
            toeplitz[:, frame, frame : frame + length] = kernels
        blocks = add("Gather", self._padded(length), np.arange(0, FRAMES, _BLOCK_FRAMES)[:, None] + np.arange(covered))
        peaks = add("ReduceMax", add("MatMul", toeplitz.reshape(-1, covered), blocks), axes=[2], keepdims=0)
        return add("Transpose", add("Reshape", peaks, [-1, filters, _BLOCK_FRAMES]), perm=[1, 0, 2])

    def _band_spectra(self) -> str:
        """The DFT across the bands, at each of a kernel's delays: (bins, delays * real and imaginary, FRAMES)."""
        add, phases = self._add, _ANGLES[:, None] * np.arange(BANDS)
        dft = np.stack([np.cos(phases), -np.sin(phases)], axis=1).reshape(-1, BANDS)
        spectra = add("Reshape", add("Gemm", dft, self._padded(_TIMBRAL_FRAMES), transB=1), [len(_ANGLES), 2, -1])
        delayed = (add("Slice", spectra, [delay], [delay + FRAMES], [2]) for delay in range(_TIMBRAL_FRAMES))
        return add("Concat", *delayed, axis=1)

    def _timbral_peaks(self, kernels: Floats) -> str:
        """Multiply the spectra, and transform back only the positions at which a kernel fits.

        About the middle one of those, the result is an even part plus or minus an odd part. So the greater of two
        mirrored positions is `even + |odd|`, and half of the inverse transform is enough.
        """
        add, (filters, _, bands) = self._add, kernels.shape
        middle = (BANDS - bands) / 2
        responses = (np.fft.rfft(kernels, BANDS).conj() * np.exp(1j * _ANGLES * middle)).transpose(2, 0, 1)
        phases = np.arange(middle % 1, middle + 0.5)[:, None] * _ANGLES
        counts = np.r_[1, np.full(len(_ANGLES) - 2, 2), 1] / BANDS  # every inner bin stands for its conjugate too

        def part(of_real: Floats, of_imaginary: Floats, inverse: Floats) -> str:
            weights = np.stack([of_real, of_imaginary], axis=-1).reshape(len(_ANGLES), filters, -1)
            product = add("Reshape", add("MatMul", weights, self._spectra), [len(_ANGLES), -1])
            return add("MatMul", inverse * counts, product)

        even = part(responses.real, -responses.imag, np.cos(phases))
        odd = part(responses.imag, responses.real, np.sin(phases))
        greater = add("Unsqueeze", add("Add", even, add("Abs", odd)), [0])  # a middle axis reduces faster than a first
        return add("ReduceMax", greater, axes=[1], keepdims=0)
