"""What the benchmarks share: the peer, Markdown tables, and measuring a process."""

import os
import platform
import subprocess
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
from sentence_transformers import SentenceTransformer

from modeling_siamesebert.console import quiet
from modeling_siamesebert.evaluation.report import markdown_table

MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class Usage(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def load_peer(name: str = MINILM, **options: Any) -> SentenceTransformer:
    with quiet():
        return SentenceTransformer(name, **options)


def read_triples(split: str) -> list[list[str]]:
    """Model-labelled rows of kind, text, paraphrase and contrast."""
    lines = Path(__file__).with_name(f"contrasts-{split}.tsv").read_text(encoding="utf-8").splitlines()
    return [line.split("\t") for line in lines]


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(markdown_table(header, rows), end="\n\n", flush=True)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def measure(command: Sequence[object]) -> Usage:
    """Run a command in a fresh process. Its peak memory is sampled, since a fork inherits our own peak."""
    import psutil

    start, peak = time.perf_counter(), 0
    process = psutil.Popen([str(part) for part in command], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.02)
    taken = time.perf_counter() - start
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return Usage(taken, peak / 1e6, process.stdout.read().decode())


def hardware() -> str:
    capabilities = torch.cpu.get_capabilities()
    features = ", ".join(
        name for name in ("avx2", "avx512_vnni", "avx512_bf16", "amx_bf16") if capabilities.get(name)
    )
    gpu = torch.cuda.get_device_name() if torch.cuda.is_available() else "no GPU"
    cpu = capabilities.get("cpu_name") or platform.machine()
    return f"{cpu}, {os.cpu_count()} cores ({features}), {gpu}, torch {torch.__version__}"
