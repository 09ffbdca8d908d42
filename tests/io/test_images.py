import io
import re

import numpy as np
import pytest
from PIL import Image
from scenery import PART, PART_TEMPLATE, assert_found, scene_of

import shapesieve as ss
from shapesieve.io import images
from shapesieve.io.images import load_grey, load_picture

POSES = [(70.3, 65.6, 20), (230.8, 80.1, -135)]
SCENE = scene_of(PART, POSES)
PICTURE = Image.fromarray(SCENE)


def encoded(picture, format="PNG", **options):
    picture.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


@pytest.fixture(scope="module")
def model():
    return ss.Model.build(PART_TEMPLATE)


@pytest.mark.parametrize(
    "source",
    [
        SCENE.astype(np.int64),
        SCENE.astype(">u2") * 257,
        SCENE / 255,
        SCENE.astype(np.float32),
        np.asfortranarray(SCENE),
        np.repeat(SCENE[::-1], 2, axis=1)[::-1, ::2],
        SCENE[..., None],
        np.dstack([SCENE] * 3),
        np.dstack([SCENE / 255] * 3),
        np.dstack([SCENE] * 3 + [np.zeros_like(SCENE)]),
        np.asarray(PICTURE.convert("RGBA"))[..., [2, 1, 0, 3]],
        PICTURE.convert("P"),
        PICTURE.convert("LA"),
        encoded(PICTURE.convert("CMYK"), "TIFF"),
        encoded(Image.fromarray(SCENE.astype(np.uint16) * 257)),
    ],
    ids=lambda source: type(source).__name__,
)
def test_the_same_pixels_in_any_form_decode_alike(source):
    assert np.array_equal(load_grey(source), SCENE)


def test_dim_deep_and_damaged_values_keep_their_contrast(model):
    dim = SCENE.astype(np.uint16) // 7
    hot = 1000 + 3 * SCENE.astype(np.uint16)
    hot[5, 5] = hot[200:212, 20:32] = 65535
    framed = 30000 + SCENE.astype(np.uint16)
    framed[:, :12] = 0
    holes = (SCENE - 100.0) * 1e-6
    holes[200:, :9], holes[0, 0] = np.nan, np.inf
    for array in dim, hot, framed, holes, SCENE > 125:
        assert_found(model.find(array), POSES)
    assert_found(model.find(encoded(Image.fromarray(holes.astype(np.float32)), "TIFF")), POSES)


@pytest.mark.parametrize("format", ["PNG", "TIFF", "JPEG", "WEBP"])
@pytest.mark.parametrize(
    ("orientation", "stored"),
    [(2, SCENE[:, ::-1]), (3, SCENE[::-1, ::-1]), (5, SCENE.T), (6, np.rot90(SCENE))],
)
def test_exif_rotation(model, format, orientation, stored):
    exif = Image.Exif()
    exif[0x0112] = orientation
    data = encoded(Image.fromarray(stored), format, exif=exif)
    assert_found(model.find(data), POSES)
    assert_found(model.find(Image.open(io.BytesIO(data))), POSES)


def test_a_colour_key_is_transparent_at_any_depth():
    for values, key in (SCENE, 50), (SCENE.astype(np.uint16) * 257, 50 * 257):
        alpha = load_picture(encoded(Image.fromarray(values), transparency=key)).alpha
        assert np.array_equal(alpha == 0, SCENE == 50)


def test_a_scene_drawn_only_in_alpha(model):
    alpha = scene_of(PART, POSES, grey=255, background=0, noise=0)
    assert_found(model.find(np.dstack([np.full_like(alpha, 255), alpha])), POSES)


def test_a_path_may_be_any_text(tmp_path):
    PICTURE.save(path := tmp_path / "Größe 図 [1].PNG")
    assert np.array_equal(load_grey(path), load_grey(str(path)))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"", "empty"),
        (b"words", "not an image"),
        (encoded(PICTURE)[:3000], "truncated"),
        (encoded(PICTURE, "JPEG")[:1500], "truncated"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, content, cause):
    path = tmp_path / "scene.png"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(ss.ImageError, match=f"{re.escape(str(path))}.*{cause}"):
        load_grey(path)


@pytest.mark.parametrize(
    "source", [None, np.zeros(5), np.zeros((0, 4)), np.zeros((3, 9, 9)), np.zeros((4, 4), complex)]
)
def test_what_is_no_image_is_refused(source):
    with pytest.raises(ss.ImageError):
        load_grey(source)


def test_our_size_limit_applies_and_pillows_is_left_alone(monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 1000)
    assert np.array_equal(load_grey(encoded(PICTURE)), SCENE)
    assert Image.MAX_IMAGE_PIXELS == 1000
    monkeypatch.setattr(images, "MAX_PIXELS", 2000)
    with pytest.raises(ss.ImageError, match="limit"):
        load_grey(encoded(PICTURE))


def test_further_pages_are_not_dropped_silently():
    with pytest.warns(UserWarning, match="first of its pages"):
        load_grey(encoded(PICTURE, "TIFF", save_all=True, append_images=[PICTURE]))
