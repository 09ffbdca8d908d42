import numpy as np
import pytest
from PIL import Image
from scenery import PART, PART_TEMPLATE

import shapesieve as ss
from testbed.rendering import cluttered_scene, evenly


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA", "LA", "I;16"])
def test_a_loaded_image_gives_the_matches_of_its_file(mode, rng, tmp_path):
    scene, _ = cluttered_scene(rng, {"part": PART}, 240, 320, 2)
    opacity = np.full_like(scene, 255)
    opacity[:8] = 0
    colour = np.dstack([scene, scene, scene // 8 * 7])
    pixels = {
        "L": scene,
        "RGB": colour,
        "RGBA": np.dstack([colour, opacity]),
        "LA": np.dstack([scene, opacity]),
        "I;16": scene.astype(np.uint16) * 13,
    }[mode]
    Image.fromarray(pixels).save(path := tmp_path / "scene.png")
    model = ss.Model.build(PART_TEMPLATE)
    for options in {}, {"max_colour_difference": 0.5}:
        wanted = [match.to_dict() for match in model.find(path, **options)]
        loaded = ss.load_image(path, colour=bool(options))
        assert wanted and [match.to_dict() for match in model.find(loaded, **options)] == wanted


def test_model_edges_lie_on_the_outline_and_avoid_the_mask():
    keep = np.ones(PART_TEMPLATE.shape, bool)
    keep[:, :30] = False
    (kept,) = ss.model_edges(ss.Model.build({"part": ss.Shape(PART_TEMPLATE, keep, (3, 4))}))
    outline = np.concatenate([evenly(ring) for ring in PART]) + np.subtract(keep.shape[::-1], 1) / 2
    gaps = np.linalg.norm(kept.points[:, None] - outline, axis=2).min(axis=1)
    assert (kept.label, kept.origin) == ("part", (3, 4))
    assert len(kept.points) > 100 and gaps.max() < 1.2 and kept.points[:, 0].min() > 29
    assert np.array_equal(kept.picture[..., 1] > 0, keep)


def test_edge_maps_mark_a_step_with_its_direction_at_each_size():
    step = np.zeros((96, 128), np.uint8)
    step[:, 64:] = 200
    maps = ss.edge_maps(ss.Model.build(PART_TEMPLATE), step)
    assert [edges.step for edges in maps][:2] == [1, 2]
    for size, types in maps:
        rows, columns = np.nonzero(types & 1)
        assert types.shape == (96 // size, 128 // size) and not (types & 16).any()
        assert len(rows) == len(types) and np.abs(columns + 0.5 - 64 / size).max() < 1


@pytest.mark.parametrize("options", [{}, {"min_score": 0.5, "region": (250, 150, 200, 200)}])
def test_survivors_are_those_that_the_search_counts(options, rng):
    scene, _ = cluttered_scene(rng, {"part": PART}, 400, 500, 12)
    scene = np.tile(scene, 10)  # wide enough to be searched in windows
    model = ss.Model.build(PART_TEMPLATE)
    matches, places = model.find(scene, **options), ss.survivors(model, scene, **options)
    counts = {level.name: level.survivors for level in matches.levels[-2:]}
    assert matches and {name: len(points) for name, points in places.items()} == counts
    for match in matches:
        assert all(np.hypot(*(p - (match.x, match.y)).T).min() < 15 for p in places.values())
