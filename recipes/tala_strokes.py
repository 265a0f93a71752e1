"""The tala model's first network, which hears strokes, and its training examples."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from taalash.tala.bols import SOUNDS
from taalash.tala.performance import Performance, perform
from taalash.tala.strokes import BANDS, HOP, RATE, TRAITS, spectra
from taalash.theory.talas import LOOKALIKES, TALAS

SECONDS = 5
FRAMES = SECONDS * RATE // HOP


class StrokeNetwork(nn.Module):
    """Spectra (batch, 2, frames, BANDS) to the logits of the traits (batch, frames, len(TRAITS))."""

    def __init__(self, width=96):
        super().__init__()
        self.front = nn.Sequential(
            *_normed(nn.Conv2d(4, 16, (3, 4), stride=(1, 2), padding=1, bias=False)),
            *_normed(nn.Conv2d(16, 32, (3, 3), stride=(1, 3), padding=(1, 0), bias=False)),
            *_normed(nn.Conv2d(32, width, (1, BANDS // 6), bias=False)),
        )
        self.blocks = nn.ModuleList(
            nn.Sequential(*_normed(nn.Conv2d(width, width, (3, 1), padding=(d, 0), dilation=(d, 1), bias=False)))
            for d in (1, 2, 4, 8, 16, 32, 1)
        )
        self.head = nn.Conv2d(width, len(TRAITS), 1)

    def forward(self, levels):
        # Levels against each band's own average hide the microphone; their rise shows attacks.
        long = levels[:, :1]
        usual = torch.log(torch.exp(8 * long).mean(2, keepdim=True)) / 8
        rise = levels - torch.cat([levels[:, :, :2], levels[:, :, :-2]], 2)
        planes = torch.cat([2 * long - 1, 3 * (long - usual).clamp(min=-0.6), 5 * rise.clamp(min=-0.15)], 1)
        hidden = self.front(planes.contiguous(memory_format=torch.channels_last))
        for block in self.blocks:
            hidden = hidden + block(hidden)
        return self.head(hidden)[..., 0].transpose(1, 2)


def _normed(convolution):
    return convolution, nn.BatchNorm2d(convolution.out_channels), nn.ReLU(inplace=True)


def traits_of(strokes):
    """The true traits of strokes, (strokes, len(TRAITS)); a force of 1 becomes 0.5."""
    traits = np.zeros((len(strokes), len(TRAITS)), np.float32)
    for row, stroke in zip(traits, strokes, strict=True):
        row[0] = 1
        for column, sound, force in ((-2, stroke.bayan, stroke.bayan_force), (-1, stroke.dayan, stroke.dayan_force)):
            if sound is not None:
                row[1 + SOUNDS.index(sound)] = 1
                row[column] = force**2 / (1 + force**2)
    return traits


def stroke_example(studio, rng):
    """Spectra and frame targets of one rendered clip, both as bytes."""
    tala = rng.choice([*TALAS.values(), *LOOKALIKES])
    played = perform(tala, np.exp(rng.triangular(np.log(25), np.log(190), np.log(420))), SECONDS + 1, rng=rng)
    if rng.random() < 0.12:
        played = Performance([], played.matra_times, played.matra_numbers, played.seconds)
    # The first second is dropped, so that the clip starts with earlier strokes still ringing.
    levels = spectra(studio.record(played, rng)[RATE:])[:, :FRAMES]
    targets = np.zeros((FRAMES, len(TRAITS)), np.float32)
    for stroke, traits in zip(played.strokes, traits_of(played.strokes), strict=True):
        place = (stroke.time - 1) * RATE / HOP
        for frame in range(max(0, round(place) - 1), min(FRAMES, round(place) + 2)):
            targets[frame] = traits
            targets[frame, 0] = min(1, 1.6 - abs(frame - place))
    return np.round(255 * levels).astype(np.uint8), np.round(255 * targets).astype(np.uint8)


def stroke_loss(network, levels, targets):
    levels, targets = levels.float() / 255, targets.float() / 255
    # A fresh equaliser and noise floor at every showing.
    curves = functional.interpolate(0.04 * torch.randn(len(levels), 1, 9), BANDS, mode="linear")
    floor = 0.3 * torch.rand(len(levels), 1, 1, 1) ** 3
    logits = network(torch.maximum(levels + curves[:, None] * (levels > 0), floor)).float()
    losses = functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")
    onsets = targets[..., :1]
    return 6 * (losses[..., :1] * (1 + onsets)).mean() + 25 * (losses[..., 1:] * onsets).mean()
