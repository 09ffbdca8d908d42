"""A folder that the studio of release 0.3.0 left opens whole."""

import json
import shutil
from pathlib import Path

import httpx
import pytest
from PIL import ImageFont

import shapesieve as ss
from testbed.studio_browser import serving

FIXTURE = Path(__file__).parents[1] / "fixtures" / "studio-1"
STORED = json.loads((FIXTURE / ".shapesieve-studio" / "work.json").read_bytes())["work"]


@pytest.fixture
def ask(tmp_path):
    """Gets an address of a studio on a copy of the folder, or posts to it."""
    shutil.copytree(FIXTURE, tmp_path, dirs_exist_ok=True)
    (tmp_path / "face.ttf").write_bytes(ImageFont.load_default(20).font_bytes)
    with serving(tmp_path) as url, httpx.Client(trust_env=False, timeout=300) as client:

        def ask(path, **body):
            response = client.request(
                "POST" if body else "GET", f"{url}api/{path}", json=body or None
            )
            assert response.status_code == 200, response.text
            return response.json()

        yield ask


def only_stored_keys(work, stored):
    """Later releases may add settings."""
    if isinstance(stored, dict):
        return {key: only_stored_keys(work[key], value) for key, value in stored.items()}
    if isinstance(stored, list):
        return [only_stored_keys(*pair) for pair in zip(work, stored, strict=True)]
    return work


def test_nothing_is_lost_on_opening_or_on_the_next_change(ask):
    first = ask("work")
    assert only_stored_keys(first["work"], STORED) == STORED
    changed = ask("work", work=first["work"] | {"corrections": []}, revision=first["revision"])
    assert ask("undo", revision=changed["revision"])["work"] == first["work"]


def test_its_shapes_are_found_and_saved(ask, tmp_path):
    matching = ask("work")["work"]["matching"]
    found = ask("find", matching=matching, image="two.png")["items"]
    assert sorted((match["x"], match["y"], match["angle"]) for match in found) == [
        pytest.approx((52.4, 60.5, 40), abs=0.5),  # where the origin that was set lands
        pytest.approx((257.2, 149.6, -100), abs=0.5),
    ]
    ask("save-model", matching=matching, image="two.png", name="all")
    assert ss.Model.load(tmp_path / "all.sieve").labels == ["Träger", "ring", "A", "7"]


def test_its_learned_reader_reads_the_corrected_lines(ask):
    reading = ask("work")["work"]["reading"]
    for line in STORED["corrections"]:
        found = ask("read", reading=reading, image=line["image"])["items"]
        assert [own["text"] for own in found] == [line["text"]]
