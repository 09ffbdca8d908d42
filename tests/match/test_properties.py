"""Seeded trials with odd images, regions and model files. CI repeats them with bounds checking."""

import json

import numpy as np
import pytest
from archives import lot_code
from scenery import scene_of
from test_model_file import SCENE, varied_model

import shapesieve as ss
from shapesieve.match.search import poses
from testbed.rendering import bracket, template_of

SMALL = bracket(24)
DTYPES = ["?", "u1", "i1", "<u2", ">u2", "i2", "u4", "i8", "u8", "f2", "f4", ">f4", "f8"]
ODD_VALUES = [None, True, -1, 0, 3, 0.5, 10**6, 10**30, 1e308, -1e308, np.nan, np.inf, "", "x"]
ODD_VALUES += [[], {}, [0, 0], [-1, -1], [1e308, 1e308], [1, 2, 3], ["grey", "grey"], ["mask"]]


@pytest.fixture(scope="module")
def models():
    shapes = {"small": template_of(SMALL), "large": template_of(bracket(150))}
    return [
        ss.Model.build(shapes, scale=(0.8, 1.2)),
        ss.Model.build(shapes, polarity="any", angle=(-30, 30), edges="comparison"),
    ]


def odd_size(rng):
    """Sides around the widths of vectors and blocks, and the very smallest."""
    return np.maximum(1, rng.choice([1, 2, 8, 16, 32, 64, 128, 256], 2) + rng.integers(-2, 3, 2))


def odd_image(rng, grey):
    dtype = np.dtype(rng.choice(DTYPES))
    if dtype.kind == "f":
        factor = rng.choice([1 / 255, 1, -1, float(np.finfo(dtype).max) / 256, 1e-7])
        image = (grey * factor).astype(dtype)
        for value in np.nan, np.inf, -np.inf:
            image[rng.random(grey.shape) < rng.choice([0, 0, 0, 0.01, 1])] = value
    elif dtype.kind == "b":
        image = grey > 125
    else:
        image = (grey // 2).astype(dtype) * dtype.type(rng.choice([1, np.iinfo(dtype).max // 128]))
    channels = rng.integers(5)
    return np.dstack([image] * channels) if channels else image


def odd_layout(rng, image):
    """The same values, stored another way."""
    layouts = [
        np.asfortranarray(image),
        image[::-1, ::-1].copy()[::-1, ::-1],
        np.repeat(image, 3, axis=1)[:, ::3],
        np.frombuffer(b"\0" + image.tobytes(), image.dtype, offset=1).reshape(image.shape),
    ]
    return layouts[rng.integers(len(layouts))]


def border_region(rng, height, width):
    if rng.random() < 0.3:
        mask = np.zeros((height, width), bool)
        mask[rng.choice([0, -1])] = mask[:, rng.choice([0, -1])] = True
        return mask
    x, y = (rng.choice([-9, 0, side - 1, side // 2]) for side in (width, height))
    return x, y, *(max(0, -start) + rng.choice([1, 9, 10**9]) for start in (x, y))


def plain(results):
    return [result.to_dict() for result in results]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(8))
def test_any_size_type_layout_and_region(models, seed):
    rng, model = np.random.default_rng(seed), models[seed % 2]
    for _ in range(40):
        size = odd_size(rng)
        grey = scene_of(SMALL, [rng.uniform(0, size[::-1])], size, noise=rng.choice([0, 9]))
        image = odd_image(rng, grey)
        before = image.tobytes()
        region = border_region(rng, *size) if rng.random() < 0.5 else None
        options = {"region": region, "max_colour_difference": rng.choice([None, 1])}
        matches = model.find(image, **options)
        assert plain(model.find(odd_layout(rng, image), **options)) == plain(matches)
        json.dumps(plain(matches), allow_nan=False)
        assert len(ss.crops(image, matches)) == len(matches.outlines(image)) == len(matches)
        assert image.tobytes() == before


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ss.Reader.BUILTIN)
def test_a_reader_takes_any_size_type_layout_and_region(name):
    rng, reader = np.random.default_rng(len(name)), ss.Reader.builtin(name)
    page = np.tile(lot_code("KX-4471"), (5, 2))
    for _ in range(30):
        (height, width), (top, left) = odd_size(rng), rng.integers(0, 100, 2)
        image = odd_image(rng, page[top : top + height, left : left + width])
        options = {
            "region": border_region(rng, height, width) if rng.random() < 0.5 else None,
            "angle": rng.choice([None, None, 90, -37.5]),
        }
        readings = reader.read(image, **options)
        assert plain(reader.read(odd_layout(rng, image), **options)) == plain(readings)
        json.dumps(plain(readings), allow_nan=False)
        assert len(ss.crops(image, readings)) == len(readings)


@pytest.mark.parametrize("seed", range(4))
def test_a_region_at_the_border_keeps_exactly_its_matches(models, seed):
    rng = np.random.default_rng(seed)
    height, width = rng.integers(90, 200, 2)
    corners = [(x, y, rng.uniform(-180, 180)) for x in (16, width - 17) for y in (16, height - 17)]
    scene = scene_of(SMALL, corners, (height, width))
    for x, y, _ in corners:
        (match,) = models[0].find(scene, region=(x - 30, y - 30, 60, 60))
        assert (match.x, match.y) == pytest.approx((x, y), abs=0.5)


def mutated(rng, value):
    """A copy of a JSON value with one part replaced or removed."""
    if not (isinstance(value, dict | list) and value) or rng.random() < 0.1:
        return ODD_VALUES[rng.integers(len(ODD_VALUES))]
    keys, copy = list(value if isinstance(value, dict) else range(len(value))), value.copy()
    key = keys[rng.integers(len(keys))]
    copy[key] = mutated(rng, value[key])
    if rng.random() < 0.05:
        del copy[key]
    return copy


def mutated_archive(rng, source, target, header_share):
    """Change a file's header or an array, and give it right checksums again."""
    with np.load(source) as archive:
        arrays = dict(archive)
    name = (
        "header" if rng.random() < header_share else rng.choice(sorted(arrays.keys() - {"header"}))
    )
    array = arrays[name]
    if name == "header":
        text = json.dumps(mutated(rng, json.loads(array.tobytes())))
        arrays[name] = np.frombuffer(text.encode(), np.uint8)
    else:
        noise = np.frombuffer(rng.bytes(array.nbytes), array.dtype).reshape(array.shape)
        retyped = np.zeros(array.shape, rng.choice(["c8", "U1", "?", "f8"]))
        forms = array[1:], array[:0], array[None], array[::-1], np.zeros_like(array), retyped, noise
        arrays[name] = forms[rng.integers(len(forms))]
    with target.open("wb") as file:
        np.savez(file, **arrays)


@pytest.mark.parametrize("seed", range(3))
def test_a_mutated_model_is_refused_or_sound(tmp_path, seed):
    rng, refused = np.random.default_rng(seed), 0
    varied_model().save(source := tmp_path / "source")
    for _ in range(100):
        mutated_archive(rng, source, tmp_path / "mutant", header_share=0.7)
        try:
            model = ss.Model.load(tmp_path / "mutant")
        except ss.ModelFileError as error:
            assert "mutant" in str(error)
            refused += 1
            continue
        json.dumps(plain(model.find(SCENE, region=(0, 0, 120, 120))), allow_nan=False)
    assert 50 < refused < 100


def test_a_mutated_reader_is_refused_or_sound(tmp_path):
    rng, refused = np.random.default_rng(0), 0
    ss.Reader.builtin("print", pattern="[-A-Z0-9]+").save(source := tmp_path / "source")
    for _ in range(150):
        mutated_archive(rng, source, tmp_path / "mutant", header_share=0.3)
        try:
            reader = ss.Reader.load(tmp_path / "mutant")
        except ss.ModelFileError as error:
            assert "mutant" in str(error)
            refused += 1
            continue
        json.dumps(plain(reader.read(lot_code("KX-4471"))), allow_nan=False)
    assert 50 < refused < 150


def test_too_many_poses_are_refused_from_a_sample_of_the_shapes(monkeypatch):
    grids, split = [], poses.split
    monkeypatch.setattr(poses, "split", lambda *given: grids.append(1) or split(*given))
    with pytest.raises(ss.OptionError, match="pose bins"):
        ss.Model.build([template_of(bracket(64))] * 5000, scale=(0.5, 2))
    assert len(grids) < 300
