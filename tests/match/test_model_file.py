import os
from pathlib import Path

import numpy as np
import pytest
from scenery import PART, PART_TEMPLATE, assert_found, scene_of

import shapesieve as ss
from shapesieve.io.archives import write_archive

POSES = [(70.3, 65.6, 20), (230.8, 80.1, -35)]
SCENE = scene_of(PART, POSES)


def varied_model():
    """A model that uses every part of the format. `fixtures/model-1.sieve` is its saved form."""
    keep = np.ones(PART_TEMPLATE.shape, bool)
    keep[:20, :20] = False
    cut_out = np.zeros((30, 30, 4), np.uint8)
    cut_out[5:25, 8:14] = cut_out[19:25, 8:26] = 200, 30, 30, 255
    shapes = {
        "Träger": ss.Shape(PART_TEMPLATE, keep),
        "L": ss.Shape(cut_out, None, (1, 2), "either", 0.9),
    }
    return ss.Model.build(shapes, angle=(-40, 40), scale=(0.9, 1.1), mirror=True)


@pytest.fixture
def saved(tmp_path):
    varied_model().save(path := tmp_path / "parts.sieve")
    return path


def records(model):
    return [match.to_dict() for match in model.find(SCENE)]


def test_a_reloaded_model_gives_identical_results(saved):
    assert records(ss.Model.load(saved)) == records(varied_model()) != []
    assert [path.name for path in saved.parent.iterdir()] == ["parts.sieve"]


def test_format_1_opens_whole(saved):
    model = ss.Model.load(Path(__file__).parents[1] / "fixtures" / "model-1.sieve")
    assert_found(model.find(SCENE), POSES)
    model.save(again := saved.with_name("again.sieve"))
    with np.load(saved) as expected, np.load(again) as actual:
        assert all(np.array_equal(expected[name], actual[name]) for name in expected)


def test_hidden_pixels_are_not_saved(tmp_path):
    secret, keep = PART_TEMPLATE.copy(), np.ones(PART_TEMPLATE.shape, bool)
    secret[:9, :9], keep[:9, :9] = 251, False
    ss.Model.build(ss.Shape(secret, keep)).save(tmp_path / "m")
    with np.load(tmp_path / "m") as arrays:
        assert 251 not in arrays["pixels"]


def test_damage_is_an_error_or_harmless(saved, rng):
    whole, expected, refused = saved.read_bytes(), records(varied_model()), 0
    for trial in range(150):
        data, at = bytearray(whole), rng.integers(len(whole))
        data[at] ^= 1 << rng.integers(8)
        saved.write_bytes(data if trial % 4 else whole[:at])
        try:
            assert records(ss.Model.load(saved)) == expected
        except ss.ModelFileError as error:
            assert "parts.sieve" in str(error)
            refused += 1
    assert refused > 100


def test_missing_foreign_and_newer_files(tmp_path):
    np.savez(tmp_path / "foreign.npz", header=np.array([{}], object))
    write_archive(tmp_path / "newer", "model", 99, {}, {})
    write_archive(
        tmp_path / "hollow", "model", 1, {"templates": 5}, {"pixels": np.zeros(3, np.uint8)}
    )
    causes = {
        "none": "No such",
        "foreign.npz": "not a shapesieve",
        "newer": "newer",
        "hollow": "damaged",
    }
    for name, cause in causes.items():
        with pytest.raises(ss.ModelFileError, match=f"{name}: .*{cause}"):
            ss.Model.load(tmp_path / name)


def test_a_failed_save_keeps_the_old_file(saved, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(ss.OutputError, match="No space"):
        ss.Model.build(PART_TEMPLATE).save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]
