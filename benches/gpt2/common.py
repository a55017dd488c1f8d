"""What the scripts need: the model in transformers, and a way to run examples/gpt2."""

# Much of transformers has no annotations.
# mypy: allow-untyped-calls

import argparse
import re
import subprocess
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import hf_hub_download

HERE = Path(__file__).resolve().parent


def parser(description: str) -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(description=description)
    options.add_argument("--model", default="distilbert/distilgpt2", help="a hub id or a folder")
    options.add_argument("--tokens", type=int, default=64)
    options.add_argument("--gpt2", default=HERE.parents[1] / "target/release/gpt2")
    return options


def load(name: str) -> tuple[Path, Any, Any]:
    """Returns the model's folder, its tokenizer and the model."""
    folder = Path(name)
    if not folder.is_dir():
        for file in ["config.json", "tokenizer.json", "model.safetensors"]:
            folder = Path(hf_hub_download(name, file)).parent
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_file=str(folder / "tokenizer.json"))
    model = transformers.GPT2LMHeadModel.from_pretrained(folder, dtype=torch.float32)
    return folder, tokenizer, model.eval().requires_grad_(False)


def run_command(
    options: argparse.Namespace, folder: Path, prompt: str, *flags: str
) -> tuple[str, str]:
    """Returns the text, and what the program says of its speed."""
    command = [options.gpt2, "--model", folder, "--tokens", str(options.tokens), *flags, "--", prompt]
    done = subprocess.run(command, capture_output=True, check=False)
    if done.returncode != 0:
        raise SystemExit(done.stderr.decode())
    return done.stdout.decode().removesuffix("\n"), done.stderr.decode()


def run_ours(
    options: argparse.Namespace, folder: Path, prompt: str, *flags: str
) -> tuple[str, float | None]:
    """Returns the text and the tokens per second, if there were enough tokens to time."""
    text, report = run_command(options, folder, prompt, *flags)
    rate = re.search(r"([\d.]+) tokens per second", report)
    return text, float(rate[1]) if rate else None
