import io
import json
import os
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from archives import assert_in_step, document, encoded, folder_of, lines_of, pictures, shot, video
from PIL import Image

import shapesieve as ss

pytestmark = pytest.mark.usefixtures("workplace")


@pytest.fixture
def records(part_model):
    return lambda inputs, **options: list(ss.Batch(part_model, inputs, **options))


def names(records):
    return [record["image"] for record in records]


def test_a_folder_gives_its_images_at_any_depth_in_order(records):
    expected = folder_of(3) + folder_of(2, "in/sub [1]")
    Path("in/._0000.png").write_bytes(b"a Mac's resource fork")
    Path("in/notes.txt").write_text("not an image")
    Path("in/sub [1]/ring").symlink_to("..")
    with pytest.warns(UserWarning, match=r"left out 1 .*notes\.txt"):
        assert names(records("in")) == expected


def test_globs_and_names_that_look_like_them(records):
    top, below = folder_of(2), folder_of(2, "in/sub")
    Path(top[0]).rename("a[1].png")
    assert names(records("in/*.png")) == top[1:]
    assert names(records("in/**")) == names(records("in/**/*.png")) == top[1:] + below
    assert_in_step(records("a[1].png"))


def test_what_gives_no_image_is_an_error_record(records):
    Path("empty").mkdir()
    Path("hollow.png").touch()
    for name in "text.png", "text.pdf", "text.mp4":
        Path(name).write_text("%PDF words" if "pdf" in name else "words")
    inputs = ["empty", "*.jpg", "gone.png", "hollow.png", "text.png", "text.pdf", "text.mp4"]
    found = records(inputs + folder_of(1))
    assert [r["error"].split(":")[0] for r in found[:-1]] == inputs
    assert_in_step(found[-1:])


def test_images_in_memory_even_from_a_reused_buffer(records, part_model):
    def camera(buffer=np.empty_like(shot(0))):  # noqa: B008
        for number in range(9):
            buffer[:] = shot(number)
            yield buffer

    assert_in_step(records(camera(), threads=2))
    ss.Batch(part_model, camera()).save("out")
    assert_in_step(lines_of("out"))
    assert_in_step(records([shot(0), pictures(2)[1], encoded(pictures(3)[2], "PNG")]))
    assert "error" in records([np.zeros(3)])[0]


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.tif", {}), ("a.tiff", {"compression": "tiff_lzw"}), ("a.pdf", {"resolution": 200})],
)
def test_every_page(records, name, options):
    found = records(document(name, 5, **options), threads=2)
    assert [record["page"] for record in found] == [1, 2, 3, 4, 5]
    assert_in_step(found)


def test_every_picture_of_a_heic_file(records):
    found = records(Path(__file__).parents[1] / "fixtures" / "three-pages.heic")
    assert [record["page"] for record in found] == [1, 2, 3]
    assert_in_step(found)


def test_a_pdf_is_searched_at_the_chosen_resolution(records):
    document("a.pdf", 2, resolution=100)
    assert_in_step(records("a.pdf", dpi=100))
    assert not records("a.pdf", dpi=200)[0]["matches"]
    document("vast.pdf", 1, resolution=1)
    assert "limit" in records("vast.pdf")[0]["error"]


@pytest.mark.parametrize("name", ["a.gif", "a.png", "a.webp"])
def test_every_frame_of_an_animation(records, name):
    found = records(document(name, 4, duration=[100, 300, 100, 100], lossless=True))
    assert [(r["frame"], r["time"]) for r in found] == [(0, 0), (1, 0.1), (2, 0.4), (3, 0.5)]
    assert_in_step(found)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", {}),
        ("a.ts", {}),
        ("upright.mov", {"turn": 90}),
        ("a.avi", {"codec": "mjpeg", "layout": "yuvj420p"}),
        ("deep.mkv", {"codec": "ffv1", "layout": "gray16le"}),
    ],
)
def test_every_frame_of_a_video(records, name, options):
    found = records(video(name, 15, **options), threads=2)
    assert [(r["frame"], r["time"]) for r in found] == [(n, n / 10) for n in range(15)]
    assert_in_step(found)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "make",
    [
        lambda: document("a.tif", 12),
        lambda: document("a.tif", 12, compression="tiff_lzw"),
        lambda: document("a.gif", 12),
        lambda: document("a.png", 12),
        lambda: document("a.pdf", 12, resolution=200),
        lambda: video("a.mp4", 12),
        lambda: video("a.mp4", 12, movflags="faststart"),
        lambda: video("a.mkv", 12, "ffv1"),
        lambda: video("a.avi", 12, "mjpeg", "yuvj420p"),
    ],
)
def test_a_file_that_is_cut_short_never_loses_frames_silently(records, make, rng):
    whole = (path := Path(make())).read_bytes()
    for end in rng.integers(len(whole), size=25):
        path.write_bytes(whole[:end])
        found = records(path, threads=1)
        assert len(found) == 12 or any("error" in record for record in found), end
        places = [record.get("page", record.get("frame")) for record in found]
        assert len(set(places)) == len(places)


def test_a_damaged_frame_keeps_its_number(records):
    data = bytearray(Path(video("a.avi", 6, "mjpeg", "yuvj420p")).read_bytes())
    starts = [at for at in range(len(data)) if data[at : at + 3] == b"\xff\xd8\xff"]
    data[starts[2] : starts[3] - 12] = bytes(starts[3] - 12 - starts[2])
    Path("a.avi").write_bytes(data)
    found = records("a.avi")
    assert [("error" in r, r["frame"]) for r in found] == [(n == 2, n) for n in range(6)]


def test_a_playlist_opens_no_other_file(records):
    video("other.mp4", 2)
    Path("list.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    assert [sorted(record) for record in records("list.mp4")] == [["error", "image"]]


@pytest.mark.parametrize(
    "make",
    [
        lambda: folder_of(1)[0],
        lambda: document("a.pdf", 3, resolution=200),
        lambda: document("a.tif", 3),
        lambda: video("a.mp4", 3),
    ],
)
def test_standard_input(command, records, monkeypatch, make):
    path = make()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path(path).read_bytes())))
    status, out, _ = command("find - --model part.sieve --json")
    assert status == 0
    assert [*map(json.loads, out.splitlines())] == [r | {"image": "-"} for r in records(path)]


def test_a_list_of_names(command, monkeypatch):
    text = "\ufeff" + "\r\n".join(listed := folder_of(3, "Größe")) + "\r\n\r\n"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    _, out, _ = command("find --files-from - --model part.sieve --json")
    assert names(map(json.loads, out.splitlines())) == listed


def test_names_piped_as_an_image_get_advice(command, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"a.png\nb.png\n")))
    status, _, err = command("find - --model part.sieve")
    assert (status, "--files-from" in err) == (1, True)


def test_a_named_pipe(records):
    os.mkfifo("pipe")
    data = encoded(Image.fromarray(shot(0)), "PNG")
    threading.Thread(target=Path("pipe").write_bytes, args=[data], daemon=True).start()
    assert_in_step(records("pipe"))


def test_a_missing_extra_says_what_to_install(records, monkeypatch):
    inputs = video("a.mp4", 1), document("a.pdf", 1)
    for module in "av", "pypdfium2":
        monkeypatch.setitem(sys.modules, module, None)
    assert [r["error"].split("pip install ")[1] for r in records(inputs)] == ["av", "pypdfium2"]
