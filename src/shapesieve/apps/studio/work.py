"""What the user has set up. The page edits it, and sends the part that each request depends on.

Only types are checked here. The library checks the values, and words the messages.
"""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from shapesieve.match import defaults

Point = tuple[float, float]
Range = tuple[float, float]
Box = tuple[int, int, int, int]
"""x, y, width and height, in image pixels."""


class Record(BaseModel):
    """Hashable, so that it can be the key to what is built from it."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Stroke(Record):
    ignore: bool
    radius: float = Field(gt=0, le=10_000)
    points: tuple[Point, ...] = Field(min_length=1)


class Taught(Record):
    """A part of an image. Its coordinates are the image's."""

    kind: Literal["taught"] = "taught"
    label: str
    image: str
    crop: str
    """A kept copy of the box's pixels, so that the shape outlives its image."""
    box: Box
    polygon: tuple[Point, ...] = ()
    strokes: tuple[Stroke, ...] = ()
    origin: Point | None = None


class Drawing(Record):
    kind: Literal["drawing"] = "drawing"
    label: str
    file: str
    pixels_per_unit: float = 1
    filled: bool | None = None


class Glyphs(Record):
    kind: Literal["font"] = "font"
    file: str
    characters: str
    size: float = 48
    light: bool = False


Source = Annotated[Taught | Drawing | Glyphs, Field(discriminator="kind")]


class Poses(Record):
    """The options of `Model.build`."""

    angle: Range = (-180, 180)
    scale: Range = (1, 1)
    polarity: Literal["same", "either", "any"] = "same"
    aspect: Range = (1, 1)
    shear: Range = (0, 0)
    mirror: bool = False


class Options(Record):
    def keywords(self) -> dict[str, Any]:
        """Those that were changed. The studio's calls and the code that it offers both use them."""
        return self.model_dump(exclude_defaults=True)


class FindOptions(Options):
    """The options of `Model.find`."""

    min_score: float = defaults.MIN_SCORE
    false_alarms: float = defaults.FALSE_ALARMS
    max_clutter: float = defaults.MAX_CLUTTER
    max_colour_difference: float | None = None
    max_matches: int | None = None
    region: Box | None = None


class Matching(Record):
    shapes: tuple[Source, ...] = ()
    poses: Poses = Poses()
    search: FindOptions = FindOptions()


class ReaderChoice(Record):
    kind: Literal["builtin", "font", "file"] = "builtin"
    name: str = "plate"
    alphabet: str = ""


class ReadOptions(Options):
    """The options of `Reader.read`."""

    angle: Range | None = None
    region: Box | None = None


class ReadingSetup(Record):
    reader: ReaderChoice = ReaderChoice()
    pattern: str = ""
    scan: ReadOptions = ReadOptions()
    learned: str | None = None
    """The kept file of a reader that was learned from `reader`, and takes its place."""


class Correction(Record):
    """The true text of one line, typed or confirmed by the user."""

    image: str
    text: str
    box: Box
    drawn: bool = False
    """Whether the user drew the box. Otherwise it is a reading's, and may cut the text short."""


class Accuracy(Record):
    strings: float
    characters: float


class DoubtedLabel(Record):
    image: str
    text: str
    reason: str


class Lesson(Record):
    """What came of learning."""

    file: str
    base: ReaderChoice
    learned_from: int
    left_out: tuple[str, ...]
    texts_shared: bool
    """Whether a left-out image has a text that was learned from, which flatters the accuracy."""
    before: Accuracy | None
    after: Accuracy | None
    doubts: tuple[DoubtedLabel, ...]


class Work(Record):
    matching: Matching = Matching()
    reading: ReadingSetup = ReadingSetup()
    corrections: tuple[Correction, ...] = ()
    lesson: Lesson | None = None
