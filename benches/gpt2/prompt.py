"""Times the reading of a long prompt on the CPU: examples/gpt2 and PyTorch, in turns.

Each side is timed from the prompt's tokens to the first new token, with all the cores that this
process may use. Ours runs in a fresh process, and PyTorch is warm. All must agree on that token,
and ours must go on as transformers does.
"""

import os
import re
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import common
import torch
import torch.nn.functional as F

Reader = Callable[[torch.Tensor], torch.Tensor]
Layer = Callable[[torch.Tensor], torch.Tensor]


def blas_in_out(matrix: torch.Tensor, bias: torch.Tensor) -> Layer:
    return lambda x: torch.addmm(bias, x, matrix)


def blas_out_in(matrix: torch.Tensor, bias: torch.Tensor) -> Layer:
    return partial(F.linear, weight=matrix.t().contiguous(), bias=bias)


def onednn(matrix: torch.Tensor, bias: torch.Tensor) -> Layer:
    packed = torch.ops.mkldnn._reorder_linear_weight(matrix.t().contiguous(), 512)
    return lambda x: torch.ops.mkldnn._linear_pointwise(x, packed, bias, "none", [], "")


def bare(model: Any, product: Callable[[torch.Tensor, torch.Tensor], Layer]) -> Reader:
    """Bare PyTorch calls. Like ours, they take only the last token through all of the last layer."""
    body, heads = model.transformer, model.config.n_head
    parts = [(h.attn.c_attn, h.attn.c_proj, h.mlp.c_fc, h.mlp.c_proj) for h in body.h]
    layers = [[product(it.weight.data, it.bias.data) for it in part] for part in parts]

    def read(tokens: torch.Tensor) -> torch.Tensor:
        x = body.wte(tokens) + body.wpe.weight[: len(tokens)]
        for h, (qkv, attention_out, mlp_in, mlp_out) in zip(body.h, layers, strict=True):
            q, k, v = qkv(h.ln_1(x)).view(1, len(tokens), 3, heads, -1).permute(2, 0, 3, 1, 4)
            is_last = h is body.h[-1]
            if is_last:
                x, q = x[-1:], q[:, :, -1:]
            attended = F.scaled_dot_product_attention(q, k, v, is_causal=not is_last)
            x = x + attention_out(attended.transpose(1, 2).reshape(x.shape))
            x = x + mlp_out(F.gelu(mlp_in(h.ln_2(x)), approximate="tanh"))
        return F.linear(body.ln_f(x), body.wte.weight)

    return read


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--length", type=int, default=512, help="the prompt's tokens")
    parser.set_defaults(tokens=8)
    options = parser.parse_args()
    torch.set_num_threads(len(os.sched_getaffinity(0)))
    folder, tokenizer, model = common.load(options.model)
    story = " ".join(f"On day {day}, the stream ran {day * day} kernels." for day in range(200))
    prompt = tokenizer.decode(tokenizer.encode(story)[: options.length])
    tokens = torch.tensor(tokenizer.encode(prompt))
    expected = model.generate(tokens[None], max_new_tokens=options.tokens, do_sample=False)[0]

    def ours(*flags: str) -> float:
        text, report = common.run_command(options, folder, prompt, "--device", "host", *flags)
        found = re.search(rf"prompt of {len(tokens)} tokens in ([\d.]+) ms", report)
        # Rounding the weights may change the text.
        if not found or ("--f16" not in flags and text != tokenizer.decode(expected)):
            raise SystemExit(f"ours disagrees: {text[len(prompt) :]!r}\n{report}")
        return float(found[1])

    def peer(read: Reader) -> float:
        with torch.inference_mode():
            start = time.perf_counter()
            token = read(tokens).argmax().item()
            milliseconds = 1e3 * (time.perf_counter() - start)
        if token != expected[len(tokens)].item():
            raise SystemExit(f"PyTorch disagrees with itself: token {token}")
        return milliseconds

    sides: dict[str, Callable[[], float]] = {
        "streamexecutor": ours,
        "streamexecutor --f16": partial(ours, "--f16"),
        "PyTorch, transformers": partial(peer, lambda it: model(it[None], logits_to_keep=1).logits),
    }
    for product in [blas_in_out, blas_out_in, onednn]:
        sides[f"PyTorch, {product.__name__}"] = partial(peer, bare(model, product))
    # The first round warms PyTorch up.
    rounds = [{name: run() for name, run in sides.items()} for _ in range(options.rounds + 1)][1:]

    print(f"{options.model}, {len(tokens)} tokens, {torch.get_num_threads()} cores")
    print("| | Milliseconds, median | Range | Ours in f32 is |\n|---|---|---|---|")
    base = statistics.median(it["streamexecutor"] for it in rounds)
    for name in sides:
        runs = [it[name] for it in rounds]
        median = statistics.median(runs)
        print(f"| {name} | {median:.0f} | {min(runs):.0f} to {max(runs):.0f} | {median / base:.2f}× |")


main()
