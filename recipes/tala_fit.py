"""The training loop that both networks of the tala model share."""

import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import torch
from threadpoolctl import threadpool_limits

_maker = None


def fresh_processes(count=None, **options):
    """A pool of new interpreters: a fork does not survive the decoder's threads."""
    return ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), **options)


def make_examples(maker, count, seed):
    """Call `maker(rng)` `count` times on every core; stack each of the arrays that it returns."""
    with fresh_processes(initializer=_keep, initargs=(maker,)) as pool:
        examples = list(pool.map(_make, [(seed, index) for index in range(count)], chunksize=20))
    return [np.stack(column) for column in zip(*examples, strict=True)]


def _keep(maker):
    global _maker  # sent once to each process, since it holds the whole studio
    _maker = maker
    threadpool_limits(1)


def _make(seed):
    return _maker(np.random.default_rng(seed))


def fit(network, loss_of, arrays, *, steps, batch, rate, checkpoint, deadline):
    """Train on random rows of `arrays`: Muon for the hidden weights, Adam for the rest.

    On a CPU's budget, orthogonalised updates get further in the same number of steps than Adam alone.
    Training resumes from `checkpoint`, and leaves its state there when it ends or `deadline` passes.
    """
    named = dict(network.named_parameters())
    hidden = {name: p for name, p in named.items() if p.ndim > 1 and not name.startswith("head")}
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
        with torch.autocast("cpu", torch.bfloat16):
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
        if step % 400 == 0:
            print(f"{checkpoint.stem}: step {step} of {steps}, loss {np.mean(losses[-400:]):.4f}", flush=True)
    state = {"network": network.state_dict(), "adam": adam.state_dict(), "momenta": momenta, "step": step}
    torch.save(state, checkpoint)


def _orthogonalised(matrix):
    """Newton-Schulz steps, which bring every singular value near 1."""
    x = (matrix / (matrix.norm() + 1e-12)).bfloat16()
    for _ in range(5):
        gram = x @ x.T
        x = 3.4445 * x + (-4.775 * gram + 2.0315 * gram @ gram) @ x
    return x.float()
