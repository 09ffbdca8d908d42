"""Frames are as a player shows them, and keep their numbers whatever is lost."""

import re
from pathlib import Path

import av
import numpy as np
import pytest
from archives import SIZE, lines_of, shot, video

from shapesieve.io.frames import DecodeOptions, frames_of
from shapesieve.io.listing import Input

pytestmark = pytest.mark.usefixtures("workplace")

SHORT_GROUPS = {"g": "10", "sc_threshold": "0"}


def frames(path):
    return list(frames_of(Input(path, path), DecodeOptions(200, colour=False, by_path=True)))


def is_sound(frame):
    return not isinstance(frame.source, Exception)


def shows(frame):
    """Which of the shots it is most like, and how far it is from that."""
    gaps = [np.abs(frame.source.grey - shot(n).astype(int)).mean() for n in range(13)]
    return int(np.argmin(gaps)), min(gaps)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("narrow.ts", {"size": (128, 216)}),
        ("wide.mp4", {"size": (128, 144)}),
        ("one-field.mkv", {"size": (64, 208)}),
        ("turned.mp4", {"turn": 180}),
        *[("a.mp4", {"turn": t, "flip": f}) for t in (0, 90, 270) for f in ((1, 0), (0, 1))],
    ],
)
def test_pixel_aspect_and_the_display_matrix_are_applied(name, options):
    found = frames(video(name, 2, **options))
    assert [frame.source.grey.shape for frame in found] == [SIZE] * 2
    assert [shows(frame) for frame in found] == [(n, pytest.approx(0, abs=1.5)) for n in (0, 1)]


@pytest.mark.parametrize("codec", ["libx264", "mpeg4"])
@pytest.mark.parametrize("name", ["a.avi", "a.wmv"])
def test_times_rise_evenly_where_only_the_decoding_order_is_stored(name, codec):
    found = frames(video(name, 12, codec, coding={"bf": "2", "b_strategy": "0"}))
    assert [(f.place["time"], shows(f)[0]) for f in found] == [(n / 10, n) for n in range(12)]


@pytest.mark.parametrize("name", ["a.mkv", "a.mp4", "a.flv", "a.ts", "a.avi"])
def test_a_variable_frame_rate_is_no_damage(name):
    stamps = [0, 1, 2, 30, 31, 35, 36, 70]
    found = frames(video(name, 8, stamps=stamps, coding={"bf": "0"}))
    assert [frame.place for frame in found] == [
        {"frame": number, "time": stamp / 10} for number, stamp in enumerate(stamps)
    ]


@pytest.mark.parametrize("name", ["a.mkv", "a.mp4", "a.flv", "a.ts", "a.avi"])
def test_sound_that_starts_earlier_and_ends_later_is_no_damage(name):
    with av.open(name, "w") as container:
        film, sound = container.add_stream("libx264", 30), container.add_stream("aac", 8000)
        film.codec_context.height, film.codec_context.width = SIZE
        for number in range(24):
            samples = av.AudioFrame.from_ndarray(np.zeros((2, 1024), np.float32), "fltp")
            samples.sample_rate, samples.pts = 8000, 1024 * number
            container.mux(sound.encode(samples))
            frame = av.VideoFrame.from_ndarray(shot(number % 13), "gray")
            frame.pts = 9 + number + 20 * (number > 9)
            container.mux(film.encode(frame))
        container.mux([*film.encode(), *sound.encode()])
    assert [is_sound(frame) for frame in frames(name)] == [True] * 24


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.mkv", "libx264"), ("a.mp4", "libx264"), ("a.ts", "libx264"), ("a.avi", "mpeg4")],
)
def test_a_lost_sector_never_renumbers_or_drops_frames_in_silence(name, codec):
    whole = Path(video(name, 50, codec, coding=SHORT_GROUPS)).read_bytes()
    noticed = 0
    for start in (np.linspace(0.25, 0.85, 10) * len(whole)).astype(int) // 512 * 512:
        Path(name).write_bytes(whole[:start] + bytes(512) + whole[start + 512 :])
        found = frames(name)
        sound = [frame for frame in found if is_sound(frame)]
        assert len(found) == 50 or not is_sound(found[-1]), start
        assert [shows(f)[0] for f in sound] == [f.place["frame"] % 13 for f in sound], start
        noticed += 20 <= len(sound) < 50
    assert noticed >= 4


@pytest.mark.parametrize("cluster", [0, -1])
def test_a_matroska_file_may_lose_its_first_or_last_cluster(cluster):
    data = Path(video("a.mkv", 30, "mpeg4", coding=SHORT_GROUPS, cluster_time_limit="900"))
    whole = data.read_bytes()
    start = [found.start() for found in re.finditer(b"\x1fC\xb6u", whole)][cluster]
    data.write_bytes(whole[:start] + bytes(512) + whole[start + 512 :])
    found = frames("a.mkv")
    assert not is_sound(found[cluster])
    sound = [(frame.place["frame"], shows(frame)[0]) for frame in found if is_sound(frame)]
    assert sound == [(n, n % 13) for n in (range(10, 30) if cluster == 0 else range(20))]


def test_lost_frames_fail_the_command(command):
    data = bytearray(Path(video("a.mkv", 50, coding=SHORT_GROUPS)).read_bytes())
    data[len(data) // 2 : len(data) // 2 + 512] = bytes(512)
    Path("a.mkv").write_bytes(data)
    status, _, err = command("find a.mkv --model part.sieve -o out")
    assert (status, "is damaged" in err, "none failed" in err) == (1, True, False)
    assert [record["frame"] for record in lines_of("out")] == list(range(50))
