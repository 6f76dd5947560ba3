"""Pushing with the real client, to a stand-in for the Hub."""

import json
import re

import pytest
from conftest import SAMPLE
from huggingface_hub import ModelCard, constants
from loopback import FINE_READ_TOKEN, FINE_TOKEN, READ_TOKEN, TOKEN, Hub, Repository, confined_to, serving

from modeling_siamesebert import SiameseBert
from modeling_siamesebert.publishing.push import Target, push_model


@pytest.fixture
def hub(monkeypatch, tmp_path):
    hub = Hub()
    with serving(hub) as hub.address, confined_to(hub.address):
        monkeypatch.setattr(constants, "HF_TOKEN_PATH", str(tmp_path / "no-token"))
        monkeypatch.delenv("HUGGING_FACE_HUB_TOKEN", raising=False)
        monkeypatch.setenv("HF_TOKEN", TOKEN)
        yield hub


@pytest.fixture
def push(cli, hub, tiny_folder):
    return lambda *arguments: cli("push", *arguments, "--model", tiny_folder)


@pytest.fixture
def train(cli, hub, tiny_folder, tmp_path):
    data = tmp_path / "clients-2026.tsv"
    data.write_text("".join("\t".join(row) + "\n" for row in SAMPLE[:60]), encoding="utf-8")
    flags = ["--model", tiny_folder, "--train_file", data, "--output_dir", tmp_path / "run", "--max_steps", 2]
    return lambda *arguments: cli("train", *flags, "--push_to_hub", *arguments)


def test_a_stranger_runs_the_card_s_snippet_after_a_push(push, hub, tiny, without_package):
    assert push("user/model", "--public").out.strip() == f"{hub.address}/user/model"
    repository = hub.repositories["user/model"]
    assert (repository.private, repository.commits) == (False, 1)
    snippet = re.search(r"```python\n(.+?)```", repository.files["README.md"].decode(), re.S)[1]
    assert 'name = "user/model"' in snippet
    printed = without_package(snippet, HF_ENDPOINT=hub.address, HF_HUB_OFFLINE="0", HF_TOKEN="")
    expected = tiny.predict([re.search(r'b = "(.+)", "(.+)"', snippet).groups()])[0]
    assert list(map(float, printed.split())) == pytest.approx([expected] * 2, abs=1e-4)


def test_dry_run_lists_what_a_private_push_uploads(push, hub, monkeypatch):
    with monkeypatch.context() as patch:
        patch.delenv("HF_TOKEN")
        lines = push("user/model", "--dry-run").out.splitlines()
    assert not hub.requests
    assert push("model").status == 0
    repository = hub.repositories["user/model"]
    assert repository.private
    listed = {name: int(size.replace(",", "")) for size, name in map(str.split, lines)}
    assert listed == {name: len(content) for name, content in repository.files.items()}


def test_a_public_repository_is_pushed_to_only_on_request(push, hub):
    repository = hub.repositories["user/model"] = Repository(private=False)
    assert "exists and is public" in push("user/model").err
    assert not repository.files
    assert push("user/model", "--public", "--branch", "next").status == 0
    assert not repository.files
    assert "config.json" in repository.branches["next"]


def test_a_second_push_removes_only_what_the_first_wrote(push, hub, tiny):
    push_model(tiny, Target("user/model"), [lambda _, folder: (folder / "model.onnx").write_text("graph")])
    repository = hub.repositories["user/model"]
    assert "model.onnx" in repository.files
    repository.files["notes.md"] = b"mine"
    assert "stays so" in push("user/model", "--public").err
    assert (repository.commits, "model.onnx" in repository.files) == (2, False)
    assert repository.files["notes.md"] == b"mine"


@pytest.mark.parametrize(
    ("token", "message"),
    [
        ("", "needs a Hub token"),
        ("hf_wrong", "hf auth login"),
        (READ_TOKEN, "may write"),
        (FINE_READ_TOKEN, "may not write"),
        ("hf_سر", "copy it"),
    ],
)
def test_a_bad_token_is_reported_before_training(push, train, hub, monkeypatch, tmp_path, token, message):
    monkeypatch.setenv("HF_TOKEN", token)
    for result in (push("user/model"), train()):
        assert (result.status, message in result.err) == (2, True), result.err
        assert not token or token not in result.err
    assert not (tmp_path / "run").exists()
    assert not hub.repositories


@pytest.mark.parametrize("exists", [False, True])
@pytest.mark.parametrize(("token", "owner"), [(TOKEN, "stranger"), (TOKEN, "library"), (FINE_TOKEN, "team")])
def test_another_s_namespace_is_refused_before_training(
    train, push, hub, monkeypatch, tmp_path, token, owner, exists
):
    monkeypatch.setenv("HF_TOKEN", token)
    hub.repositories |= {f"{owner}/model": Repository(private=True)} if exists else {}
    assert "may not" in train("--hub_model_id", f"{owner}/model").err
    assert not (tmp_path / "run").exists()
    assert push("user/model").status == 0


def test_the_hub_s_reasons_for_refusing_a_card_are_shown(push, hub):
    hub.card_faults = ['"license_link" is required', '"language" must be lower case']
    error = push("user/model").err
    assert all(fault in error for fault in hub.card_faults)


def test_a_bad_target_is_reported_before_training(cli, train, hub, tiny_folder, tmp_path):
    hub.repositories["user/run"] = Repository(private=False)
    assert "exists and is public" in train().err
    assert "not a repository's name" in train("--hub_model_id", "my model").err
    assert not (tmp_path / "run").exists()
    assert "pass it as --model" in cli("push", tiny_folder).err


def test_training_pushes_the_model_and_nothing_private(train, hub, monkeypatch, tmp_path):
    monkeypatch.delenv("HF_TOKEN")
    result = train("--hub_model_id", "team/tuned", "--hub_token", TOKEN, "--keep_checkpoints")
    assert result.status == 0, result.err
    repository, run = hub.repositories["team/tuned"], tmp_path / "run"
    assert (repository.private, repository.commits) == (True, 1)
    assert list(run.glob("checkpoint-*"))
    assert repository.files.keys() == {file.name for file in run.iterdir() if file.is_file()} - {"run.json"}
    assert repository.files["model.safetensors"] == (run / "model.safetensors").read_bytes()
    sentences = [text for row in SAMPLE[:60] for text in row[:2] if " " in text]
    for secret in (TOKEN, str(tmp_path.parent), "clients-2026", *sentences):
        forms = (secret.encode(), json.dumps(secret)[1:-1].encode())
        assert not any(form in content for form in forms for content in repository.files.values()), secret
    assert not any(TOKEN.encode() in file.read_bytes() for file in run.rglob("*") if file.is_file())
    results = ModelCard(repository.files["README.md"].decode()).data.eval_results
    assert {entry.dataset_name for entry in results} == {"custom"}


def test_a_failed_upload_leaves_the_model_and_says_how_to_retry(cli, train, hub, pairs, tmp_path):
    hub.is_full = True
    result = train("--hub_private_repo", "false")
    assert (result.status, "Storage is full" in result.err) == (2, True)
    assert len(SiameseBert(tmp_path / "run").predict(pairs)) == len(pairs)
    hub.is_full = False
    assert cli(*result.err.split("try again: siamesebert")[1].split()).status == 0
    assert (hub.repositories["user/run"].private, hub.repositories["user/run"].commits) == (False, 1)
