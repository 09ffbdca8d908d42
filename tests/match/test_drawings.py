import ezdxf
import numpy as np
import pytest
from ezdxf.xclip import XClip
from PIL import Image, ImageDraw
from scenery import assert_found, scene_of

import shapesieve as ss
from testbed.rendering import circle, turned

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


def pictures(path, pixels_per_unit=2, **options):
    return [np.asarray(s.image) for s in ss.from_drawing(path, pixels_per_unit, **options)]


def plate_dxf(path, change=None, **outline):
    document = ezdxf.new(setup=["linetypes"])
    space = document.modelspace()
    space.add_lwpolyline(OUTER * (1, -1), close=True, dxfattribs=outline)
    space.add_circle((-8, 4), 5)
    if change:
        change(document, space)
    document.saveas(path)
    return path


def stray(layout, **attributes):
    return layout.add_line((-40, 3), (70, 9), dxfattribs=attributes)


def in_block(document, layout, **attributes):
    block = document.blocks.new(f"block{len(document.blocks)}")
    layout.add_blockref(block.name, (0, 0), dxfattribs=attributes)
    return block


def layer_off(document, space):
    document.layers.add("Guides").off()
    stray(space, layer="GUIDES")
    stray(in_block(document, space, layer="guides"))
    space.add_3dface([(50, 0), (60, 0), (60, 9), (50, 9)], dxfattribs={"layer": "Guides"})


def layer_frozen(document, space):
    document.layers.add("ice").freeze()
    stray(in_block(document, in_block(document, space), layer="ICE"), layer="other")


def dimensions(document, space):
    for layout in space, in_block(document, space):
        layout.add_linear_dim((0, 40), (-20, 15), (20, 15)).render()
        layout.add_arc_dim_cra((0, 0), 30, 0, 90, 5).render()
        layout.add_leader([(20, 0), (50, 30)])
    space.add_blockref(space.query("DIMENSION")[0].dxf.geometry, (0, 0))


def centre_lines(document, space):
    document.linetypes.add("Mittellinie", [2.0, 1.25, -0.25, 0.25, -0.25])
    document.layers.add("axes", linetype="Mittellinie")
    stray(space, layer="axes")
    stray(space, linetype="CENTER_UNDEFINED")
    stray(space, layer="Centre lines")
    stray(in_block(document, space, linetype="PHANTOM"), linetype="BYBLOCK")


def wipeouts(document, space):
    space.add_circle((60, 0), 4)
    space.add_wipeout([(50, -10), (70, 10)])
    space.add_wipeout([(15, 5), (30, 10)])


def clipped_block(document, space):
    stray(in_block(document, space))
    XClip(space[-1]).set_block_clipping_path([(-60, -60), (60, -30)])


def hatches(document, space):
    space.add_hatch().paths.add_polyline_path([(40, 0), (50, 0), (50, 9)])
    (pattern := space.add_hatch()).set_pattern_fill("ANSI31")
    pattern.paths.add_polyline_path(OUTER * 3)


@pytest.mark.parametrize(
    "change",
    [
        layer_off,
        layer_frozen,
        dimensions,
        centre_lines,
        wipeouts,
        clipped_block,
        hatches,
        lambda document, space: stray(in_block(document, space), invisible=1),
        lambda document, space: stray(in_block(document, space, invisible=1)),
        lambda document, space: stray(space, layer="DEFPOINTS"),
        lambda document, space: space.add_xline((0, 0), (1, 1)),
        lambda d, space: space.add_image(d.add_image_def("a.png", (9, 9)), (30, 0), (20, 20)),
    ],
)
def test_what_is_not_the_part_changes_nothing_in_a_dxf(tmp_path, change):
    plain = pictures(plate_dxf(tmp_path / "plain.dxf"), 1)
    np.testing.assert_array_equal(pictures(plate_dxf(tmp_path / "noted.dxf", change), 1), plain)


def test_a_block_on_a_layer_that_is_off_shows_its_other_layers(tmp_path):
    def change(document, space):
        document.layers.add("dark").off()
        stray(in_block(document, space, layer="dark"), layer="lit")

    assert pictures(plate_dxf(tmp_path / "a.dxf", change), 1)[0].shape[1] > 110


@pytest.mark.parametrize("outline", [{"const_width": 0.25}, {"linetype": "DASHED"}])
def test_an_outline_counts_however_it_is_drawn(tmp_path, outline):
    plain = pictures(plate_dxf(tmp_path / "plain.dxf"))
    np.testing.assert_array_equal(pictures(plate_dxf(tmp_path / "a.dxf", **outline)), plain)


def test_a_wide_polyline_is_printed_as_a_band_and_bounds_the_part_at_its_middle(tmp_path):
    band, part = pictures(plate_dxf(tmp_path / "wide.dxf", const_width=4))
    row = len(band) // 2 - 25
    assert np.count_nonzero(band[row] < 128) == 2 * 8
    assert np.count_nonzero(part[row] < 128) == 80


def test_hidden_edges_are_printed_but_are_not_on_the_part(tmp_path):
    def change(document, space):
        space.add_line((5, -10), (5, 15), dxfattribs={"linetype": "DASHED"})

    symbol, part = pictures(plate_dxf(tmp_path / "hidden.dxf", change))
    plain_symbol, plain_part = pictures(plate_dxf(tmp_path / "plain.dxf"))
    assert (symbol != plain_symbol).any() and (part == plain_part).all()


def test_a_solid_hatch_may_be_the_part(tmp_path):
    def change(document, space):
        space.delete_entity(space[0])
        space.add_hatch().paths.add_polyline_path(OUTER * (1, -1))

    plain = pictures(plate_dxf(tmp_path / "plain.dxf"))
    np.testing.assert_array_equal(pictures(plate_dxf(tmp_path / "a.dxf", change)), plain)


def test_a_region_is_refused_rather_than_left_out(tmp_path):
    def change(document, space):
        space.add_region().sab = b"ACIS BinaryFile"

    with pytest.raises(ss.ShapeError, match="REGION"):
        ss.from_drawing(plate_dxf(tmp_path / "a.dxf", change))


EDGE, HOLE = "M-20-15H20V0L0 15H-20Z", "M-13-4a5 5 0 1 0 10 0a5 5 0 1 0-10 0Z"
PATH = f'<path d="{EDGE}{HOLE}" fill-rule="evenodd" {{}}/>'
PAGE = '<rect x="-25" y="-20" width="50" height="40" fill="{}"/>'
LINES = PATH.format('fill="none" stroke="black" stroke-width="0.5"')
OUTLINED = PATH.format('fill="#eee" stroke="black" stroke-width="0.3"')
HAIR = 'fill="none" stroke="red" stroke-width="0.0001"'
TINY = f'<path id="tiny" d="M-2-1.5H2V0L0 1.5H-2Z" {HAIR}/>'


def svg_file(folder, body, size='viewBox="-25 -20 50 40"'):
    (path := folder / "plate.svg").write_text(
        f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{body}</svg>'
    )
    return path


@pytest.mark.parametrize(
    "body",
    [
        PAGE.format("white") + LINES,
        '<rect x="-20" y="-15" width="100%" height="100%" fill="white"/>' + LINES,
        PAGE.format("#212830") + LINES.replace("black", "white"),
        PAGE.format("white") + PATH.format(HAIR),
        PAGE.format("white") + PATH.format(""),
        PAGE.format("black") + PATH.format('fill="white"'),
        PAGE.format("white") + OUTLINED,
        OUTLINED,
        PATH.format('fill="white" stroke="black" stroke-width="0.1mm"'),
        PATH.format('stroke="black" stroke-width="0.001"'),
        f'<g transform="scale(10)">{TINY}</g><path d="{HOLE}" fill="none" stroke="blue"/>',
        f'<defs>{TINY}</defs><use href="#tiny" transform="matrix(10 0 0 10 0 0)"/>'
        f'<path d="{HOLE}" {HAIR}/>',
        f'<svg x="-25" y="-20" width="50" height="40" viewBox="-2.5 -2 5 4">{TINY}</svg>'
        f'<path d="{HOLE}" {HAIR}/>',
        '<g transform="scale(10)"><path d="M-2-1.5H2V0L0 1.5H-2Z" fill="none" stroke="red" '
        f'vector-effect="non-scaling-stroke"/></g><path d="{HOLE}" {HAIR}/>',
    ],
    ids=range(14),
)
def test_an_svg_gives_its_part_however_it_is_styled(tmp_path, body):
    model = ss.Model.build({"plate": ss.from_drawing(svg_file(tmp_path, body), 2)})
    for scene in scene_of(PLATE, POSES), 255 - scene_of(PLATE, POSES):
        assert_found(model.find(scene), POSES)


@pytest.mark.parametrize(
    ("fill", "size"),
    [("white", "-25 -20 50 40"), ("#eee", "-20 -15 40 30"), ("red", "-20 -15 40 30")],
)
def test_a_rectangular_part_is_not_taken_for_the_page(tmp_path, fill, size):
    body = f'<path d="M-20-15H20V15H-20Z" fill="{fill}"/><path d="{HOLE}"/>'
    first = ss.from_drawing(svg_file(tmp_path, body, f'viewBox="{size}"'), 2)[0]
    assert np.count_nonzero(np.asarray(first.image.getchannel("A")) > 127) == 80 * 60


def test_filled_chooses_between_an_outlined_part_and_its_lines(tmp_path):
    path = svg_file(tmp_path, OUTLINED)
    (part,) = ss.from_drawing(path, 2, filled=True)
    assert_found(ss.Model.build(part).find(scene_of(PLATE, POSES)), POSES)
    lines = ss.Model.build({"plate": ss.from_drawing(path, 2, filled=False)})
    assert_found(lines.find(printed(PLATE, POSES)), POSES)
    solid = svg_file(tmp_path, PATH.format(""))
    np.testing.assert_array_equal(pictures(solid, filled=True), pictures(solid))


@pytest.mark.parametrize("size", ['width="30mm" height="2cm"', 'width="90pt" height="1in"'])
def test_an_svg_on_a_sheet_of_paper_is_centred_on_its_part(tmp_path, size):
    path = svg_file(tmp_path, f'<g transform="translate(30 20)">{PATH.format("")}</g>', size)
    assert_found(ss.Model.build(ss.from_drawing(path, 2)).find(scene_of(PLATE, POSES)), POSES)
