"""PyTorch agrees on every layer, optimiser and schedule that it also has."""

import json
import subprocess

import pytest
import torch
from conftest import ROOT, ROWS
from outside import log_mel
from torch import nn, optim
from torch.nn import functional as F
from torch.optim import lr_scheduler

STEPS = 20
RATE = 0.02


def probe(*arguments):
    return json.loads(subprocess.check_output([ROOT / "build/tests/probe", *arguments]))


def tensors(arrays):
    return {name: torch.tensor(array["values"]).reshape(array["shape"]) for name, array in arrays.items()}


def agree(ours, theirs, what):
    torch.testing.assert_close(
        ours, theirs.detach(), rtol=1e-4, atol=1e-6, msg=lambda text: f"{what}: {text}"
    )


@pytest.fixture(scope="module")
def trials():
    return probe()


@pytest.mark.parametrize(
    "place",
    [
        pytest.param(place, id=f"{place + 1}-{row['layer']['type']}")
        for place, row in enumerate(ROWS)
        if "torch" in row
    ],
)
def test_layer(place, trials):
    trial = trials[place]
    results = tensors(trial["results"])
    operands = tensors(trial["inputs"]) | tensors(trial["states"])
    wanted = {
        name: value.requires_grad_() for name, value in operands.items() if f"gradient of {name}" in results
    }
    own = {
        name.removeprefix("subject."): value
        for name, value in operands.items()
        if name.startswith("subject.")
    }

    def attention(x, source, heads, **options):
        """In doubles: the gradient of the keys' bias is 0, and the judge must add no rounding to that."""
        module = nn.MultiheadAttention(x.shape[-1], heads, batch_first=True)
        weights = {name: value.double() for name, value in own.items()}
        arguments = (x.double(), source.double(), source.double())
        return nn.utils.stateless.functional_call(module, weights, arguments, options)[0].float()

    def recurrent(module, x):
        module._flat_weights = [own[name] for name in module._flat_weights_names]
        return module(x)[0]

    def last_states(module, x):
        module._flat_weights = [own[name] for name in module._flat_weights_names]
        return torch.cat(tuple(module(x)[1][-2:]), 1)

    def mixture(x, centres, log_scales, weight, log_shares):
        count, width = centres.shape
        whitening = weight.view(count, width, width).tril(-1) / width**0.5 + log_scales.exp().diag_embed()
        clusters = torch.distributions.MultivariateNormal(centres, scale_tril=whitening.inverse().tril())
        shares = torch.distributions.Categorical(logits=log_shares)
        return -torch.distributions.MixtureSameFamily(shares, clusters).log_prob(x)[:, None]

    labels = {name: torch.tensor(values) for name, values in trial["indices"].items()}
    helpers = {"torch": torch, "nn": nn, "F": F, "attention": attention, "recurrent": recurrent}
    helpers |= {
        "values": operands.get("x0.values"),
        "last_states": last_states,
        "mixture": mixture,
        "log_mel": log_mel,
    }
    result = eval(ROWS[place]["torch"], helpers | operands | own | labels)
    agree(results["result"], result, "result")
    if result.requires_grad:
        (result * operands["weights of the sum"]).sum().backward()
    for name, value in wanted.items():
        agree(
            results[f"gradient of {name}"],
            torch.zeros_like(value) if value.grad is None else value.grad,
            name,
        )
    for name in trial["states"]:
        agree(results[name], operands[name], f"{name} after the step")


def check_steps(
    folder, training, make_optimizers, *, layer=None, schedule=None, before_step=None, after_step=None
):
    """`make_optimizers` gets the parameters by name, and may return one optimiser or several."""
    data = {"kind": "random", "samples": 16, "inputs": {"x": {"shape": [3]}}, "target": {"shape": [2]}}
    project = {
        "format": "espalier-project",
        "version": 1,
        "data": data | {"split": {"validation": 0, "test": 0}},
        "network": [
            {"name": "x", "type": "input"},
            {"name": "a", "type": "dense", "units": 4, **(layer or {})},
            {"name": "act", "type": "tanh"},
            {"name": "b", "type": "dense", "units": 2},
            {"name": "loss", "type": "mean_squared_error"},
        ],
        "training": {"learning_rate": RATE, "epochs": STEPS, **training},
    }
    (folder / "p.espalier").write_text(json.dumps(project))
    ours = probe(folder / "p.espalier")
    data = tensors(ours["data"])
    weights = {name: value.requires_grad_() for name, value in tensors(ours["weights"][0]).items()}
    optimizers = make_optimizers(weights)
    optimizers = optimizers if isinstance(optimizers, list) else [optimizers]
    scheduler = schedule and schedule(optimizers[0])
    for step in range(1, STEPS + 1):
        hidden = F.linear(data["x"], weights["a.weight"], weights["a.bias"]).tanh()
        loss = F.mse_loss(F.linear(hidden, weights["b.weight"], weights["b.bias"]), data["target"])
        for value in weights.values():
            value.grad = None
        loss.backward()
        if before_step:
            before_step(list(weights.values()))
        for optimizer in optimizers:
            optimizer.step()
        if after_step:
            after_step(list(weights.values()))
        if scheduler and step < STEPS:
            scheduler.step(*([loss] if isinstance(scheduler, lr_scheduler.ReduceLROnPlateau) else []))
        for name, value in tensors(ours["weights"][step]).items():
            agree(value, weights[name], f"{name} after step {step}")
    return optimizers[0].param_groups[0]["lr"]


def sgd(weights, rate=RATE):
    return optim.SGD(weights.values(), rate)


@pytest.mark.parametrize(
    ("ours", "theirs", "options"),
    [
        ({"type": "sgd"}, optim.SGD, {}),
        ({"type": "sgd", "momentum": 0.9, "weight_decay": 0.1}, optim.SGD, {}),
        ({"type": "sgd", "momentum": 0.9, "nesterov": True}, optim.SGD, {}),
        ({"type": "adam", "weight_decay": 0.1}, optim.Adam, {}),
        ({"type": "adamw"}, optim.AdamW, {}),
        ({"type": "amsgrad", "beta2": 0.8}, optim.Adam, {"amsgrad": True, "betas": (0.9, 0.8)}),
        ({"type": "rmsprop", "momentum": 0.5, "alpha": 0.9}, optim.RMSprop, {}),
        ({"type": "adagrad", "weight_decay": 0.1}, optim.Adagrad, {}),
    ],
    ids=str,
)
def test_optimizer(ours, theirs, options, tmp_path):
    alike = {key: value for key, value in ours.items() if key not in ("type", "beta2")}
    check_steps(
        tmp_path, {"optimizer": ours}, lambda weights: theirs(weights.values(), RATE, **alike, **options)
    )


class RowAdamax(optim.Optimizer):
    """The rule as the manual states it, for a batch that uses every row."""

    def __init__(self, weights, alpha):
        super().__init__(weights.values(), {"lr": RATE})
        self.alpha = alpha

    @torch.no_grad()
    def step(self):
        for weight in self.param_groups[0]["params"]:
            squares = weight.grad**2
            if weight.dim() == 2:
                squares = squares.mean(0 if weight.shape[1] > weight.shape[0] else 1, keepdim=True)
            kept = torch.maximum(squares, self.alpha * self.state[weight].get("kept", squares))
            self.state[weight]["kept"] = kept
            weight -= RATE * weight.grad / (kept.sqrt() + 1e-8)


def test_row_adamax(tmp_path):
    check_steps(
        tmp_path, {"optimizer": {"type": "row_adamax", "alpha": 0.9}}, lambda weights: RowAdamax(weights, 0.9)
    )


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"type": "step", "every": 6, "factor": 0.5}, lambda o: lr_scheduler.StepLR(o, 6, 0.5)),
        ({"type": "exponential", "factor": 0.9}, lambda o: lr_scheduler.ExponentialLR(o, 0.9)),
        ({"type": "linear", "floor": 0.1}, lambda o: lr_scheduler.LinearLR(o, 1, 0.1, STEPS)),
        (
            {"type": "cosine", "warmup": 0, "floor": 0.1},
            lambda o: lr_scheduler.CosineAnnealingLR(o, STEPS, RATE / 10),
        ),
        ({"type": "one_cycle"}, lambda o: lr_scheduler.OneCycleLR(o, RATE, STEPS, cycle_momentum=False)),
        ({"type": "constant", "warmup": 0.25}, lambda o: lr_scheduler.LinearLR(o, 1 / 5, 1, 4)),
    ],
    ids=lambda value: value["type"] if isinstance(value, dict) else "",
)
def test_schedule(ours, theirs, tmp_path):
    check_steps(tmp_path, {"optimizer": "sgd", "schedule": ours}, sgd, schedule=theirs)


def test_plateau(tmp_path):
    rate = 1.5  # Too high, so that the loss stalls.
    training = {
        "optimizer": "sgd",
        "learning_rate": rate,
        "schedule": {"type": "plateau", "patience": 1, "factor": 0.3},
    }
    last = check_steps(
        tmp_path,
        training,
        lambda weights: sgd(weights, rate),
        schedule=lambda o: lr_scheduler.ReduceLROnPlateau(o, factor=0.3, patience=1),
    )
    assert last < rate


def test_penalties_and_clipping(tmp_path):
    def shape_gradients(weights):
        sum(0.02 * value.abs().sum() + 0.05 * value.square().sum() for value in weights).backward()
        nn.utils.clip_grad_value_(weights, 0.1)
        nn.utils.clip_grad_norm_(weights, 0.2)

    def clip(weights):
        for value in weights:
            value.data.clamp_(-0.4, 0.4)

    limits = {"l1": 0.02, "l2": 0.05, "clip_value": 0.1, "clip_norm": 0.2, "clip_weights": 0.4}
    check_steps(tmp_path, {"optimizer": "sgd", **limits}, sgd, before_step=shape_gradients, after_step=clip)


def orthogonalised(matrix):
    x = matrix / (matrix.norm() + 1e-7)
    x = x.T if len(x) > x.shape[1] else x
    for _ in range(5):
        gram = x @ x.T
        x = 3.4445 * x + (-4.7750 * gram + 2.0315 * gram @ gram) @ x
    return x.T if len(matrix) > matrix.shape[1] else x


@pytest.mark.parametrize("filters", [3, 20])
def test_muon_steps_hidden_weights_and_leaves_the_rest_to_adamw(filters, tmp_path):
    data = {"kind": "random", "samples": 16, "inputs": {"x": {"shape": [2, 3, 3]}}, "target": {"shape": [2]}}
    project = {
        "format": "espalier-project",
        "version": 1,
        "data": data | {"split": {"validation": 0, "test": 0}},
        "network": [
            {"name": "x", "type": "input"},
            {"name": "a", "type": "conv2d", "filters": 2, "kernel": 1},
            {"name": "b", "type": "conv2d", "filters": filters, "kernel": [3, 2]},
            {"name": "act", "type": "tanh"},
            {"name": "flat", "type": "flatten"},
            {"name": "c", "type": "dense", "units": 2},
            {"name": "loss", "type": "mean_squared_error"},
        ],
        "training": {"learning_rate": RATE, "epochs": 3, "optimizer": "muon"},
    }
    (tmp_path / "p.espalier").write_text(json.dumps(project))
    ours = probe(tmp_path / "p.espalier")
    data, w = tensors(ours["data"]), tensors(ours["weights"][0])
    images, hidden, velocity = data["x"].view(-1, 2, 3, 3), w["b.weight"], 0
    adamw = optim.AdamW([value for value in w.values() if value.requires_grad_() is not hidden], RATE / 10)
    for step in (1, 2, 3):
        x = F.conv2d(F.conv2d(images, w["a.weight"], w["a.bias"]), hidden, w["b.bias"]).tanh()
        adamw.zero_grad()
        hidden.grad = None
        F.mse_loss(F.linear(x.flatten(1), w["c.weight"], w["c.bias"]), data["target"]).backward()
        adamw.step()
        velocity = 0.95 * velocity + hidden.grad
        change = orthogonalised((hidden.grad + 0.95 * velocity).flatten(1)).view_as(hidden)
        hidden.data.mul_(1 - RATE * 0.01).sub_(RATE * max(1, filters / 12) ** 0.5 * change)
        for name, value in tensors(ours["weights"][step]).items():
            agree(value, w[name], f"{name} after step {step}")


def test_optimizers_of_a_layer_and_of_biases(tmp_path):
    check_steps(
        tmp_path,
        {"optimizer": "adamw", "bias_optimizer": "adagrad"},
        lambda w: [
            optim.SGD([w["a.weight"], w["a.bias"]], 3 * RATE),
            optim.AdamW([w["b.weight"]], RATE),
            optim.Adagrad([w["b.bias"]], RATE),
        ],
        layer={"optimizer": "sgd", "rate_factor": 3},
    )
