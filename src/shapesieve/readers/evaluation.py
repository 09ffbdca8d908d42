"""Measure a reader against labelled images."""

import math
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from shapesieve.errors import LabelError, OptionError
from shapesieve.images import load_grey, name_of
from shapesieve.readers.reader import Reader
from shapesieve.reading.comparison import edits
from shapesieve.reading.labels import Label, Labels, load_labels
from shapesieve.reading.layouts import layout_of
from shapesieve.reading.readings import Reading

if TYPE_CHECKING:
    from shapesieve.teaching.fitting import Progress

_TILE, _CAPTION, _ACROSS, _MOST_TILES = (300, 130), 52, 4, 200


class Miss(NamedTuple):
    label: Label
    reading: Reading | None


@dataclass(eq=False)
class Evaluation:
    """Spaces are ignored. For plates so are dashes and letter case, and O is 0 and I is 1."""

    count: int = 0
    characters: int = 0
    confusions: Counter[tuple[str, str]] = field(default_factory=Counter)
    """How often each (true, read) pair of characters occurred. "" stands for none."""
    misses: list[Miss] = field(default_factory=list)
    seconds: float = 0
    """The median time to read one image, without decoding it."""

    @property
    def string_accuracy(self) -> float:
        return 1 - len(self.misses) / self.count

    @property
    def character_accuracy(self) -> float:
        """The share of the labels' characters that were read right."""
        return 1 - (self.confusions.total() - self.false_characters) / self.characters

    @property
    def false_characters(self) -> int:
        return sum(count for (true, _), count in self.confusions.items() if not true)

    def to_dict(self) -> dict[str, Any]:
        """The results as plain Python values, ready for JSON."""
        names = "count", "string_accuracy", "character_accuracy", "false_characters", "seconds"
        return {name: getattr(self, name) for name in names} | {
            "confusions": [
                {"true": a, "read": b, "count": n} for (a, b), n in self.confusions.most_common()
            ],
            "misses": [
                {
                    "image": name_of(label.image),
                    "text": label.text,
                    "read": reading and reading.text,
                }
                for label, reading in self.misses
            ],
        }

    def contact_sheet(self) -> Image.Image:
        """The first 200 misses, each with its label and what was read."""
        misses, (width, height) = self.misses[:_MOST_TILES], (_TILE[0] + 8, _TILE[1] + _CAPTION)
        size = (
            width * max(1, min(_ACROSS, len(misses))),
            height * max(1, math.ceil(len(misses) / _ACROSS)),
        )
        sheet, font = Image.new("RGB", size, "white"), ImageFont.load_default(13)
        if not misses:
            ImageDraw.Draw(sheet).text((8, 8), "No misses", "black", font)
        for number, miss in enumerate(misses):
            tile, (label, reading) = Image.new("RGB", (width - 4, height), "white"), miss
            tile.paste(ImageOps.contain(_close_up(miss), _TILE), (4, 4))
            read = f"{reading.text}  ({reading.confidence:.2f})" if reading else "nothing"
            caption = f"...{name_of(label.image)[-38:]}\nlabel: {label.text}\nread: {read}"
            ImageDraw.Draw(tile).text((4, _TILE[1] + 5), caption, "black", font, spacing=2)
            sheet.paste(tile, (number % _ACROSS * width, number // _ACROSS * height))
        return sheet


def _close_up(miss: Miss) -> Image.Image:
    picture = Image.fromarray(load_grey(miss.label.image))
    if miss.label.box:
        low = np.array(miss.label.box[:2])
        high = low + miss.label.box[2:]
    elif miss.reading:
        low, high = miss.reading.corners.min(axis=0), miss.reading.corners.max(axis=0)
    else:
        return picture
    margin = 0.5 * min(high - low) + 2
    return picture.crop((*np.maximum(low - margin, 0), *np.minimum(high + margin, picture.size)))


def evaluate(
    reader: Reader,
    labels: Labels,
    *,
    use_boxes: bool = False,
    threads: int | None = None,
    progress: "Progress | None" = None,
) -> Evaluation:
    """Read each labelled image and compare.

    A plate must be the first reading, or among as many first readings as its image has labels. A
    line of text may be any of its image's lines. `use_boxes` reads only inside each label's box.
    """
    listed, script, result, times = load_labels(labels), reader._script, Evaluation(), []
    shared = Counter(_identity(label) for label in listed)
    for label in listed:
        grey, start = load_grey(label.image), time.perf_counter()
        try:
            readings: Sequence[Reading] = reader.read(
                grey, region=label.box if use_boxes else None, threads=threads
            )
        except OptionError as error:
            raise LabelError(f"{name_of(label.image)}: {error}") from error
        times.append(time.perf_counter() - start)
        if layout_of(script).ranked:
            readings = readings[: shared[_identity(label)]]
        wanted = script.readable(label.text)
        texts = [script.readable(reading.text) for reading in readings] or [""]
        (errors, pairs), closest = min(
            ((edits(wanted, text, script.folded), n) for n, text in enumerate(texts)),
            key=lambda option: option[0][0],
        )
        for own, other in pairs:
            true, read = (
                "" if own is None else wanted[own],
                "" if other is None else texts[closest][other],
            )
            if script.folded(true) != script.folded(read):
                result.confusions[true, read] += 1
        if errors:
            result.misses.append(Miss(label, readings[closest] if readings else None))
        result.count, result.characters = result.count + 1, result.characters + len(wanted)
        if progress:
            progress("reading", result.count, len(listed))
    result.seconds = float(np.median(times))
    return result


def _identity(label: Label) -> object:
    return name_of(label.image, "") or id(label.image)
