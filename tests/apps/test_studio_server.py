"""The studio's server, called as its page calls it."""

import http.client
import io
import json
import os
import shlex
import signal
import subprocess
import sys
import time
from urllib.parse import urlsplit

import httpx
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from scenery import PART, scene_of

import shapesieve as ss
from shapesieve.apps.cli import main
from shapesieve.apps.studio import folder as folders
from shapesieve.apps.studio.guard import MAX_UPLOAD_BYTES
from shapesieve.apps.studio.learner import images_to_leave_out
from shapesieve.apps.studio.snippets import powershell_quote
from shapesieve.apps.studio.work import Correction
from testbed.studio_browser import serving

BOX = 40, 45, 91, 81


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "it's a $(folder)").mkdir()
    Image.fromarray(scene_of(PART, [(85, 85)])).save(folder / "one.png")
    Image.fromarray(scene_of(PART, [(80, 70, 40), (230, 160, -100)])).save(folder / "two.png")
    return folder


@pytest.fixture
def api(folder):
    with serving(folder) as url, httpx.Client(base_url=f"{url}api", trust_env=False) as client:
        client.timeout = 300  # the first search compiles
        yield client


def call(api, path, status=200, **body):
    response = api.post(path, json=body)
    assert response.status_code == status, response.text
    return response.json()


def taught(api, image="one.png", box=BOX, **extra):
    kept = call(api, "crop", image=image, box=box)
    return {"kind": "taught", "label": "part", "image": image, **kept, **extra}


def upload(api, name, data):
    return api.post("upload", params={"name": name}, content=data)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_only_its_own_page_with_the_token_is_answered(api):
    home = str(api.base_url).removesuffix("api/")
    assert "default-src 'self'" in api.get(home).headers["content-security-policy"]
    assert api.get(home.rstrip("/"), follow_redirects=True).url == home
    assert api.get("work", headers={"Host": "localhost:9"}).status_code == 200
    assert api.base_url.host == "127.0.0.1"
    for path in "/", "/api/work", "/main.js", "/wrong/api/work", "/é/", f"{home[:-1]}0/api/work":
        assert api.get(api.base_url.join(path)).status_code == 403
    for headers in (
        {"Host": "studio.example"},
        {"Host": "localhost.example"},
        {"Origin": "http://studio.example"},
        {"Origin": "http://127.0.0.1:9"},
        {"Origin": "null"},
    ):
        assert api.get("work", headers=headers).status_code == 403


def test_nothing_outside_the_folder_is_read_or_written(api, folder, tmp_path):
    (outside := tmp_path / "outside.png").write_bytes(data := (folder / "one.png").read_bytes())
    (folder / "link.png").symlink_to(outside)
    (folder / "link.sieve").symlink_to(outside)
    (folder / "up").symlink_to(tmp_path)
    matching = {"shapes": [taught(api)]}
    before = contents(tmp_path)
    assert [file["name"] for file in api.get("folder").json()["files"]] == ["one.png", "two.png"]
    for name in "../outside.png", str(outside), "link.png", "up/outside.png", "a\0.png":
        assert "not inside" in api.get("picture", params={"name": name}).json()["error"]
        for source in {**matching["shapes"][0], "crop": name}, {"kind": "font", "file": name}:
            source |= {"characters": "A"} if source["kind"] == "font" else {}
            assert "not inside" in call(api, "preview", source=source)["error"]
        assert upload(api, name, data + b"more").status_code == 400
    for name in "../model", "up/model", "link.sieve", "":
        call(api, "save-model", 400, matching=matching, image="one.png", name=name, replace=True)
    assert contents(tmp_path) == before


def test_an_upload_never_replaces_a_file(api, folder):
    one, two = ((folder / name).read_bytes() for name in ("one.png", "two.png"))
    assert upload(api, "one.png", one).json()["name"] == "one.png"
    assert upload(api, "one.png", two).json()["name"] == "one-2.png"
    assert upload(api, name := "Screenshot 9.41\u202fAM.PNG", two).json()["name"] == name
    assert (folder / "one.png").read_bytes() == one and (folder / "one-2.png").read_bytes() == two


def test_a_bad_upload_is_named_and_leaves_nothing(api, folder):
    before = contents(folder)
    for name, data in {
        "cut.png": (folder / "one.png").read_bytes()[:200],
        "empty.jpg": b"",
        "face.ttf": b"no font",
        "run.sh": b"true",
    }.items():
        assert upload(api, name, data).json()["error"].startswith(f"{name}: ")
    assert upload(api, "endless.png", iter([b"a"])).status_code == 411
    connection = http.client.HTTPConnection(api.base_url.host, api.base_url.port)
    length = {"Content-Length": str(MAX_UPLOAD_BYTES + 1)}
    connection.request("POST", f"{api.base_url.path}upload?name=big.png", headers=length)
    assert connection.getresponse().status == 413
    connection.close()
    assert contents(folder) == before


def test_a_long_listing_is_in_natural_order_and_says_that_it_is_cut(api, folder, monkeypatch):
    monkeypatch.setattr(folders, "MAX_LISTED", 3)
    for name in "a10.png", "A9.png", ".hidden.png", "a\x1b.png", "z.svg", "notes.txt":
        (folder / name).touch()
    listing = api.get("folder").json()
    assert [file["name"] for file in listing["files"]] == ["A9.png", "a10.png", "one.png", "z.svg"]
    assert listing["cut_short"]


def test_the_page_is_shown_the_pixels_that_are_searched(api, folder):
    upright = scene_of(PART, [(85, 85)])
    (exif := Image.Exif())[0x0112] = 6
    Image.fromarray(np.rot90(upright).astype(np.uint16) * 257).save(folder / "deep.png", exif=exif)
    response = api.get("picture", params={"name": "deep.png"})
    assert np.array_equal(Image.open(io.BytesIO(response.content)), upright)
    assert response.headers["image-size"] == "320 240"


def test_polygon_and_paint_decide_the_kept_edges(api):
    def kept_x(**extra):
        (template,) = call(api, "preview", source=taught(api, **extra))["templates"]
        return np.array(template["points"][::2]) + BOX[0]

    stroke = {"ignore": True, "radius": 22, "points": [(58, 40), (58, 130)]}
    assert kept_x().min() < 60 and kept_x().max() > 110
    assert kept_x(strokes=[stroke]).min() > 79
    assert np.array_equal(kept_x(strokes=[stroke, {**stroke, "ignore": False}]), kept_x())
    assert kept_x(polygon=[(40, 45), (95, 45), (95, 125), (40, 125)]).max() < 96


def test_a_shape_outlives_its_image_and_reports_its_origin(api, folder):
    shape = taught(api, box=(-20, -20, 160, 160), origin=(70, 60))
    (folder / "one.png").rename(folder / "moved.png")
    (match,) = call(api, "find", matching={"shapes": [shape]}, image="moved.png")["items"]
    assert shape["box"] == [0, 0, 140, 140]
    assert (match["x"], match["y"]) == pytest.approx((70, 60), abs=0.05)


def test_a_faulty_shape_holds_up_only_the_saving(api, folder):
    (folder / "bad.svg").write_text("<svg")
    Image.new("L", (60, 60), 90).save(folder / "blank.png")
    flat = taught(api, "blank.png", (10, 10, 40, 40))
    drawing = {"kind": "drawing", "label": "bad", "file": "bad.svg"}
    assert "flat" in call(api, "preview", source=flat)["error"]
    assert call(api, "preview", source=drawing)["error"].startswith("bad.svg: ")
    matching = {"shapes": [flat, drawing, taught(api)]}
    assert len(call(api, "find", matching=matching, image="two.png")["items"]) == 2
    call(api, "save-model", 400, matching=matching, image="two.png", name="model")
    assert not (folder / "model.sieve").exists()


def test_classes_come_from_drawings_and_fonts_and_follow_their_files(api, folder):
    import ezdxf

    def draw_part(size):
        document = ezdxf.new()
        for ring in PART:
            document.modelspace().add_lwpolyline(ring * (size, -size), close=True)
        document.saveas(folder / "part.dxf")

    upload(api, "face.ttf", ImageFont.load_default(20).font_bytes)
    font = {"kind": "font", "file": "face.ttf", "characters": "A7"}
    assert [t["label"] for t in call(api, "preview", source=font)["templates"]] == ["A", "7"]
    drawing = {"kind": "drawing", "label": "cad", "file": "part.dxf", "pixels_per_unit": 2}
    for size, count in (0.5, 2), (0.9, 0):
        draw_part(size)
        found = call(api, "find", matching={"shapes": [drawing]}, image="two.png")["items"]
        assert [match["label"] for match in found] == ["cad"] * count


def test_a_miss_is_put_down_to_the_setting_that_caused_it(api):
    def stages(**settings):
        matching = {"shapes": [taught(api)], **settings}
        places = (80, 70), (230, 160)
        return [
            call(api, "explain", matching=matching, image="two.png", at=p)["stage"] for p in places
        ]

    assert stages(poses={"angle": (0, 90)}) == ["none", "range"]
    assert stages(search={"region": (0, 0, 150, 150)}) == ["none", "region"]
    assert sorted(stages(search={"max_matches": 1})) == ["count", "none"]


@pytest.mark.parametrize(
    "search",
    [
        {"min_score": 0.5, "false_alarms": 1e-7, "max_clutter": 0, "max_matches": 1},
        {"region": (-5, -5, 150, 150), "max_colour_difference": 0.2},
    ],
)
def test_the_offered_code_gives_the_same_matches(search, api, folder, capsys):
    name = "-a 'b' \"c\" $(touch d) `e` [f]*;\\.png"
    (folder / "two.png").rename(folder / name)
    matching = {"shapes": [taught(api, label="<b>'$x")], "search": search}
    (shown,) = call(api, "find", matching=matching, image=name)["items"]
    code = call(api, "save-model", matching=matching, image=name, name="--my $model's")
    echo = f"shapesieve() {{ printf '%s\\0' \"$@\"; }}; {code['command']} --json"
    words = subprocess.run(["sh", "-c", echo], capture_output=True, text=True, check=True).stdout
    assert main(words.split("\0")[:-1]) == 0
    (match,) = json.loads(capsys.readouterr().out)["matches"]
    assert match == shown
    exec(code["python"], names := {})
    assert names["match"].to_dict() == match and len(capsys.readouterr().out.splitlines()) == 1


def test_the_offered_code_gives_the_same_readings(api, folder, capsys):
    label = Image.new("L", (260, 90), 220)
    ImageDraw.Draw(label).text((30, 25), "-AB 2345", 30, ImageFont.load_default(36))
    label.rotate(-90, expand=True).save(folder / "label.png")
    scan = {"angle": (-100, -80), "region": (-4, 0, 94, 260)}
    reading = {"reader": {"name": "print"}, "pattern": "-[A-Z'$]+ ?\\d+", "scan": scan}
    (shown,) = call(api, "read", reading=reading, image="label.png")["items"]
    code = call(api, "save-reader", reading=reading, image="label.png", name="codes")
    assert main([*shlex.split(code["command"])[1:], "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["readings"] == [shown]
    exec(code["python"], names := {})
    assert names["reading"].to_dict() == shown and shown["text"].endswith("2345")


def test_powershell_gets_its_own_quotes():
    assert powershell_quote("--min-score") == "--min-score"
    assert powershell_quote("C:\\it's \u2019$x.png") == "'C:\\it''s \u2019\u2019$x.png'"


def test_saving_asks_before_it_replaces_what_it_did_not_write(api, folder):
    request = {"matching": {"shapes": [taught(api)]}, "image": "one.png", "name": "parts"}
    (saved := folder / "parts.sieve").write_bytes(b"last year's")
    call(api, "save-model", 409, **request)
    assert saved.read_bytes() == b"last year's"
    call(api, "save-model", **request, replace=True)
    call(api, "save-model", **request)
    assert ss.Model.load(saved).labels == ["part"]


def test_work_outlives_the_server_and_a_stale_page_cannot_overwrite_it(api, folder):
    first = api.get("work").json()
    work = {"matching": {"shapes": [taught(api)]}}
    second = call(api, "work", work=work, revision=first["revision"])
    call(api, "work", 409, work={}, revision=first["revision"])
    call(api, "work", 422, work={"matching": {"poses": 1}}, revision=second["revision"])
    undone = call(api, "undo", revision=second["revision"])
    assert undone["work"] == first["work"] and undone["can_redo"] and not undone["can_undo"]
    assert call(api, "redo", revision=undone["revision"]) == second
    with serving(folder) as url:
        assert httpx.get(f"{url}api/work", trust_env=False).json()["work"] == second["work"]


def test_the_command_refuses_what_it_cannot_serve(api, folder, capsys):
    assert main(["studio", str(folder / "absent")]) == 2
    assert main(["studio", str(folder), "--port", str(api.base_url.port)]) == 2
    (folder / folders.KEPT).mkdir()
    (work := folder / folders.KEPT / "work.json").write_text('{"format": 2')
    assert main(["studio", str(folder)]) == 1 and work.read_text() == '{"format": 2'
    causes = "no such folder", "cannot be used", "damaged"
    assert all(map(str.__contains__, capsys.readouterr().err.splitlines(), causes))


@pytest.mark.skipif(os.name == "nt", reason="sends SIGINT")
def test_the_command_prints_its_address_and_stops_cleanly(folder):
    line = [sys.executable, *shlex.split("-m shapesieve studio")]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(line, cwd=folder, **pipes) as process:
        try:
            url = process.stdout.readline().strip()
            listing = httpx.get(f"{url}api/folder", trust_env=False, timeout=60).json()
            process.send_signal(signal.SIGINT)
            assert "Traceback" not in process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert listing["name"] == folder.name and len(urlsplit(url).path) > 32


def learning_outcome(api, **request):
    call(api, "learn", reading={"reader": {"name": "print"}}, **request)
    while (activity := api.get("activity").json())["learning"]:
        time.sleep(0.05)
    return activity


def test_readings_come_with_the_rule_by_which_they_are_judged(api):
    plate = call(api, "read", reading={}, image="one.png")["folding"]
    assert (plate["-"], plate["a"], plate["O"], plate["o"]) == ("", "A", "0", "0")
    printed = call(api, "read", reading={"reader": {"name": "print"}}, image="one.png")["folding"]
    assert printed[" "] == "" and not {"-", "a", "O"} & printed.keys()


def test_a_bad_reader_or_correction_gives_its_cause(api, folder):
    ss.Model.build(folder / "one.png", angle=0).save(folder / "model.sieve")
    for reading, cause in (
        ({"pattern": "[A-"}, "no regular expression"),
        (
            {"reader": {"kind": "file", "name": "model.sieve"}},
            "model.sieve: not a shapesieve reader",
        ),
        ({"reader": {"kind": "font", "name": "one.png"}}, "one.png: "),
        ({"learned": "../reader.sieve"}, "not inside"),
    ):
        assert cause in call(api, "read", 400, reading=reading, image="one.png")["error"]
    line = {"image": "gone.png", "text": "A1", "box": BOX}
    assert learning_outcome(api, corrections=[line])["error"] == "gone.png: no longer in the folder"
    call(api, "end-learning")
    assert api.get("activity").json() == {}


def test_images_that_share_a_text_are_left_out_together():
    def split(texts):
        lines = [
            Correction(image=f"{n}.png", text=t, box=(0, 0, 9, 9)) for n, t in enumerate(texts)
        ]
        left_out = images_to_leave_out(lines)
        assert left_out == images_to_leave_out(lines[::-1])
        return [line.text.replace(" ", "") for line in lines if line.image in left_out]

    assert len(split("ABCDEFGHIJKL")) == 3 and len(split("AB")) == 1
    assert split("A") == [] and split("AAA") == ["A"]
    assert split("AAAAAB") == ["B"]
    first, second = split(["A1", "A 1", "B2", "B 2", "C3", "C 3"])
    assert first == second
