"""`Reader`: characters learned once, to be read in any number of images."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from shapesieve.core.errors import ModelFileError, OptionError
from shapesieve.core.threads import Workers
from shapesieve.io.archives import FilePath
from shapesieve.io.images import ImageSource, load_grey
from shapesieve.io.labels import Labels, load_labels
from shapesieve.match.region import RegionSource
from shapesieve.text import reader_file
from shapesieve.text.decode.patterns import Pattern
from shapesieve.text.pipeline import readings_of, rows_in
from shapesieve.text.readings import Readings
from shapesieve.text.script import Script
from shapesieve.text.verification import Verdict, check_expected, verdict_on

if TYPE_CHECKING:
    from shapesieve.text.training.adaptation import Doubt
    from shapesieve.text.training.fitting import Progress

Angle = tuple[float, float] | float


class Reader:
    """Reads plates, codes or displays. Make one with a class method.

    A reader never changes, so threads may share it. Each constructor takes a `pattern`: a regular
    expression that a whole reading must match. Those that learn take `threads`, and `progress`, a
    function that is told the name of a stage, how much of it is done and how much there is.
    """

    BUILTIN = ("plate", "digits7", "dot-matrix", "print")

    def __init__(self, script: Script, pattern: str | None, doubts: Sequence["Doubt"] = ()) -> None:
        self._script, self._pattern = script, _compiled(pattern)
        self.doubts = list(doubts)
        """After `learn`: the labels that look wrong or could not be used. They are not saved."""

    @classmethod
    def builtin(cls, name: str, pattern: str | None = None) -> "Reader":
        """A reader that needs no set-up: one of `Reader.BUILTIN`."""
        if name not in cls.BUILTIN:
            raise OptionError(f"the built-in readers are {', '.join(cls.BUILTIN)}, not {name!r}")
        return cls(reader_file.builtin(name), pattern)

    @classmethod
    def from_fonts(
        cls,
        fonts: FilePath | Sequence[FilePath],
        alphabet: str | None = None,
        pattern: str | None = None,
        *,
        threads: int | None = None,
        progress: "Progress | None" = None,
    ) -> "Reader":
        """Learn to read TTF or OTF fonts.

        The default `alphabet` is the digits, A to Z and `-./:`, as far as the fonts have them.
        Every character that it leaves out is one mistake fewer to make.
        """
        from shapesieve.text.training.faces import font_faces, script_for

        _compiled(pattern)
        return cls(
            script_for(*font_faces(fonts, alphabet), Workers(threads), progress or _silent),
            pattern,
        )

    @classmethod
    def from_samples(
        cls,
        samples: Mapping[str, ImageSource] | FilePath,
        pattern: str | None = None,
        *,
        threads: int | None = None,
        progress: "Progress | None" = None,
    ) -> "Reader":
        """Learn from one upright crop of each character, all at one scale.

        `samples` maps characters to pictures, or is a folder of files such as `A.png`.
        """
        from shapesieve.text.training.faces import sample_face, script_for

        _compiled(pattern)
        return cls(
            script_for(*sample_face(samples), Workers(threads), progress or _silent), pattern
        )

    @classmethod
    def learn(
        cls,
        labels: Labels,
        base: "FilePath | Reader" = "plate",
        pattern: str | None = None,
        *,
        threads: int | None = None,
        progress: "Progress | None" = None,
    ) -> "Reader":
        """Adapt a reader to photographs and their text.

        Parameters
        ----------
        labels
            A CSV with the columns `file,text` and perhaps `x,y,w,h`, or a list of `Label`.
        base
            A built-in reader's name, a reader file or a reader. Its pattern is the default.
        """
        from shapesieve.text.training.adaptation import learn

        start = base if isinstance(base, Reader) else cls.open(base)
        _compiled(pattern)
        script, doubts = learn(
            start._script, load_labels(labels), Workers(threads), progress or _silent
        )
        return cls(script, start.pattern if pattern is None else pattern, doubts)

    @classmethod
    def load(cls, path: FilePath) -> "Reader":
        """Open a file that `save` wrote."""
        try:
            return cls(*reader_file.load(path))
        except OptionError as error:
            raise ModelFileError(f"{path}: damaged ({error})") from error

    @classmethod
    def open(cls, name_or_path: FilePath) -> "Reader":
        """The built-in reader of that name, or else the reader in that file."""
        if name_or_path in cls.BUILTIN or not (
            os.path.lexists(name_or_path) or {".", "/", os.sep} & set(str(name_or_path))
        ):
            return cls.builtin(str(name_or_path))
        return cls.load(name_or_path)

    def save(self, path: FilePath) -> None:
        """Write the reader and its pattern to one file. If that fails, an existing file stays."""
        reader_file.save(path, self._script, self.pattern)

    def with_pattern(self, pattern: str | None) -> "Reader":
        return Reader(self._script, pattern, self.doubts)

    @property
    def pattern(self) -> str | None:
        return self._pattern.source if self._pattern else None

    @property
    def alphabet(self) -> str:
        return self._script.alphabet

    def comparable(self, text: str) -> str:
        """A text without what this reader ignores or cannot tell apart, for comparing."""
        return self._script.comparable(text)

    def __repr__(self) -> str:
        return f"<Reader of {len(self.alphabet)} characters, pattern={self.pattern!r}>"

    def read(
        self,
        image: ImageSource,
        *,
        region: RegionSource | None = None,
        angle: Angle | None = None,
        timeout: float | None = None,
        threads: int | None = None,
        exhaustive: bool = False,
    ) -> Readings:
        """Read an image's plates, best first, or its lines of text, in reading order.

        Parameters
        ----------
        image
            A path, bytes, a grey, RGB or RGBA array, or a PIL image.
        region
            `(x, y, w, h)` or a mask. Only characters whose centres lie in it are read.
        angle
            The direction of the text in degrees counter-clockwise, or a range such as
            `(-180, 180)`. Text up to 15° beyond is read too. Each 30° costs one more search.
        timeout
            Seconds after which to return what has been read, with `partial` set.
        threads
            How many cores to use. The default is all that the process has.
        exhaustive
            Test every class at every detection. It is the reference for the class hierarchy.
        """
        grey = load_grey(image)
        sighting = rows_in(self._script, grey, region, angle, timeout, threads, exhaustive)
        return readings_of(sighting, self._script, self._pattern)

    def verify(
        self,
        image: ImageSource,
        expected: str,
        *,
        region: RegionSource | None = None,
        angle: Angle | None = None,
        threads: int | None = None,
    ) -> Verdict:
        """Say whether the `expected` line, or each of several, is there, and if not, what differs.

        The image is read without the pattern, so that nothing leans towards a pass.
        """
        unbound = self.with_pattern(None)
        return unbound.read_and_verify(
            image, expected, region=region, angle=angle, threads=threads
        )[1]

    def read_and_verify(
        self, image: ImageSource, expected: str, **options: Any
    ) -> tuple[Readings, Verdict]:
        """What `read` and `verify` give, from one search. The options are those of `read`."""
        check_expected(expected, self._script)
        sighting = rows_in(self._script, load_grey(image), **options)
        readings = readings_of(sighting, self._script, self._pattern)
        unbound = readings_of(sighting, self._script, None) if self._pattern else readings
        return readings, verdict_on(expected, unbound, self._script)


def _compiled(pattern: str | None) -> Pattern | None:
    return None if pattern is None else Pattern(pattern)


def _silent(_stage: str, _done: int, _total: int) -> None:
    pass
