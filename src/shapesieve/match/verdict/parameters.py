"""The parameters that tell a shape from its look-alikes.

The weights are fitted to generated scenes by `python -m benchmarks.fit_verdict`. The others define
the differences, and were chosen on those scenes and on the real ones in docs/benchmarks.md.
"""

import numpy as np

from shapesieve.match.fit.fits import KINDS_OF_DIFFERENCE

DIFFERENCES = {
    "pixels differ from an otherwise exact copy": 0.085,
    "thin strokes are missing or extra": 28.0,
    "strokes are missing or extra": 4.7,
    "parts of the outline are missing with nothing over them": 0.48,
    "many lines cross it": 0.32,
    "it is filled otherwise": 1.4,
    "it is drawn as lines, not filled": 2.1,
    "it has holes that the template lacks": 1.1,
    "its inside is missing behind a whole rim": 2.0,
    "its outline takes another course": 5.4,
    "it has another size or other proportions": 51.0,
    "nothing fixes its place along its length": 3.1,
}
"""What each kind of difference adds to a fit's clutter. The explanations use these words."""

WEIGHTS = np.array(list(DIFFERENCES.values()))
(
    PIXELS,
    CRISP_STROKES,
    STROKES,
    GAPS,
    CROSSINGS,
    FILL,
    HOLLOW,
    HOLES,
    INSIDE,
    OUTLINE,
    FLEX,
    SLIDE,
) = range(KINDS_OF_DIFFERENCE)

EXTRAS = PIXELS, CRISP_STROKES, STROKES, CROSSINGS, FILL, HOLES
"""The kinds that another match's edges may explain."""
_ABSENCES = [PIXELS, CRISP_STROKES, STROKES, GAPS, FILL, INSIDE, OUTLINE, SLIDE]


def weights_at(visible: float) -> np.ndarray:
    """To ask for a share of the usual `min_score` is to expect that parts are missing."""
    weights = WEIGHTS.copy()
    weights[_ABSENCES] *= visible**5
    return weights


# The kind of picture. Greys are shares of the shape's contrast.
AGREEING, FLAT, LIKE_A_TONE = 0.04, 0.05, 0.22
"""A grey is the template's; it changes no more than in a drawing; it could be that tone."""
COPY = 0.65, 0.85, 0.9
"""With these shares of agreeing cells a patch may be a copy, is one, and is beyond chance."""
QUIET, TWO_TONE = 0.5, 0.7
"""The share of flat cells that makes a part a drawing, and of ink or paper for line art."""
NOISE_FREE = 0.25
"""Grey levels. An image with more noise comes from a camera or a scanner."""

# Drawings and screens.
WRONG_INK = 0.27, 0.55
"""A tone that is off by the first begins to count, and by the second counts in full."""
PALE = 0.15
"""In a reduced image a stroke may be this much paler or darker still: a hairline is grey."""
ASTRAY, SLIGHT_SHIFT = 0.8, 0.3
"""A stroke may lie this share of its width off; in a copy, this many pixels."""
THIN_STROKE, BOLD_STROKE = 1.7, 2.5
"""Pixels. Thinner strokes are taken to be type, and the edges of bolder ones show every change."""
WIDE_GAPS = 0.17, 4.0
"""Type or a simple symbol may lack this share when drawn anew; more counts that much more."""
SPACIOUS = 30
"""Cells of a chart for each of its outline's, beyond which a wrong fill is weighed by area."""
WHOLLY = 0.15
"""A polygon that is drawn as lines may not lack this share of them."""

# Flexing.
REDRAWN, INTRICATE = 0.7, 0.3
"""What a simple drawn shape pays beside a photographed one, and an intricate one beside that."""
SAME_SIZE, GROWING = 0.05, 1.6
"""The growth that is free, and what more costs beside a stretch."""

# Parts.
STRAY_GRADIENT, HOLE_DEPTH = 0.5, (0.4, 0.7)
"""Of the rim's: the faintest edge that counts, and the step at which a mark becomes a hole."""
LITTER, SEEN_THROUGH = 0.3, 3.0
"""Enclosed edges to expect: this share of the density around, and per edge at the rim."""
COVERED, ONE_SIDED = 0.08, 0.6
"""With this share of the rim covered, any inside may be. A cut lies this many radii out."""
LOST_INSIDE = 0.3, 0.5
"""Losing that much more of the inside than of the rim begins to count, and counts in full."""
SIMPLE, PINNED = 14, 0.42
"""The trials of a disc or a box; and the share that must show of the edges that pin it."""
