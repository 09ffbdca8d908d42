"""The reader file and the built-in models. Kernels trust what is loaded, so it is checked."""

import functools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from shapesieve.edges.strengths import TYPES
from shapesieve.io.archives import FilePath, reading_archive, write_archive
from shapesieve.text.locate import locator
from shapesieve.text.locate.candidates import LineLocator
from shapesieve.text.network.convolutions import Layer, Weights, weight_shapes
from shapesieve.text.network.products import aligned
from shapesieve.text.pipeline import Pipeline
from shapesieve.text.profiles.kinds import PROFILES
from shapesieve.text.recognise.character_model import MAX_CHARACTERS, CharacterModel
from shapesieve.text.recognise.class_tree import BIN, LEVELS
from shapesieve.text.recognise.strips import strip_layers
from shapesieve.text.training.renderers.glyphs import HEIGHT, Glyph

VERSION = 1
TRAINED = Path(__file__).with_name("trained")

_MAX_WEIGHT = 50  # far above any learned weight, and too small to overflow
_MAX_GLYPH_SIDE = 16 * HEIGHT


def save(path: FilePath, pipeline: Pipeline, pattern: str | None) -> None:
    profile, line_locator, model = pipeline
    glyphs = [face[character] for face in model.faces for character in model.alphabet]
    arrays = _stored("characters", model.weights) | _stored("locator", line_locator.weights)
    arrays["glyph_metrics"] = np.array([(*g.ink.size, *g[1:]) for g in glyphs], float).reshape(
        -1, 5
    )
    arrays["glyph_pixels"] = np.frombuffer(b"".join(g.ink.tobytes() for g in glyphs), np.uint8)
    header = {"script": profile.name, "alphabet": model.alphabet, "pattern": pattern}
    write_archive(path, "reader", VERSION, header, arrays | {"bins": model.bins})


def load(path: FilePath) -> tuple[Pipeline, str | None]:
    with reading_archive(path, "reader", VERSION) as (header, arrays):
        kind, alphabet, pattern = header["script"], header["alphabet"], header["pattern"]
        _require(kind in PROFILES and isinstance(pattern, str | None), "its header")
        _require(
            isinstance(alphabet, str)
            and 0 < len(set(alphabet) - {" "}) == len(alphabet) <= MAX_CHARACTERS,
            "its alphabet",
        )
        weights = _weights("characters", arrays, strip_layers(len(alphabet)))
        bins, faces = _bins(arrays["bins"], len(alphabet)), _faces(arrays, alphabet)
        model = CharacterModel(PROFILES[kind].spelling, alphabet, weights, bins, faces)
        line_locator = LineLocator(_weights("locator", arrays, locator.LAYERS))
        return Pipeline(PROFILES[kind], line_locator, model), pattern


def save_trained(
    part: str, weights: Weights, alphabet: str = "", bins: np.ndarray | None = None
) -> None:
    arrays = _stored("weights", weights) | ({} if bins is None else {"bins": bins})
    write_archive(TRAINED / f"{part}.npz", "weights", VERSION, {"alphabet": alphabet}, arrays)


@functools.cache
def builtin(kind: str) -> Pipeline:
    with reading_archive(TRAINED / "locator.npz", "weights", VERSION) as (_, arrays):
        line_locator = LineLocator(_weights("weights", arrays, locator.LAYERS))
    with reading_archive(TRAINED / f"{kind}.npz", "weights", VERSION) as (header, arrays):
        alphabet = header["alphabet"]
        weights = _weights("weights", arrays, strip_layers(len(alphabet)))
        bins = _bins(arrays["bins"], len(alphabet))
    model = CharacterModel(PROFILES[kind].spelling, alphabet, weights, bins)
    return Pipeline(PROFILES[kind], line_locator, model)


def _require(sound: Any, part: str) -> None:
    if not sound:
        raise ValueError(f"a fault in {part}")


def _stored(name: str, weights: Weights) -> dict[str, np.ndarray]:
    return {f"{name}_{number}": matrix.astype(np.float16) for number, matrix in enumerate(weights)}


def _weights(name: str, arrays: Mapping[str, np.ndarray], layers: Sequence[Layer]) -> Weights:
    weights = [aligned(arrays[f"{name}_{number}"]) for number in range(len(layers))]
    _require([matrix.shape for matrix in weights] == weight_shapes(layers, TYPES), "its weights")
    _require(all((np.abs(matrix) < _MAX_WEIGHT).all() for matrix in weights), "its weights")
    return weights


def _bins(bins: np.ndarray, classes: int) -> np.ndarray:
    _require(
        bins.dtype == BIN and bins.ndim == 1 and len(bins) < 2 * classes, "its class hierarchy"
    )
    leaves, ends, numbers = bins["leaf"] >= 0, bins["end"], np.arange(len(bins))
    _require(sorted(bins["leaf"][leaves].tolist()) == list(range(classes)), "its class hierarchy")
    _require(
        ((ends > numbers) & (ends <= len(bins))).all() and leaves[ends - 1].all(),
        "its class hierarchy",
    )
    _require(((bins["level"] > 0) & (bins["level"] < LEVELS)).all(), "its class hierarchy")
    return np.array(bins)


def _faces(arrays: Mapping[str, np.ndarray], alphabet: str) -> tuple[dict[str, Glyph], ...]:
    metrics, pixels, start = arrays["glyph_metrics"], arrays["glyph_pixels"].tobytes(), 0
    _require(
        (np.abs(metrics) <= _MAX_GLYPH_SIDE).all() and (metrics[:, :2] >= 1).all(), "its glyphs"
    )
    faces: list[dict[str, Glyph]] = []
    for rows in metrics.reshape(len(metrics) // len(alphabet), len(alphabet), 5).tolist():
        faces.append({})
        for character, (width, height, *placing) in zip(alphabet, rows, strict=True):
            size = int(width), int(height)
            ink = Image.frombytes("L", size, pixels[start : (start := start + size[0] * size[1])])
            faces[-1][character] = Glyph(ink, *placing)
    return tuple(faces)
