"""`Reader`: characters learned once, to be read in any number of images."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from shapesieve.core.errors import ModelFileError, OptionError
from shapesieve.core.progress import Progress, silent
from shapesieve.core.threads import Workers
from shapesieve.io.archives import FilePath
from shapesieve.io.images import ImageSource, load_grey
from shapesieve.io.labels import Labels, load_labels
from shapesieve.match.region import RegionSource
from shapesieve.text import reader_file
from shapesieve.text.decode.patterns import Pattern
from shapesieve.text.pipeline import Pipeline
from shapesieve.text.readings import Readings
from shapesieve.text.verification import Verdict, check_expected, verdict_on

if TYPE_CHECKING:
    from shapesieve.text.training.adaptation import LabelDoubt

Angle = tuple[float, float] | float


class Reader:
    """Reads plates, codes or displays. Make one with a class method.

    A reader is two small convolutional networks on edge strengths: one locates lines of text, and
    the other scores the characters along them. It never changes, so threads may share it.

    Attributes
    ----------
    doubts
        After `learn`: the labels that look wrong or could not be used. They are not saved.

    Examples
    --------
    >>> import shapesieve as ss
    >>> [line.text for line in ss.Reader.builtin("digits7").read("examples/meter.png")]
    ['-1679.05']
    """

    BUILTIN = ("plate", "digits7", "dot-matrix", "print")

    def __init__(
        self, pipeline: Pipeline, pattern: str | None, doubts: Sequence["LabelDoubt"] = ()
    ) -> None:
        self._pipeline, self._pattern = pipeline, _compiled(pattern)
        self.doubts = list(doubts)

    @classmethod
    def builtin(cls, name: str, pattern: str | None = None) -> "Reader":
        """A reader that needs no set-up.

        Parameters
        ----------
        name
            "plate", "digits7", "dot-matrix" or "print".
        pattern
            A regular expression that a whole reading must match.

        Returns
        -------
        Reader
        """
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
        progress: Progress | None = None,
    ) -> "Reader":
        """Learn to read TTF or OTF fonts.

        Parameters
        ----------
        fonts
            One file or several.
        alphabet
            The default is the digits, A to Z and `-./:`, as far as the fonts have them. Every
            character that it leaves out is one mistake fewer to make.
        pattern
            A regular expression that a whole reading must match.
        threads
            How many cores to use. The default is all.
        progress
            Called with a stage's name, how many of its steps are done, and how many it has.

        Returns
        -------
        Reader
            It takes some seconds to make, so `save` it.
        """
        from shapesieve.text.training.faces import font_faces, pipeline_for

        _compiled(pattern)
        return cls(
            pipeline_for(*font_faces(fonts, alphabet), Workers(threads), progress or silent),
            pattern,
        )

    @classmethod
    def from_samples(
        cls,
        samples: Mapping[str, ImageSource] | FilePath,
        pattern: str | None = None,
        *,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> "Reader":
        """Learn from one upright crop of each character, all at one scale.

        Parameters
        ----------
        samples
            A mapping from characters to pictures, or a folder of files such as `A.png`.
        pattern
            A regular expression that a whole reading must match.
        threads
            How many cores to use. The default is all.
        progress
            Called with a stage's name, how many of its steps are done, and how many it has.

        Returns
        -------
        Reader
        """
        from shapesieve.text.training.faces import pipeline_for, sample_face

        _compiled(pattern)
        return cls(
            pipeline_for(*sample_face(samples), Workers(threads), progress or silent), pattern
        )

    @classmethod
    def learn(
        cls,
        labels: Labels,
        base: "FilePath | Reader" = "plate",
        pattern: str | None = None,
        *,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> "Reader":
        """Adapt a reader to photographs and their text.

        Parameters
        ----------
        labels
            A CSV with the columns `file,text` and perhaps `x,y,w,h`, or a list of `Label`.
        base
            A built-in reader's name, a reader file or a reader. Its pattern is the default.
        pattern
            A regular expression that a whole reading must match.
        threads
            How many cores to use. The default is all.
        progress
            Called with a stage's name, how many of its steps are done, and how many it has.

        Returns
        -------
        Reader
            Its `doubts` list the labels that it still disagrees with.
        """
        from shapesieve.text.training.adaptation import learn

        start = base if isinstance(base, Reader) else cls.open(base)
        _compiled(pattern)
        pipeline, doubts = learn(
            start._pipeline, load_labels(labels), Workers(threads), progress or silent
        )
        return cls(pipeline, start.pattern if pattern is None else pattern, doubts)

    @classmethod
    def load(cls, path: FilePath) -> "Reader":
        """Open a file that `save` wrote, in this release or an earlier one.

        Parameters
        ----------
        path
            The reader file.

        Returns
        -------
        Reader
        """
        try:
            return cls(*reader_file.load(path))
        except OptionError as error:
            raise ModelFileError(f"{path}: damaged ({error})") from error

    @classmethod
    def open(cls, name_or_path: FilePath) -> "Reader":
        """The built-in reader of that name, or else the reader in that file.

        Parameters
        ----------
        name_or_path
            One of `Reader.BUILTIN`, or a reader file.

        Returns
        -------
        Reader
        """
        if name_or_path in cls.BUILTIN or not (
            os.path.lexists(name_or_path) or {".", "/", os.sep} & set(str(name_or_path))
        ):
            return cls.builtin(str(name_or_path))
        return cls.load(name_or_path)

    def save(self, path: FilePath) -> None:
        """Write the reader and its pattern to one file.

        Parameters
        ----------
        path
            Where to write. If that fails, an existing file stays.
        """
        reader_file.save(path, self._pipeline, self.pattern)

    def with_pattern(self, pattern: str | None) -> "Reader":
        """The same reader with another pattern.

        Parameters
        ----------
        pattern
            A regular expression that a whole reading must match. None lifts it.

        Returns
        -------
        Reader
        """
        return Reader(self._pipeline, pattern, self.doubts)

    @property
    def pattern(self) -> str | None:
        """The regular expression that a whole reading must match, if there is one."""
        return self._pattern.source if self._pattern else None

    @property
    def alphabet(self) -> str:
        """The characters that it can read."""
        return self._pipeline.model.alphabet

    def comparable(self, text: str) -> str:
        """A text without what this reader ignores or cannot tell apart, for comparing.

        Parameters
        ----------
        text
            A label, or the text of a reading.

        Returns
        -------
        str

        Examples
        --------
        >>> Reader.builtin("plate").comparable("ab-1O 23")
        'AB1023'
        """
        return self._pipeline.model.spelling.comparable(text)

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

        Returns
        -------
        Readings
            A list, which is empty if there is nothing to read.

        Examples
        --------
        >>> reader = Reader.builtin("dot-matrix")
        >>> reader.read("examples/inkjet.png")[0].text
        'EXP 27.04 L5'
        """
        grey = load_grey(image)
        found = self._pipeline.rows_in(grey, region, angle, timeout, threads, exhaustive)
        return self._pipeline.readings_of(found, self._pattern)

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

        Parameters
        ----------
        image, region, angle, threads
            As for `read`.
        expected
            The text, with a newline between lines. Spacing is not checked.

        Returns
        -------
        Verdict
            True if the text is there, whole and clear.

        Examples
        --------
        >>> print(Reader.builtin("digits7").verify("examples/meter.png", "-1679.06"))
        '-1679.06' is not verified: character 8 is '5', not '6'
        """
        unbound = self.with_pattern(None)
        return unbound.read_and_verify(
            image, expected, region=region, angle=angle, threads=threads
        )[1]

    def read_and_verify(
        self, image: ImageSource, expected: str, **options: Any
    ) -> tuple[Readings, Verdict]:
        """What `read` and `verify` give, from one search.

        Parameters
        ----------
        image, expected
            As for `verify`.
        **options
            Those of `read`.

        Returns
        -------
        readings : Readings
            With the pattern.
        verdict : Verdict
            Without it.
        """
        check_expected(expected, self._pipeline.model)
        found = self._pipeline.rows_in(load_grey(image), **options)
        readings = self._pipeline.readings_of(found, self._pattern)
        unbound = self._pipeline.readings_of(found, None) if self._pattern else readings
        return readings, verdict_on(expected, unbound, self._pipeline.model)


def _compiled(pattern: str | None) -> Pattern | None:
    return None if pattern is None else Pattern(pattern)
