"""The channel in which a model looks for edges: brightness, unless a shape hardly shows in that."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shapesieve.io.images import Picture, flattened
from shapesieve.match.shapes.template import Template

Channel = int | None
"""Red, green or blue, or None for brightness. A grey pixel is the same in all four."""

_ENOUGH = 0.3  # of the contrast that a shape has in colour


def best_channel(templates: Sequence[Template]) -> Channel:
    kept = np.min([_contrast_kept(template) for template in templates], axis=0)
    return None if kept[0] >= min(_ENOUGH, kept.max()) else int(kept[1:].argmax())


def _contrast_kept(template: Template) -> np.ndarray:
    """The share of its edges' contrast that brightness, red, green and blue each keep."""
    if template.colour is None or template.alpha is not None:  # a cut-out has no background
        return np.ones(4)
    planes = np.dstack([template.grey, template.colour])
    step = 1 + max(planes.shape) // 256
    planes, shown = planes[::step, ::step].astype(np.float32), np.ones(template.grey.shape, bool)
    shown = (shown if template.mask is None else template.mask)[::step, ::step]
    steps = np.abs(
        np.concatenate(
            [
                np.diff(planes, axis=0)[shown[1:] & shown[:-1]],
                np.diff(planes, axis=1)[shown[:, 1:] & shown[:, :-1]],
            ]
        )
    )
    strongest = steps.max(axis=1, initial=0) ** 2  # so that noise counts for little
    return (strongest @ steps + 1) / (strongest @ steps.max(axis=1, initial=0) + 1)


def template_in(channel: Channel, template: Template) -> Template:
    if channel is None or template.colour is None:
        return template
    return replace(template, grey=np.ascontiguousarray(template.colour[..., channel]))


def grey_in(channel: Channel, picture: Picture) -> np.ndarray:
    if channel is not None and picture.colour is not None:
        picture = picture._replace(grey=picture.colour[..., channel])
    return flattened(picture)
