"""Tiny random backbones for most tests; the real default model for a few."""

import csv
import os
import socket
import subprocess
import sys
import tarfile
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent
BUNDLED = ROOT / "modeling_siamesebert/data/corpora/bundled"
SAMPLE = [line.split("\t") for line in (BUNDLED / "sample.tsv").read_text("utf-8").splitlines()]


def write_csv(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def launch_two_ranks(*arguments):
    """Two real CPU ranks on loopback. `--cpu --num_processes 2` would silently run one."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launch = ["--multi_gpu", "--num_processes", 2, "--num_machines", 1]
    launch += ["--main_process_ip", "127.0.0.1", "--main_process_port", port]
    command = [sys.executable, "-m", "accelerate.commands.launch", *map(str, [*launch, *arguments])]
    result = subprocess.run(
        command, env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"}, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    return result


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(scope="session", autouse=True)
def own_modules_cache(tmp_path_factory):
    """Remote code is copied there to be imported."""
    with pytest.MonkeyPatch.context() as patch:
        folder = str(tmp_path_factory.mktemp("modules"))
        patch.setattr("transformers.dynamic_module_utils.HF_MODULES_CACHE", folder)
        yield


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("needs the public data and input cases in ../shared")
    return folder


@pytest.fixture(scope="session")
def pairs():
    return [(first, second) for first, second, _ in SAMPLE[:12]]


@pytest.fixture(scope="session")
def backbones(tmp_path_factory):
    """Folders of a two-layer random BERT (WordPiece) and XLM-R (Unigram), saved as masked-LM checkpoints."""
    import torch
    import transformers as tf

    words = sorted(
        {word for row in SAMPLE[:80] for text in row[:2] for word in text.split() if word.isalpha()}
    )
    letters = sorted({c for row in SAMPLE for c in row[0] + row[1]} - {" "} | set("0123456789<>/[]sSEP"))
    size = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
    size["initializer_range"] = 0.2

    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{c}" for c in letters), *words]
    bert = tf.BertTokenizer({piece: i for i, piece in enumerate(dict.fromkeys(pieces))}, do_lower_case=False)
    scored = [(token, 0.0) for token in ("<s>", "<pad>", "</s>", "<unk>")]
    scored += (
        [(c, -9.0) for c in ["▁", *letters]] + [(f"▁{word}", -5.0) for word in words] + [("<mask>", 0.0)]
    )
    xlmr = tf.XLMRobertaTokenizer(vocab=scored)

    folders = {}
    for family, tokenizer, config in (
        ("bert", bert, tf.BertConfig(vocab_size=len(bert), **size)),
        ("xlmr", xlmr, tf.XLMRobertaConfig(vocab_size=len(xlmr), max_position_embeddings=130, **size)),
    ):
        torch.manual_seed(0)
        folders[family] = tmp_path_factory.mktemp(family)
        tf.AutoModelForMaskedLM.from_config(config).save_pretrained(folders[family])
        tokenizer.save_pretrained(folders[family])
    return folders


@pytest.fixture(scope="session")
def tiny_folders(backbones, tmp_path_factory):
    """Saved, untrained models: `bert` and `xlmr` have the aligned head, `paper` has the paper's."""
    import torch

    from modeling_siamesebert import SiameseBert, from_backbone

    folders = {}
    for name, family, head in (
        ("bert", "bert", "aligned"),
        ("xlmr", "xlmr", "aligned"),
        ("paper", "bert", "paper"),
    ):
        torch.manual_seed(0)
        folders[name] = tmp_path_factory.mktemp(f"tiny-{name}")
        SiameseBert.from_model(*from_backbone(backbones[family], head=head)).save_pretrained(folders[name])
    return folders


@pytest.fixture(scope="session")
def tiny_folder(tiny_folders):
    return tiny_folders["xlmr"]


@pytest.fixture(scope="session")
def tiny(tiny_folder):
    from modeling_siamesebert import SiameseBert

    return SiameseBert(tiny_folder, dtype="float32")


@pytest.fixture
def model(tiny_folder):
    """A tiny model that the test may change."""
    from modeling_siamesebert import SiameseBert

    return SiameseBert(tiny_folder, dtype="float32")


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """What the first release stored."""
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(ROOT / "tests/format1/stored.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="session")
def real():
    """The default model, on the exact path. It downloads the backbone."""
    from modeling_siamesebert import SiameseBert

    return SiameseBert(dtype="float32")


@pytest.fixture
def cli(capsys):
    """Runs `siamesebert ARGUMENTS` in this process."""
    from modeling_siamesebert.cli import main

    def run(*arguments):
        capsys.readouterr()
        status = main([str(argument) for argument in arguments])
        return Result(status, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def without_package(tmp_path_factory):
    """Runs Python code offline, in a process that cannot import this package, and returns its stdout."""

    def run(code, *arguments, **variables):
        home = tmp_path_factory.mktemp("stranger")
        blocked = "import sys; sys.modules['modeling_siamesebert'] = None\n"
        result = subprocess.run(
            [sys.executable, "-c", blocked + code, *map(str, arguments)],
            cwd=home,
            env=os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(home)} | variables,
            capture_output=True,
            text=True,
            stdin=subprocess.DEVNULL,
        )
        assert result.returncode == 0, result.stderr
        return result.stdout

    return run
