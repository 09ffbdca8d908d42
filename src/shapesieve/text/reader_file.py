"""The reader file and the built-in models. Kernels trust what is loaded, so it is checked."""

import functools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from shapesieve.edges.strengths import TYPES
from shapesieve.io.archives import FilePath, reading_archive, write_archive
from shapesieve.text.decode.confidence import UNCALIBRATED
from shapesieve.text.decode.context import KINDS
from shapesieve.text.decode.rules import Rules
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

VERSION = 2

_MAX_WEIGHT = 50  # far above any learned weight, and too small to overflow
_MAX_GLYPH_SIDE = 16 * HEIGHT
_TERMS = {"steps": (KINDS, KINDS), "calibration": UNCALIBRATED.shape}


def save(path: FilePath, pipeline: Pipeline, rules: Rules) -> None:
    profile, line_locator, model = pipeline
    glyphs = [face[character] for face in model.faces for character in model.alphabet]
    glyphs += [glyph for face in model.borrowed for glyph in face.values()]
    arrays = _stored("characters", model.weights) | _stored("locator", line_locator.weights)
    metrics = [(*glyph.ink.size, *glyph[1:]) for glyph in glyphs]
    arrays["glyph_metrics"] = np.array(metrics, float).reshape(-1, 5)
    arrays["glyph_pixels"] = np.frombuffer(b"".join(g.ink.tobytes() for g in glyphs), np.uint8)
    header = {
        "script": profile.name,
        "alphabet": model.alphabet,
        "pattern": rules.pattern,
        "check": rules.check,
        "countries": rules.countries,
        "borrowed": ["".join(face) for face in model.borrowed],
    }
    write_archive(
        path,
        "reader",
        VERSION,
        header,
        arrays | {name: getattr(model, name) for name in ("bins", *_TERMS)},
    )


def load(path: FilePath) -> tuple[Pipeline, Rules]:
    with reading_archive(path, "reader", VERSION) as (header, arrays):
        if header["version"] == 1:
            _migrate(header, arrays)
        kind, alphabet, pattern = header["script"], header["alphabet"], header["pattern"]
        _require(kind in PROFILES and isinstance(pattern, str | None), "its header")
        _require(
            isinstance(alphabet, str)
            and 0 < len(set(alphabet) - {" "}) == len(alphabet) <= MAX_CHARACTERS,
            "its alphabet",
        )
        weights = _weights("characters", arrays, strip_layers(len(alphabet)))
        bins, profile = _bins(arrays["bins"], len(alphabet)), PROFILES[kind]
        terms = _terms(arrays)
        faces = _faces(arrays, alphabet, header["borrowed"])
        model = CharacterModel(profile.spelling, alphabet, weights, bins, *terms, *faces)
        line_locator = LineLocator(_weights("locator", arrays, locator.LAYERS))
        return Pipeline(profile, line_locator, model), Rules(
            pattern, header["check"], header["countries"]
        )


def _migrate(header: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
    """Format 1 kept no terms for the decoder. These are the ones that its release had built in."""
    header |= {"borrowed": [], "check": None, "countries": []}
    steps = np.zeros((KINDS, KINDS))  # digits, capitals and small letters
    steps[:3, :3] = [[0, -0.5, -1.5], [-0.5, 0, -0.5], [-1.5, -3, 0]]
    arrays["steps"] = steps * (not len(arrays["glyph_metrics"]))
    arrays["calibration"] = UNCALIBRATED


def _terms(arrays: Mapping[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    steps, calibration = terms = [arrays[name].astype(float) for name in _TERMS]
    _require([own.shape for own in terms] == [*_TERMS.values()], "its decoder")
    _require(all((np.abs(own) < _MAX_WEIGHT).all() for own in terms), "its decoder")
    _require(0 < calibration[0] < 10, "its decoder")
    return steps, calibration


def builtin_path(name: str) -> Path:
    return Path(__file__).with_name("trained") / f"{name}.sieve"


@functools.cache
def builtin(name: str) -> Pipeline:
    return load(builtin_path(name))[0]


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


def _faces(
    arrays: Mapping[str, np.ndarray], alphabet: str, borrowed: list[str]
) -> tuple[tuple[dict[str, Glyph], ...], tuple[dict[str, Glyph], ...]]:
    """The faces of the whole alphabet come first, and then the borrowed ones."""
    metrics, pixels, start = arrays["glyph_metrics"], arrays["glyph_pixels"].tobytes(), 0
    _require(
        (np.abs(metrics) <= _MAX_GLYPH_SIDE).all() and (metrics[:, :2] >= 1).all(), "its glyphs"
    )
    _require(all(borrowed) and set("".join(borrowed)) <= set(alphabet), "its glyphs")
    whole, odd = divmod(len(metrics) - len("".join(borrowed)), len(alphabet))
    _require(whole >= 0 and not odd, "its glyphs")
    glyphs = []
    for width, height, *placing in metrics.tolist():
        size = int(width), int(height)
        ink = Image.frombytes("L", size, pixels[start : (start := start + size[0] * size[1])])
        glyphs.append(Glyph(ink, *placing))
    left = iter(glyphs)
    faces = tuple({c: next(left) for c in own} for own in [alphabet] * whole + borrowed)
    return faces[:whole], faces[whole:]
