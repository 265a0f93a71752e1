"""The first layer: complex Gabor filters whose five parameters are learned (the paper's equations 1 to 4)."""

import math

import torch
from torch import Tensor, nn


class GaborLayer(nn.Module):
    """One input channel -> the real parts of `filters` responses, then their imaginary parts."""

    def __init__(self, filters: int, size: int, stride: tuple[int, int]) -> None:
        super().__init__()
        self.size, self.stride = size, stride
        # Four orientations at each of several scales. Positive quantities are learned as logarithms.
        scales = torch.linspace(2.5, size, math.ceil(filters / 4)).repeat_interleave(4)[:filters]
        self.log_wavelength = nn.Parameter(scales.log())
        self.orientation = nn.Parameter(torch.arange(filters) % 4 * math.pi / 4)
        self.phase = nn.Parameter(torch.rand(filters) * math.pi / 4)
        self.log_sigma = nn.Parameter((0.35 * scales).log())
        self.log_aspect = nn.Parameter(torch.zeros(filters))

    def kernels(self) -> Tensor:
        """(2 * filters, size, size), with m along time and n along frequency."""
        steps = torch.arange(self.size, device=self.phase.device) - (self.size - 1) / 2
        m, n = steps[None, :, None], steps[None, None, :]
        wavelength, theta, psi, sigma, gamma = (
            values[:, None, None]
            for values in (
                self.log_wavelength.exp(),
                self.orientation,
                self.phase,
                self.log_sigma.exp(),
                self.log_aspect.exp(),
            )
        )
        across, along = m * theta.cos() + n * theta.sin(), -m * theta.sin() + n * theta.cos()
        envelope = torch.exp(-(across**2 + gamma**2 * along**2) / (2 * sigma**2))
        angle = 2 * math.pi * across / wavelength + psi
        return torch.cat([envelope * angle.cos(), envelope * angle.sin()])

    def forward(self, image: Tensor) -> Tensor:
        return nn.functional.conv2d(image, self.kernels()[:, None], stride=self.stride, padding=self.size // 2)
