"""Order, bounded memory, and each way that a run can be stopped."""

import io
import json
import ntpath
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
from archives import assert_in_step, contents, document, folder_of, lines_of, lot_code, shot, video
from PIL import Image
from scenery import PART_TEMPLATE

import shapesieve as ss
from shapesieve.apps.cli import main
from shapesieve.io.archives import replacing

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


@pytest.mark.parametrize(
    "second", ["-o a --resume", "-o b --csv a.csv --overwrite", "--crops cut --overwrite"]
)
def test_two_runs_cannot_share_an_output(command, part_model, second):
    seen = []
    ss.Batch(part_model, folder_of(1)).save(
        "a", csv="a.csv", crops="cut", progress=lambda *_: seen.append(command(f"{FIND} {second}"))
    )
    ((status, _, err),) = seen
    assert (status, "another run" in err, len(lines_of("a"))) == (1, True, 1)


def test_progress_has_the_usual_form_and_outcomes_their_own_callback(part_model):
    steps, outcomes = [], []
    batch = ss.Batch(part_model, [*folder_of(1), document("book.tif", 2)])
    batch.save("out", progress=lambda *step: steps.append(step), on_outcome=outcomes.append)
    assert steps == [("searching", 1, 2), ("searching", 2, 2), ("searching", 2, 2)]
    assert [outcome.record for outcome in outcomes] == lines_of("out")


@pytest.mark.parametrize("name", ["film.ts", "film.mp4", "film.mkv"])
def test_a_cut_video_that_is_replaced_is_searched_from_its_start(part_model, name):
    whole = Path(video(name, 26, **{"movflags": "faststart"} if "mp4" in name else {})).read_bytes()
    batch = ss.Batch(part_model, [name, *folder_of(1)])
    batch.save("whole")
    Path(name).write_bytes(whole[: len(whole) * 2 // 3])
    assert batch.save("parts").records < 27
    Path(name).write_bytes(whole)
    assert [batch.save("parts", resume=True).resumed for _ in "12"] == [1, 27]
    assert lines_of("parts") == lines_of("whole")


def test_a_changed_input_loses_its_outdated_records_and_files(part_model):
    inputs = [document("book.tif", 3), *folder_of(2)]
    (batch := ss.Batch(part_model, inputs)).save(**outputs("parts"))
    document("book.tif", 2)
    Image.new("L", (50, 50)).save(inputs[1])
    batch.save(**outputs("whole"))
    with pytest.raises(KeyboardInterrupt):
        batch.save(**outputs("parts"), resume=True, progress=stop_after(2))
    Path(inputs[2]).unlink()  # which is no reason to lose its result
    batch.save(**outputs("parts"), resume=True)
    assert contents("parts") == contents("whole")


def test_resuming_clears_the_drafts_of_a_killed_run_but_not_of_a_living_one(part_model):
    batch = ss.Batch(part_model, folder_of(1))
    batch.save(**outputs("out"))
    before = contents("out")
    code = """import os, shapesieve.io.archives as a
with a.replacing("out/coco"), a.replacing("out/yolo/images/a.png"): os.kill(os.getpid(), 9)"""
    subprocess.run([sys.executable, "-c", code])
    assert len(contents("out")) == len(before) + 2
    with replacing("out/other"):
        batch.save(**outputs("out"), resume=True)
    assert contents("out") == before | {"other": b""}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("inputs", ["in", "in/**/*.png"])
@pytest.mark.parametrize("kind", ["draw", "crops", "yolo"])
def test_real_inputs_in_an_output_folder_are_searched(part_model, kind, inputs):
    names = folder_of(1) + folder_of(2, "in/line1")
    for _ in "12":
        ss.Batch(part_model, inputs).save("out", **{kind: "in/line1"}, overwrite=True)
        assert [record["image"] for record in lines_of("out")] == names


def test_a_failed_verification_has_an_exit_status_of_its_own(command):
    Image.fromarray(lot_code("KX-4471")).save("a.png")
    line = "read a.png --reader print --expect"
    assert command(f"{line} KX-4471")[0] == 0
    assert [command(f"{line} KX-4472 -o out --resume")[0] for _ in "12"] == [3, 3]
    assert command("read a.png gone.png --reader print --expect KX-4472")[0] == 1


def test_outputs_on_two_drives(part_model, monkeypatch):
    monkeypatch.setattr(os.path, "relpath", lambda *_: ntpath.relpath("C:/a", "D:/b"))
    batch = ss.Batch(part_model, folder_of(1))
    assert [batch.save("out", csv="a.csv", resume=True).resumed for _ in "12"] == [0, 1]


def test_a_name_that_the_console_cannot_show(monkeypatch):
    folder_of(1, "in/図面")
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(screen := io.BytesIO(), "cp1252"))
    assert main(shlex.split(FIND)) == 0
    assert rb"\u56f3\u9762" in screen.getvalue()


@pytest.mark.parametrize("line", [FIND, f"{FIND} --json", "build in -o a.sieve --tree", "--help"])
def test_a_full_standard_output_is_named(command, monkeypatch, line):
    folder_of(1)
    with Path("/dev/full").open("w") as full:
        monkeypatch.setattr(sys, "stdout", full)
        status, _, err = command(line)
    assert (status, "standard output: cannot be written" in err) == (1, True)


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
