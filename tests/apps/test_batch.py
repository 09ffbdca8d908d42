"""Order, bounded memory, and each way that a run can be stopped."""

import json
import os
import pty
import resource
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from archives import assert_in_step, contents, document, folder_of, lines_of, shot, video
from PIL import Image
from scenery import PART_TEMPLATE

import shapesieve as ss
from shapesieve.apps.batch.journal import Journal

pytestmark = pytest.mark.usefixtures("workplace")

FIND = "find in --model part.sieve"


def outputs(folder):
    return {kind: f"{folder}/{kind}" for kind in ("jsonl", "csv", "coco", "yolo", "crops", "draw")}


def stop_after(count):
    def progress(*_):
        nonlocal count
        if (count := count - 1) == 0:
            raise KeyboardInterrupt

    return progress


def start(line, **options):
    arguments = [sys.executable, "-m", "shapesieve", *shlex.split(line)]
    return subprocess.Popen(arguments, **{"stderr": subprocess.PIPE, "text": True} | options)


def test_threads_keep_the_order_and_the_results_of_find(part_model):
    names = folder_of(60)
    expected = [{"image": n, "matches": [m.to_dict() for m in part_model.find(n)]} for n in names]
    for threads in 1, 2, 7:
        assert list(ss.Batch(part_model, "in", threads=threads)) == expected


def test_results_stream_with_few_inputs_taken_ahead(part_model):
    taken = 0

    def endless():
        nonlocal taken
        while taken := taken + 1:
            yield np.zeros((2048, 2048), np.uint8)

    for done, _ in zip(range(1, 50), ss.Batch(part_model, endless(), threads=2), strict=False):
        assert taken - done <= 7 * 4  # tasks, and frames of this size in each


def test_a_region_outside_one_image_fails_only_that_one(command):
    folder_of(2)
    Image.new("L", (20, 20)).save("in/0000-small.png")
    status, out, _ = command(f"{FIND} --json --region 30 30 100 60")
    small, *others = map(json.loads, out.splitlines())
    assert status == 1
    assert "0000-small.png: region" in small["error"]
    assert_in_step(others)


@pytest.mark.parametrize("option", [{"min_score": 7}, {"region": (0, 0, 0, 5)}, {"dpi": 0}])
def test_a_bad_option_fails_before_any_input(part_model, option):
    with pytest.raises(ss.OptionError, match=next(iter(option))):
        ss.Batch(part_model, "in", **option)


def test_a_run_stopped_after_any_record_resumes_to_the_same_files(part_model):
    folder_of(2)
    Path("in/0001-bad.png").write_text("words")
    document("in/book.tif", 2), document("in/plan.pdf", 2, resolution=200), video("in/film.mp4", 3)
    batch = ss.Batch(part_model, ["in", "in/book.tif", "in/0000.png"], threads=2)
    whole = batch.save(**outputs("whole"))
    assert (whole.records, whole.found, whole.failed) == (13, 12, 1)
    for count in range(1, 14):
        with pytest.raises(KeyboardInterrupt):
            batch.save(**outputs(count), progress=stop_after(count))
        with Path(f"{count}/jsonl").open("a") as file:
            file.write('{"image": "in/0001.png", "mat')
        summary = batch.save(**outputs(count), resume=True)
        assert (summary.records, summary.failed, summary.resumed) == (13, 1, count)
        assert contents(str(count)) == contents("whole")


@pytest.mark.parametrize("kind", ["csv", "coco", "yolo", "crops"])
def test_each_output_can_be_resumed_alone(part_model, kind):
    batch = ss.Batch(part_model, folder_of(4))
    batch.save(**{kind: "whole/out"})
    with pytest.raises(KeyboardInterrupt):
        batch.save(**{kind: "parts/out"}, progress=stop_after(2), resume=True)
    assert [batch.save(**{kind: "parts/out"}, resume=True).resumed for _ in "12"] == [2, 4]
    assert contents("parts") == contents("whole")


def test_files_may_be_added_and_bad_ones_removed_between_runs(part_model):
    Path(folder_of(2)[1]).write_text("words")
    document("in/book.tif", 3)
    batch = ss.Batch(part_model, "in")
    with pytest.raises(KeyboardInterrupt):
        batch.save("out", crops="crops", progress=stop_after(3))
    first = contents("crops")
    Path("in/0001.png").unlink()
    Image.fromarray(np.hstack([shot(3), shot(4)]) // 2).save("in/0000.bmp")
    batch.save("out", crops="crops", resume=True)
    assert [(Path(r["image"]).name, r.get("page")) for r in lines_of("out")] == [
        *[("0000.png", None), ("0001.png", None)],
        *[("book.tif", page) for page in (1, 2, 3)],
        ("0000.bmp", None),
    ]
    assert first.items() < contents("crops").items()


def test_resuming_tries_failures_again_in_their_places(part_model):
    folder_of(3)
    Image.fromarray(shot(5)).save("in/0001.bmp")  # its files take the plain name
    document("in/0001.tif", 3), document("in/book.tif", 3)
    batch = ss.Batch(part_model, "in")
    batch.save(**outputs("whole"))
    sound = {path: path.read_bytes() for path in Path("in").iterdir()}
    for name, share in ("0001.bmp", 0), ("0001.tif", 0), ("book.tif", 0.5):
        data = sound[path := Path("in", name)]
        path.write_bytes(data[: int(share * len(data))])
    assert batch.save(**outputs("parts")).failed >= 3
    before = contents("parts")
    assert batch.save(**outputs("parts"), resume=True).failed >= 3
    assert contents("parts") == before
    for path, data in sound.items():
        path.write_bytes(data)
    with pytest.raises(KeyboardInterrupt):
        batch.save(**outputs("parts"), resume=True, progress=stop_after(2))
    summary = batch.save(**outputs("parts"), resume=True)
    assert (summary.records, summary.failed) == (10, 0)
    assert contents("parts") == contents("whole")


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_loses_nothing(command, sent):
    names, line = folder_of(600), f"{FIND} -o out.jsonl --csv out.csv"
    with start(line) as process:
        while not (Path("out.jsonl").exists() and Path("out.jsonl").stat().st_size):
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.002)
        process.send_signal(sent)
        messages = process.stderr.read()
    if sent == signal.SIGINT:
        assert (process.returncode, "--resume" in messages) == (130, True)
    assert Path("out.jsonl").read_text().count("\n") < len(names)
    assert command(f"{line} --resume")[0] == 0
    assert [record["image"] for record in lines_of("out.jsonl")] == names
    assert_in_step(lines_of("out.jsonl"))
    assert [row.split(",")[0] for row in Path("out.csv").read_text().splitlines()[1:]] == names


def test_a_full_disk_loses_nothing(command):
    names, line = folder_of(40), f"{FIND} -o out.jsonl --coco coco.json"
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    command(FIND)  # so that no kernel is saved under the limit
    # The system takes part of a line and then refuses, as a full disk does.
    code = f"""import resource, sys, shapesieve.apps.cli
resource.setrlimit(resource.RLIMIT_FSIZE, (9000, {usual[1]}))
sys.exit(shapesieve.apps.cli.main({shlex.split(line)}))"""
    stopped = subprocess.run([sys.executable, "-B", "-c", code], capture_output=True, text=True)
    assert stopped.returncode == 1
    assert "out.jsonl: cannot be written" in stopped.stderr
    assert 0 < len(lines_of("out.jsonl")) < len(names)
    assert command(f"{line} --resume")[0] == 0
    assert [record["image"] for record in lines_of("out.jsonl")] == names
    assert len(json.loads(Path("coco.json").read_text())["annotations"]) == len(names)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"{FIND} -o out", "exists"),
        (f"{FIND} -o out --resume --min-score 0.9", "min_score"),
        (f"{FIND} -o out --resume --dpi 300", "dpi"),
        (f"{FIND} -o out --resume --region 0 0 99 99", "region"),
        (f"{FIND} -o out --resume --crops crops", "crops"),
        ("find in --model other.sieve -o out --resume", "model"),
        ("find ./in --model part.sieve -o out --resume", "not among the inputs"),
        (f"{FIND} -o out --resume --overwrite", "not both"),
        (f"{FIND} --resume", "needs"),
        (f"{FIND} -o notes --resume", "no run"),
        (f"{FIND} -o new --csv notes --resume", "no run"),
        (f"{FIND} --coco notes", "exists"),
        (f"{FIND} --crops kept", "exists"),
        (f"{FIND} --draw kept", "did not make it"),
        ("find in/0000.png --model part.sieve --draw in/0001.png", "did not make it"),
        (f"{FIND} -o new --csv ./new", "same name"),
        (f"{FIND} -o new.csv", "--csv"),
        (f"{FIND} -o kept --overwrite", "must be a file"),
        (f"{FIND} --yolo notes --overwrite", "must be a folder"),
        (f"{FIND} -o part.sieve --overwrite", "one of the inputs"),
        (f"{FIND} --csv link --overwrite", "one of the inputs"),
        (f"{FIND} --crops in --overwrite", "one of the inputs"),
        (
            "find in kept/0001-matches.png --model part.sieve --draw kept --overwrite",
            "one of the inputs",
        ),
    ],
)
def test_refusals_change_nothing(command, line, cause):
    folder_of(2)
    Path("notes").write_text("mine")
    os.link("in/0001.png", "link")
    Path(folder_of(1, "kept")[0]).rename("kept/0001-matches.png")
    ss.Model.build({"part": PART_TEMPLATE}, angle=(0, 90)).save("other.sieve")
    assert command(f"{FIND} -o out")[0] == 0
    before = contents()
    status, out, err = command(line)
    assert (status, out) == (2, "")
    assert cause in err
    assert contents() == before


@pytest.mark.parametrize("name", ["out.csv", "coco.json"])
def test_resuming_never_undoes_an_edit(command, name):
    folder_of(2)
    line = f"{FIND} -o out --csv out.csv --coco coco.json --resume"
    assert [command(line)[0] for _ in "12"] == [0, 0]
    Path(name).write_bytes((whole := Path(name).read_bytes()).replace(b"part", b"gear"))
    before = contents()
    status, _, err = command(line)
    assert (status, f"{name} has been edited" in err, contents()) == (2, True, before)
    Path(name).rename("mine")
    assert (command(line)[0], Path(name).read_bytes()) == (0, whole)


def test_deleting_the_output_starts_again(part_model):
    batch = ss.Batch(part_model, folder_of(2))
    batch.save(csv="out.csv")
    Path("out.csv").unlink()
    assert batch.save(csv="out.csv", resume=True).resumed == 0


def test_overwrite_starts_again_and_threads_may_change(command):
    folder_of(2)
    Path("out").write_text("mine\n" * 999)
    assert command(f"{FIND} -o out --overwrite")[0] == 0
    assert command(f"{FIND} -o out --resume --threads 3")[0] == 0
    assert len(lines_of("out")) == 2


@pytest.mark.parametrize("target", ["a.png", "a.jpg", "a.webp", "a.tif", "in/seen"])
def test_draw_replaces_its_own_pictures_and_never_searches_them(command, target):
    folder_of(1)
    runs = [command(f"{FIND} --json --draw {target}")[:2] for _ in "12"]
    assert runs[0] == runs[1] == (0, runs[0][1])


def test_two_runs_cannot_share_an_output(command):
    folder_of(1)
    other = Journal(Path("out"), Path(".out.run"))
    status, _, err = command(f"{FIND} -o out --resume")
    other.close()
    assert (status, "another run" in err) == (1, True)


def test_the_bar_goes_to_the_terminal_and_the_records_to_the_pipe():
    names = folder_of(3)
    code = f"""import shapesieve.apps.cli as cli
cli.messages._SECONDS_BEFORE_A_BAR = 0
cli.main({shlex.split(FIND)} + ["--json"])"""
    screen, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    out = subprocess.check_output([sys.executable, "-c", code], stderr=terminal, env=environment)
    assert [json.loads(line)["image"] for line in out.splitlines()] == names
    assert b"3/3" in os.read(screen, 1 << 16)
    os.close(screen), os.close(terminal)
