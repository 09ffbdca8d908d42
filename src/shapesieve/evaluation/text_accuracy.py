"""Measure a reader against labelled images."""

import itertools
import math
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from shapesieve.core.progress import Progress
from shapesieve.core.threads import Workers
from shapesieve.io.images import load_grey, name_of
from shapesieve.io.labels import Label, Labels, blamed_on, by_image, load_labels
from shapesieve.text.decode.edits import edits
from shapesieve.text.reader import Reader
from shapesieve.text.readings import Reading
from shapesieve.text.spelling import Spelling

_TILE, _CAPTION, _ACROSS, _MOST_TILES = (300, 130), 52, 4, 200


class Miss(NamedTuple):
    label: Label
    reading: Reading | None


@dataclass(eq=False)
class Evaluation:
    """How well a reader did on labelled images.

    Spaces are ignored. For plates so are dashes and letter case, and O is 0 and I is 1.

    Attributes
    ----------
    count, characters
        How many labels there are, and how many characters they hold.
    confusions
        How often each (true, read) pair of characters occurred. "" stands for none.
    misses
        Each `label` that was not read right, with the closest `reading` or None.
    seconds
        The median time to read one image, without decoding it.
    """

    count: int = 0
    characters: int = 0
    confusions: Counter[tuple[str, str]] = field(default_factory=Counter)
    misses: list[Miss] = field(default_factory=list)
    seconds: float = 0

    @property
    def string_accuracy(self) -> float:
        """The share of the labels that were read right as a whole."""
        return 1 - len(self.misses) / self.count

    @property
    def character_accuracy(self) -> float:
        """The share of the labels' characters that were read right."""
        return 1 - (self.confusions.total() - self.false_characters) / max(self.characters, 1)

    @property
    def false_characters(self) -> int:
        """How many characters were read where the label has none."""
        return sum(count for (true, _), count in self.confusions.items() if not true)

    def to_dict(self) -> dict[str, Any]:
        """The results as plain Python values, ready for JSON.

        Returns
        -------
        dict
        """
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
        """The first 200 misses, each with its label and what was read.

        Returns
        -------
        PIL.Image.Image
        """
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
            caption = (
                f"...{name_of(label.image)[-38:]}\nlabel: {label.text or 'nothing'}\nread: {read}"
            )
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
    progress: Progress | None = None,
) -> Evaluation:
    """Read each labelled image and compare.

    A plate must be the first reading, or among as many first readings as its image has labels. A
    line of text may be any of its image's lines. An empty text is right if nothing is read.

    Parameters
    ----------
    reader
        The reader, with any pattern that it should use.
    labels
        A CSV with the columns `file,text` and perhaps `x,y,w,h`, or a list of `Label`.
    use_boxes
        Read only inside each label's box.
    threads
        How many cores to use. The default is all.
    progress
        Called with a stage's name, how many of its steps are done, and how many it has.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> evaluate(Reader.builtin("plate"), "examples/plates/labels.csv").count
    8
    """
    listed, profile, workers = load_labels(labels), reader._pipeline.profile, Workers(threads)
    groups, done = by_image(listed, use_boxes), itertools.count(1)
    each = workers.part(len(groups)).threads

    def judged(group: list[int]) -> tuple[float, list[tuple[int, Reading | None]]]:
        image, _, box = listed[group[0]]
        picture, start = reader._pipeline.load(image), time.perf_counter()
        with blamed_on(image):
            readings = list(reader.read(picture, region=box if use_boxes else None, threads=each))
        seconds = time.perf_counter() - start
        if profile.ranked:
            readings = readings[: plates[group[0]]]
        if progress:
            progress("reading", next(done), len(groups))
        return seconds, [(n, _closest(listed[n].text, readings, profile.spelling)) for n in group]

    plates = {n: len(group) for group in by_image(listed, and_box=False) for n in group}
    times, choices = zip(*workers.map(judged, groups), strict=True)
    result, closest = Evaluation(seconds=float(np.median(times))), dict(itertools.chain(*choices))
    for number, label in enumerate(listed):
        _count(result, label, closest[number], profile.spelling)
    return result


def _closest(text: str, readings: Sequence[Reading], spelling: Spelling) -> Reading | None:
    wanted = spelling.readable(text)
    return min(
        readings,
        key=lambda reading: edits(wanted, spelling.readable(reading.text), spelling.folded)[0],
        default=None,
    )


def _count(result: Evaluation, label: Label, reading: Reading | None, spelling: Spelling) -> None:
    wanted, seen = spelling.readable(label.text), spelling.readable(reading.text if reading else "")
    errors, pairs = edits(wanted, seen, spelling.folded)
    for own, other in pairs:
        true, read = "" if own is None else wanted[own], "" if other is None else seen[other]
        if spelling.folded(true) != spelling.folded(read):
            result.confusions[true, read] += 1
    if errors:
        result.misses.append(Miss(label, reading))
    result.count, result.characters = result.count + 1, result.characters + len(wanted)
