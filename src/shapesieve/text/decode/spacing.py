"""Where a line has spaces. The model sees only neighbours; the whole line shows its usual gap."""

import numpy as np

from shapesieve.text.recognise.character_model import CharacterModel
from shapesieve.text.recognise.rows import Row
from shapesieve.text.recognise.strips import CLASSES, SHIFT, SPACED, TYPICAL, TYPICAL_WIDTH

# Lengths are in character heights.
_WIDE_SETTING = 0.25, 0.7  # usual gaps from a narrow space's up to one that is surely meant
_NO_SPACE, _SURE_SPACE = 0.12, 0.35  # beyond the usual gap
_HALF_A_SPACE, _TRACKING = 0.07, 0.12
_ODDS_PER_HEIGHT, _SURE = 70, 8.0


def space_odds(row: Row, model: CharacterModel) -> np.ndarray:
    """The log odds of a space before each detection."""
    odds, clear = row.found[:, SPACED].copy(), np.flatnonzero(row.weights > 0.3)
    if len(clear) < 4 or not model.spelling.spaces:
        return odds
    found, height, own = row.found[clear], row.strip.columns_per_height, odds[clear[1:]]
    pitches, widths = np.diff(found[:, SHIFT]) / height, row.widths()[clear] / height
    gaps = pitches - (widths[1:] + widths[:-1]) / 2
    wide = _WIDE_SETTING[0] < _usual(gaps) < _WIDE_SETTING[1]
    if model.bearings is not None:
        typical = np.exp(found[:, TYPICAL, None]) * (TYPICAL_WIDTH / height)
        before, after = (model.bearings[found[:, CLASSES:].argmax(axis=1)] * typical).T
        slack = pitches - after[:-1] - before[1:]
        wide &= _usual(slack) > _TRACKING
        slack -= min(_usual(slack), _TRACKING)
        own += np.clip((slack - _HALF_A_SPACE) * _ODDS_PER_HEIGHT, -_SURE, _SURE / 2)
    if wide:
        extra = np.minimum(pitches - _usual(pitches), gaps - _usual(gaps))
        own = np.where(extra < _NO_SPACE, -_SURE, np.where(extra > _SURE_SPACE, _SURE, own))
    odds[clear[1:]] = own
    return odds


def _usual(lengths: np.ndarray) -> float:
    return float(np.sort(lengths)[len(lengths) // 3])
