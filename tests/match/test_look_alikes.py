"""What is this shape, and what is another, at the default settings."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from scenery import PART, PART_TEMPLATE, assert_found, scene_of
from scipy.ndimage import gaussian_filter, map_coordinates

import shapesieve as ss
from shapesieve.io.images import load_picture
from shapesieve.match.defaults import MAX_CLUTTER
from shapesieve.match.finding import Query, find
from shapesieve.match.verdict.parameters import DIFFERENCES
from testbed import look_alikes
from testbed.rendering import (
    bracket,
    circle,
    clutter,
    paint,
    photograph,
    random_part,
    rectangle,
    template_of,
)

SOLVED = [kind for kind in look_alikes.KINDS if kind is not look_alikes.scaled_keypad]


@pytest.mark.parametrize("kind", SOLVED, ids=lambda kind: kind.__name__)
@pytest.mark.parametrize("seed", [1, 2])
def test_each_kind_of_look_alike(kind, seed):
    trial = kind(np.random.default_rng(seed))
    assert look_alikes.outcome(trial) == (len(trial.places), 0, 0)


def drawn(*strokes, width=3, side=100):
    """Strokes about the middle of a clean sheet."""
    sheet = Image.new("L", (4 * side, 4 * side), 255)
    for stroke in strokes:
        points = (4 * np.asarray(stroke, float) + 2 * side).ravel().tolist()
        ImageDraw.Draw(sheet).line(points, 0, round(4 * width), joint="curve")
    return np.asarray(sheet.reduce(4))


def printed(text, size=14):
    page = Image.new("L", (8 * size, 2 * size), 255)
    ImageDraw.Draw(page).text((size // 2, size // 3), text, 0, ImageFont.load_default(size))
    return np.asarray(page)


def closed(ring):
    return np.vstack([ring, ring[:1]])


def clean(figure, *form):
    return scene_of(figure, [(100.3, 100.2, *form)], (200, 200), noise=0)


def noisy(figure, *form):
    return scene_of(figure, [(100.3, 100.2, *form)], (200, 200), noise=3)


BOWTIE = [(-30, -16), (30, 16), (30, -16), (-30, 16), (-30, -16)]
BOX = closed(rectangle(56, 36))
GRID = [[(-70, y), (70, y)] for y in (-11, -4, 4, 11)] + [[(x, -70), (x, 70)] for x in (-12, 12)]
DISC, WASHER, PLATE = [circle(30)], [circle(30), circle(14)], [rectangle(90, 60), circle(7, 25)]
SLOT = [circle(15) + np.sign(circle(15) + 1e-9) * (12, 0)]
OTHER_SHAPES = {
    "pixels differ from an otherwise exact copy": (printed("Room 1008"), printed("Room 1003"), {}),
    "thin strokes are missing or extra": (
        printed("Room 1008"),
        printed("Room 1708", 21),
        {"angle": 0, "scale": (1, 2)},
    ),
    "strokes are missing or extra": (
        drawn(BOWTIE),
        drawn(BOWTIE, closed(circle(11))),
        {"scale": 1.02},
    ),
    "many lines cross it": (
        drawn(BOX, width=2),
        drawn(BOX, *GRID, width=1.5, side=140),
        {"scale": 1.02, "angle": 0},
    ),
    "it is filled otherwise": (template_of(PLATE), clean([*PLATE, circle(12, -15)], 20), {}),
    "it is drawn as lines, not filled": (template_of(DISC), clean([circle(30), circle(28)]), {}),
    "it has holes that the template lacks": (template_of(DISC), noisy(WASHER), {}),
    "its inside is missing behind a whole rim": (template_of(WASHER), noisy(DISC), {}),
    "its outline takes another course": (template_of([circle(15)]), noisy(SLOT), {}),
    "it has another size or other proportions": (
        template_of(DISC),
        noisy([circle(30) * (1.085, 0.915)]),
        {},
    ),
    "nothing fixes its place along its length": (
        template_of([rectangle(120, 24)]),
        noisy([rectangle(400, 24)]),
        {"angle": 0},
    ),
}


@pytest.mark.parametrize("difference", OTHER_SHAPES)
def test_each_difference_alone_refuses_some_shape(difference):
    template, image, options = OTHER_SHAPES[difference]
    model, image = ss.Model.build(template, **options), np.pad(image, 20, "edge")
    assert len(model.find(image, false_alarms=np.inf)) == 0
    finding = find(model.engine, None, load_picture(image), Query(false_alarms=np.inf))
    amount = finding.fits["differences"][0, list(DIFFERENCES).index(difference)]
    assert amount * DIFFERENCES[difference] > MAX_CLUTTER


def test_an_explanation_names_the_difference():
    reason = ss.Model.build(template_of(DISC)).explain(noisy(WASHER), at=(100, 100)).reason
    assert "holes that the template lacks" in reason


@pytest.mark.parametrize(("stretch", "width"), [(0.87, 3), (1.15, 2), (1.0, 4.5)])
def test_a_redrawn_symbol_is_found_under_a_crossing_line(stretch, width):
    model = ss.Model.build(drawn(BOWTIE), scale=(0.8, 1.25))
    sheet = drawn(np.multiply(BOWTIE, (stretch, 1)), [(12, -80), (12, 80)], width=width, side=160)
    assert_found(model.find(sheet), [(79.5, 79.5, 0)], within=1, degrees=2, symmetry=2)


def test_a_scrap_of_a_neighbour_is_no_part_of_a_crop():
    crop = drawn(BOWTIE, *([(x, -50), (x + 4, -36), (x + 9, -50)] for x in range(-30, 30, 12)))
    matches = ss.Model.build(crop[8:], angle=0).find(drawn(BOWTIE, side=160))
    assert_found(matches, [(79.5, 83.5)])
    assert matches[0].score > 0.95


def test_a_symbol_does_not_match_a_wall_through_its_solid_variant(tmp_path):
    (path := tmp_path / "window.svg").write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 160 40"><g fill="none" stroke="#000"'
        ' stroke-width="2"><rect x="5" y="8" width="150" height="24"/><path d="M17 8v24M143 8v24"/>'
        "</g></svg>"
    )
    plan = np.full((260, 700), 255, np.uint8)
    plan[30:54, 20:680] = plan[30:240, 656:680] = 0
    window = closed(rectangle(150, 24)), [(-63, -12), (-63, 12)], [(63, -12), (63, 12)]
    plan[80:260, 100:280] = drawn(*window, width=2, side=180)
    assert_found(ss.Model.build(ss.from_drawing(path, 1)).find(plan), [(189.5, 169.5)], within=1)


def test_a_part_is_found_where_it_lies_partly_on_something_brighter(rng):
    canvas = np.full((200, 260), 40.0)
    canvas[:, 128:] = 240
    paint(canvas, bracket(110), 120.3, 100.2, 0, grey=140)
    matches = ss.Model.build(template_of(bracket(110))).find(photograph(canvas, rng, 3))
    assert_found(matches, [(120.3, 100.2, 0)])
    assert matches[0].score > 0.9


def test_a_part_on_top_of_another_is_none_of_its_holes(rng):
    canvas, nut = np.full((200, 200), 50.0), [circle(24, sides=6), circle(12)]
    paint(canvas, [circle(60)], 100, 100)
    paint(canvas, nut, 104, 97, 20, grey=50)
    shapes = {"disc": template_of([circle(60)]), "nut": template_of(nut, 50, 200)}
    scene = photograph(canvas, rng, 2)
    assert len(ss.Model.build(shapes["disc"]).find(scene)) == 0
    assert sorted(ss.Model.build(shapes).find(scene).label) == ["disc", "nut"]


def test_a_clean_part_may_be_cut_off_on_one_side():
    scene = clean(PART, 10)
    scene[:, 118:] = 50
    assert_found(ss.Model.build(PART_TEMPLATE).find(scene), [(100.3, 100.2, 10)])


@pytest.mark.parametrize("shift", [-9, 9])
def test_a_screw_is_placed_by_its_head_wherever_its_thread_stands(shift):
    def screw(phase):
        x = np.arange(-40, 181, 2.0)
        thread = 14 + 6 * np.cos((x - phase) * np.pi / 12)
        upper = [(-180, 45), (-172, 45), (-140, 16), *zip(x, thread, strict=True)]
        return [np.array([*upper, *((u, -v) for u, v in upper[::-1])], float)]

    template = template_of(screw(0))
    head = np.array(template.shape[::-1]) / 2 - 0.5 - (170, 0)
    scene = scene_of(screw(shift), [(240, 100)], (200, 480))
    assert_found(ss.Model.build(ss.Shape(template, origin=head)).find(scene), [(70, 100)], within=4)


def test_to_image_follows_a_bent_part(rng):
    def bent(x, y):
        return x, y + 5 * ((x - 150) / 100) ** 2

    template, (rows, columns) = template_of(bracket(200)), np.indices((300, 300), float)
    straight = scene_of(bracket(200), [(150, 150)], (300, 300), noise=0).astype(float)
    scene = map_coordinates(straight, [2 * rows - bent(columns, rows)[1], columns], order=1)
    (match,) = ss.Model.build(template).find(photograph(scene[:290], rng, 2))
    corners, middle = bracket(200)[0], np.array(template.shape[::-1]) / 2 - 0.5
    expected = np.column_stack(bent(*(corners + 150).T))
    assert match.to_image(corners + middle) == pytest.approx(expected, abs=0.4)
    assert match.to_image(middle) == pytest.approx((match.x, match.y))
    assert match.error < 0.2
    with pytest.raises(ss.OptionError, match="rows of"):
        match.to_image([1, 2, 3])


@pytest.mark.parametrize("noise", [6, 12])
def test_uncertainty_is_the_spread_of_the_errors(rng, noise):
    figure = random_part(rng, 64)
    model, matches, errors = ss.Model.build(template_of(figure, fine=32)), [], []
    for pose in rng.uniform((59, 59, -170), (61, 61, 170), (80, 3)):
        paint(canvas := np.full((120, 120), 50.0), figure, *pose, fine=32)
        matches += model.find(photograph(canvas, rng, noise))
        errors.append((matches[-1].x, matches[-1].y, matches[-1].angle) - pose)
    spread = np.std(errors, axis=0)
    ratio = np.mean([m.uncertainty for m in matches], axis=0) / spread
    assert np.abs(np.log(ratio)).max() < np.log(1.5)


@pytest.mark.parametrize("seed", range(30))
def test_any_crop_is_found_at_its_own_place(seed):
    rng = np.random.default_rng(seed)
    image = [
        photograph(clutter(rng, 200, 260), rng, 3),
        photograph(128 + 300 * gaussian_filter(rng.normal(size=(200, 260)), 8), rng, 1),
        rng.integers(0, 256, (200, 260), np.uint8),
    ][seed % 3]
    (height, width), (top, left) = rng.choice([4, 7, 12, 25, 60], 2), rng.integers(0, 140, 2)
    matches = ss.Model.build(image[top : top + height, left : left + width]).find(image)
    place = left + (width - 1) / 2, top + (height - 1) / 2
    assert (matches[0].x, matches[0].y, matches[0].angle) == pytest.approx((*place, 0), abs=1e-6)


def test_a_shape_that_shows_only_in_colour_is_found_in_a_batch_too():
    trial = look_alikes.equal_brightness(np.random.default_rng(0))
    model = ss.Model.build(trial.template, angle=0)
    assert model.needs_colour
    assert not ss.Model.build(np.dstack([PART_TEMPLATE] * 2 + [PART_TEMPLATE // 2])).needs_colour
    assert [len(record["matches"]) for record in ss.Batch(model, [trial.image])] == [2]


@pytest.mark.parametrize("grown", [0, 1])
def test_a_mask_on_the_parts_own_edge_leaves_no_shape_of_holes_alone(rng, grown):
    silhouette = template_of([PART[0]], 255, 0) > (128, 8)[grown]
    canvas = np.full((200, 320), 50.0)
    paint(canvas, PART, 80.3, 100.2, 30)
    paint(canvas, [rectangle(130, 130), *PART[1:]], 230, 100)
    model = ss.Model.build(ss.Shape(PART_TEMPLATE, silhouette))
    assert_found(model.find(photograph(canvas, rng, 2)), [(80.3, 100.2, 30)], within=0.5)


def bubble(tag):
    sheet = Image.fromarray(drawn(closed(circle(34)), [(-34, 0), (34, 0)], width=2, side=90))
    for y, text in zip((32, 58), tag.split(), strict=True):
        ImageDraw.Draw(sheet).text((45, y), text, 0, ImageFont.load_default(17), "mm")
    return np.asarray(sheet)


def test_a_symbol_with_a_changing_tag_is_learned_from_examples():
    shape = ss.from_examples([bubble(tag) for tag in ("PT 101", "FIC 27", "LT 3405", "TV 86")])
    sheet = np.hstack(
        [bubble("XV 999"), drawn(closed(circle(34)), width=2, side=90), bubble("A 5")]
    )
    assert_found(ss.Model.build(shape).find(sheet), [(44.5, 44.5), (224.5, 44.5)], within=1)


def test_examples_survive_an_odd_first_crop(rng):
    crops = [scene_of(PART, [(55, 55, angle)], (111, 111)) for angle in (0, 70, -100)]
    with pytest.warns(UserWarning, match="example 1.*left out"):
        shape = ss.from_examples([photograph(clutter(rng, 111, 111, 300), rng, 2), *crops])
    assert_found(ss.Model.build(shape).find(noisy(PART, 40)), [(100.3, 100.2, 40)])
