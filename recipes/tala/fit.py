"""The training loop that the networks of the tala model share."""

import time

import numpy as np
import torch

from recipes.tala.batches import OutOfTime


def fit(network, loss_of, arrays, *, steps, batch, rate, checkpoint, deadline):
    """Train on random rows of `arrays`: Muon (Jordan et al. 2024) for the hidden weights, Adam for the rest.

    On a CPU's budget, orthogonalised updates get further in the same number of steps than Adam alone.
    Training resumes from `checkpoint`, and leaves its state there when it ends or `deadline` passes.
    """
    named = dict(network.named_parameters())
    hidden = {name: p for name, p in named.items() if p.ndim > 1 and "head" not in name}
    adam = torch.optim.Adam([p for name, p in named.items() if name not in hidden], betas=(0.9, 0.98))
    momenta = [torch.zeros_like(p) for p in hidden.values()]
    tensors = [torch.from_numpy(array) for array in arrays]
    step, losses = 0, []
    if checkpoint.exists():
        state = torch.load(checkpoint)
        network.load_state_dict(state["network"])
        adam.load_state_dict(state["adam"])
        step, momenta = state["step"], state["momenta"]
    network.train()
    while step < steps and time.time() < deadline:
        torch.manual_seed(step)
        pace = rate * min((step + 1) / 40, 1, 1.6 * (1 - step / steps) + 0.01)
        rows = torch.randint(len(tensors[0]), (batch,))
        loss = loss_of(network, *(tensor[rows] for tensor in tensors))
        network.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        adam.param_groups[0]["lr"] = pace
        adam.step()
        with torch.no_grad():
            for weights, momentum in zip(hidden.values(), momenta, strict=True):
                momentum.lerp_(weights.grad, 0.08)
                update = _orthogonalised(weights.grad.lerp(momentum, 0.92).flatten(1))
                weights.mul_(1 - 0.05 * pace)
                weights.sub_(update.view(weights.shape), alpha=0.2 * pace * max(update.shape) ** 0.5)
        losses.append(loss.item())
        step += 1
        if step % 200 == 0:
            print(f"{checkpoint.stem}: step {step} of {steps}, loss {np.mean(losses[-200:]):.4f}", flush=True)
    if losses:
        state = {"network": network.state_dict(), "adam": adam.state_dict(), "momenta": momenta, "step": step}
        torch.save(state, checkpoint)
    if step < steps:
        raise OutOfTime(f"step {step} of {checkpoint.stem}")
    return network.eval()


def _orthogonalised(matrix):
    """Newton-Schulz steps, which bring every singular value near 1."""
    x = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = x @ x.T
        x = 3.4445 * x + (-4.775 * gram + 2.0315 * gram @ gram) @ x
    return x
