import ezdxf
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from scenery import PART, PART_TEMPLATE, assert_found, scene_of

import shapesieve as ss
from testbed.rendering import bracket, circle, clutter, paint, photograph, template_of, turned

POSES = [(70.3, 65.6, 20), (230.8, 80.1, -135), (150.5, 175.2, 97)]
OUTER = np.array([(-20, -15), (20, -15), (20, 0), (0, 15), (-20, 15)])  # millimetres, y down
PLATE = [2 * OUTER, circle(10, -16, -8)]


def printed(rings, poses):
    sheet = Image.new("L", (320 * 4, 240 * 4), 255)
    for x, y, angle in poses:
        for ring in rings:
            points = (np.vstack([ring, ring[:1]]) @ turned(angle).T + (x, y) + 0.5) * 4
            ImageDraw.Draw(sheet).line(points.ravel().tolist(), 0, 8, joint="curve")
    return sheet.reduce(4)


def assert_found_in_any_rendering(shapes):
    model = ss.Model.build({"plate": shapes})
    for scene in scene_of(PLATE, POSES), 255 - scene_of(PLATE, POSES), printed(PLATE, POSES):
        assert_found(model.find(scene), POSES)


def test_folders_give_classes_and_subfolders_prototypes(tmp_path):
    (tmp_path / "bracket").mkdir()
    Image.fromarray(PART_TEMPLATE).save(tmp_path / "bracket" / "small.png")
    Image.fromarray(template_of(bracket(100))).save(tmp_path / "bracket" / "large.TIF")
    Image.fromarray(template_of([circle(20)])).save(tmp_path / "disc.png")
    (tmp_path / "._disc.png").write_bytes(b"a resource fork")
    (tmp_path / "notes.txt").write_text("not a picture")
    model = ss.Model.build(tmp_path)
    assert model.labels == ["bracket", "disc"]
    assert (
        list(model.find(scene_of(PART, [(70, 70, 5), (220, 140, 60, 100 / 70)])).label)
        == ["bracket"] * 2
    )


@pytest.mark.parametrize("shapes", [{}, [], {"a": []}])
def test_no_shapes_is_an_error(shapes):
    with pytest.raises(ss.ShapeError, match="no shapes"):
        ss.Model.build(shapes)


def test_a_polygon_has_no_polarity():
    model = ss.Model.build(ss.from_polygon([ring / 4 + 7 for ring in PART], 4, origin=(7, 7)))
    for scene in scene_of(PART, POSES), 255 - scene_of(PART, POSES):
        assert_found(model.find(scene), POSES, within=0.15)


@pytest.mark.parametrize("rings", [[], [(0, 0), (9, 9)], "square", [(0, 0), (1, 0), (1, 1)]])
def test_a_bad_polygon_is_an_error(rings):
    with pytest.raises(ss.ShapeError):
        ss.from_polygon(rings)


def test_a_dxf_of_loose_lines_with_notes(tmp_path):
    document = ezdxf.new()
    space, corners = document.modelspace(), OUTER * (1, -1) + 500
    for start, end in zip(corners, np.roll(corners, 1, axis=0), strict=True):
        space.add_line(start, end)
    document.blocks.new("hole").add_circle((0, 0), 5)
    space.add_blockref("hole", (492, 504))
    space.add_text("40 mm").set_placement((400, 400))
    document.layers.add("guides").off()
    space.add_line((0, 0), (900, 900), dxfattribs={"layer": "guides"})
    document.saveas(tmp_path / "plate.dxf")
    assert_found_in_any_rendering(ss.from_drawing(tmp_path / "plate.dxf", 2))
    with pytest.raises(ss.ShapeError, match="pixels per unit"):
        ss.from_drawing(tmp_path / "plate.dxf", 1000)


def test_an_svg_of_lines_or_of_fills(tmp_path):
    outline = (
        "M" + " ".join(f"{x},{y}" for x, y in OUTER) + "Z M-13,-4 a5,5 0 1 0 10,0 a5,5 0 1 0 -10,0"
    )
    start = (
        '<svg xmlns="http://www.w3.org/2000/svg" width="5cm" height="4cm" viewBox="-25 -20 50 40">'
    )
    path = tmp_path / "plate.svg"
    for width in 1, 0.01:
        stroke = f'fill="none" stroke="black" stroke-width="{width}"'
        path.write_text(f'{start}<path d="{outline}" {stroke}/></svg>')
        assert_found_in_any_rendering(ss.from_drawing(path, 2))
    path.write_text(f'{start}<path d="{outline}" fill-rule="evenodd"/></svg>')
    assert_found(ss.Model.build(path, scale=2).find(scene_of(PLATE, POSES)), POSES)


@pytest.mark.parametrize("name", ["bad.svg", "bad.dxf"])
def test_a_damaged_drawing_is_named(tmp_path, name):
    (tmp_path / name).write_text("<svg")
    with pytest.raises(ss.ShapeError, match=name):
        ss.Model.build(tmp_path / name)


def test_glyphs_of_a_font(tmp_path):
    font = ImageFont.load_default(48)
    (path := tmp_path / "font.ttf").write_bytes(font.font_bytes)
    page = Image.new("L", (330, 90), 240)
    ImageDraw.Draw(page).text((15, 15), "FEQ O8B", 20, font)
    matches = ss.Model.build(ss.from_font(path, "OQEFB83", 48), angle=0).find(page)
    assert "".join(matches.label[np.argsort(matches.x)]) == "FEQO8B"
    with pytest.raises(ss.ShapeError, match="no glyph for '図'"):
        ss.from_font(path, "A図", 48)


@pytest.mark.parametrize("seed", range(4))
def test_examples_lose_their_glare_and_backgrounds(seed):
    rng, crops = np.random.default_rng(seed), []
    rows, columns = np.indices((111, 111))
    for number in range(6):
        canvas = 0.7 * clutter(rng, 111, 111, 1200)
        pose = (55, 55, 0) if number == 0 else (*rng.uniform(51, 59, 2), rng.uniform(-180, 180))
        paint(canvas, PART, *pose, grey=190)
        x, y = rng.uniform(30, 80, 2)
        canvas += 150 * np.exp(-((((columns - x) ** 2 + (rows - y) ** 2) / 60) ** 2))
        crops.append(photograph(canvas, rng, 3))
    scene = scene_of(PART, POSES)
    matches = ss.Model.build({"part": ss.from_examples(crops)}).find(scene)
    assert_found(matches, POSES, within=0.5)
    assert min(matches.score) > 0.93
    assert max(ss.Model.build(crops[0]).find(scene, min_score=0.3).score, default=0) < 0.85
