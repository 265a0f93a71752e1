"""PReLU (He et al. 2015) with one learned slope a layer."""

from typing import Any

import torch
from torch import Tensor, nn


class PReLU(nn.PReLU):
    """PyTorch's own, but for training on a CPU, where its kernel would take half of all the time."""

    def forward(self, input: Tensor) -> Tensor:
        if self.training and input.device.type == "cpu":
            output: Tensor = _ByLeakyRelu.apply(input, self.weight)  # type: ignore[no-untyped-call]
            return output
        return super().forward(input)


class _ByLeakyRelu(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, values: Tensor, slope: Tensor) -> Tensor:
        context.save_for_backward(values, slope)
        return nn.functional.leaky_relu(values, slope.item())

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        values, slope = context.saved_tensors
        by_slope = values.clamp(max=0).mul_(gradient).sum().to(slope.dtype).reshape(1)
        return torch.ops.aten.leaky_relu_backward(gradient, values, slope.item(), False), by_slope
