"""A write that is killed, or finds the disk full, loses nothing."""

import os
import resource
import signal
import subprocess
import sys
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import pytest
from conftest import SAMPLE, write_csv
from stored import contents, holds, train

from modeling_siamesebert import SearchIndex, SiameseBert
from modeling_siamesebert.publishing.folder import export_model
from modeling_siamesebert.storage import staged_file, staged_folder

TEXTS = [row[0] for row in SAMPLE[:3]]


def killed(work, after_moves):
    """Runs `work` in a child that dies before a given move, and says whether it got that far."""
    if (child := os.fork()) == 0:
        moves, replace = count(), Path.replace

        def move(source, target):
            if next(moves) == after_moves:
                os.kill(os.getpid(), signal.SIGKILL)
            return replace(source, target)

        Path.replace = move
        try:
            work()
        finally:
            os._exit(0)
    return os.WIFSIGNALED(os.waitpid(child, 0)[1])


def test_a_kill_at_any_move_is_undone_by_the_next_write(tmp_path):
    def write(names, text):
        with staged_folder(tmp_path, lambda _: ["gone"]) as staging:
            for name in names:
                (staging / name).write_text(text)

    write(["config.json", "weights", "gone"], "old")
    before = contents(tmp_path)
    for moves in range(6):
        assert killed(lambda: write(["config.json", "weights", "added"], "new"), moves)
        assert (tmp_path / "config.json").exists() == (moves == 0)
        with staged_file(tmp_path / "other") as draft:
            draft.write_text("")
        assert contents(tmp_path) == before | {"other": b""}


@pytest.mark.parametrize("write", [export_model, SiameseBert.save_pretrained])
def test_a_killed_save_loses_no_model(model, tiny, tmp_path, write):
    write(model, tmp_path)
    before = contents(tmp_path)
    train(model)
    assert killed(lambda: write(model, tmp_path), len(before) + 2)
    assert holds(tmp_path, tiny)
    assert contents(tmp_path) == before
    assert killed(lambda: write(model, tmp_path), len(before))
    write(model, tmp_path)
    assert (holds(tmp_path, model), contents(tmp_path).keys()) == (True, before.keys())


def test_a_live_writer_s_draft_is_left_alone(tmp_path):
    with staged_file(tmp_path / "slow") as slow:
        slow.write_text("slow")
        with staged_folder(tmp_path) as quick:
            (quick / "quick").write_text("quick")
    assert contents(tmp_path) == {"slow": b"slow", "quick": b"quick"}


def test_new_files_follow_the_umask_and_replaced_ones_keep_their_mode(model, tmp_path):
    index, umask = SearchIndex(model, TEXTS), os.umask(0o027)
    try:
        index.save(tmp_path / "index")
        model.save_pretrained(tmp_path)
    finally:
        os.umask(umask)
    assert {path.stat().st_mode & 0o777 for path in tmp_path.iterdir()} == {0o640}
    (tmp_path / "index").chmod(0o600)
    index.save(tmp_path / "index")
    assert (tmp_path / "index").stat().st_mode & 0o777 == 0o600


@contextmanager
def room_for(size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("size", [100, 30_000])
def test_a_full_disk_leaves_the_saved_model(model, tmp_path, size):
    model.save_pretrained(tmp_path)
    before = contents(tmp_path)
    with pytest.raises(OSError, match=f"no room to write {tmp_path} "), room_for(size):
        train(model).save_pretrained(tmp_path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("command", ["export new", "search in.csv --save-index new"])
def test_a_full_disk_is_one_line(cli, tiny_folder, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    source = write_csv(tmp_path / "in.csv", [["text"], *([row[0]] for row in SAMPLE)])
    with room_for(30_000):
        result = cli(*command.split(), "--model", tiny_folder)
    assert (result.status, "no room to write new " in result.err.splitlines()[-1]) == (2, True)
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.parametrize("checkpoints", ["no", "epoch"])
def test_training_on_a_full_disk_is_one_line_and_runs_again(cli, tiny_folder, tmp_path, checkpoints):
    source = write_csv(tmp_path / "in.csv", [["sentence1", "sentence2", "score"], *SAMPLE[:30]])
    command = ["train", "--train_file", source, "--model", tiny_folder, "--output_dir", tmp_path / "run"]
    command += ["--num_train_epochs", 1, "--save_strategy", checkpoints]
    with room_for(30_000):
        result = cli(*command)
    assert (result.status, f"no room to write {tmp_path / 'run'} " in result.err) == (2, True), result.err
    assert cli(*command).status == 0


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet", ".csv", ".jsonl"])
def test_a_table_on_a_full_disk_prints_no_traceback_even_at_exit(tmp_path, suffix):
    code = f"""
import gc, pathlib, resource
from modeling_siamesebert.data.writing import write_rows
for rows in (60, 250, 5000):
    resource.setrlimit(resource.RLIMIT_FSIZE, (300 if rows > 60 or "{suffix}" != ".xlsx" else 4500, -1))
    try:
        write_rows(pathlib.Path("out{suffix}"), ["a"], [[row * 1001] for row in range(rows)])
    except OSError as error:
        print(error.strerror)
    gc.collect()
"""
    result = subprocess.run([sys.executable, "-Bc", code], cwd=tmp_path, capture_output=True, text=True)
    assert (result.stdout, result.stderr) == (f"no room to write out{suffix} (File too large)\n" * 3, "")
    assert contents(tmp_path) == {}
