"""`Reader`: characters learned once, to be read in any number of images."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from shapesieve.core.errors import ModelFileError, OptionError
from shapesieve.core.progress import Progress, silent
from shapesieve.core.threads import Workers
from shapesieve.io.archives import FilePath
from shapesieve.io.images import ImageSource
from shapesieve.io.labels import Labels, load_labels
from shapesieve.match.region import RegionSource
from shapesieve.text import reader_file
from shapesieve.text.decode.rules import NO_RULES, Countries, Rules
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
        self, pipeline: Pipeline, rules: Rules, doubts: Sequence["LabelDoubt"] = ()
    ) -> None:
        if rules.countries and not pipeline.profile.has_countries:
            raise OptionError("country goes with a reader of plates")
        self._pipeline, self._rules = pipeline, rules
        self.doubts = list(doubts)

    @classmethod
    def builtin(
        cls,
        name: str,
        pattern: str | None = None,
        *,
        country: Countries = None,
        check: str | None = None,
    ) -> "Reader":
        """A reader that needs no set-up.

        Parameters
        ----------
        name
            "plate", "digits7", "dot-matrix" or "print".
        pattern
            A regular expression that a whole reading must match. With named groups, it finds fields
            within lines.
        country
            For plates: an ISO code such as "IN", or several. Their formats decide what is doubtful.
        check
            "mrz", "vin" or "iso6346": a reading must be such a code, and its check digits agree.

        Returns
        -------
        Reader
        """
        if name not in cls.BUILTIN:
            raise OptionError(f"the built-in readers are {', '.join(cls.BUILTIN)}, not {name!r}")
        return cls(reader_file.builtin(name), Rules(pattern, check, country))

    @classmethod
    def from_fonts(
        cls,
        fonts: FilePath | Sequence[FilePath],
        alphabet: str | None = None,
        pattern: str | None = None,
        *,
        check: str | None = None,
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
        pattern, check
            As for `builtin`.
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

        rules = Rules(pattern, check)
        return cls(
            pipeline_for(*font_faces(fonts, alphabet), Workers(threads), progress or silent), rules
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

        rules = Rules(pattern)
        return cls(pipeline_for(*sample_face(samples), Workers(threads), progress or silent), rules)

    @classmethod
    def learn(
        cls,
        labels: Labels,
        base: "FilePath | Reader" = "plate",
        pattern: str | None = None,
        *,
        fonts: FilePath | Sequence[FilePath] | None = None,
        alphabet: str | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> "Reader":
        """Adapt a reader to photographs and their text.

        Parameters
        ----------
        labels
            A CSV with the columns `file,text` and perhaps `x,y,w,h`, or a list of `Label`.
        base
            A built-in reader's name, a reader file or a reader. Its pattern is the default, and its
            countries and check stay.
        pattern
            A regular expression that a whole reading must match.
        fonts, alphabet
            Characters to add, such as those of another script, and font files that have them. They
            are learned even where no photograph shows them.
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
        from shapesieve.text.training.faces import borrowed_faces

        start = base if isinstance(base, Reader) else cls.open(base)
        rules = start._rules if pattern is None else start.with_pattern(pattern)._rules
        borrowed = borrowed_faces(fonts, alphabet, start.alphabet)
        pipeline, doubts = learn(
            start._pipeline, load_labels(labels), borrowed, Workers(threads), progress or silent
        )
        return cls(pipeline, rules, doubts)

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
        """Write the reader with its pattern, check and countries, to one file.

        Parameters
        ----------
        path
            Where to write. If that fails, an existing file stays.
        """
        reader_file.save(path, self._pipeline, self._rules)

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
        return Reader(self._pipeline, Rules(pattern, self.check, self.countries), self.doubts)

    def with_country(self, country: Countries) -> "Reader":
        """The same reader for the plates of other countries.

        Parameters
        ----------
        country
            An ISO code, several, or None for plates from anywhere.

        Returns
        -------
        Reader
        """
        return Reader(self._pipeline, Rules(self.pattern, self.check, country), self.doubts)

    def with_check(self, check: str | None) -> "Reader":
        """The same reader for codes with another check digit.

        Parameters
        ----------
        check
            "mrz", "vin", "iso6346" or None.

        Returns
        -------
        Reader
        """
        return Reader(self._pipeline, Rules(self.pattern, check, self.countries), self.doubts)

    @property
    def pattern(self) -> str | None:
        """The regular expression that a whole reading must match, if there is one."""
        return self._rules.pattern

    @property
    def check(self) -> str | None:
        """The kind of code whose check digits a reading must pass, if there is one."""
        return self._rules.check

    @property
    def countries(self) -> tuple[str, ...]:
        """The ISO codes of the countries whose plates it expects."""
        return self._rules.countries

    @property
    def uses_colour(self) -> bool:
        """Whether it can read a colour image better than its grey."""
        return self._pipeline.profile.enhance is not None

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
        picture = self._pipeline.load(image)
        found = self._pipeline.rows_in(picture, region, angle, timeout, threads, exhaustive)
        return self._pipeline.readings_of(found, self._rules)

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

        The image is read without pattern, check or country, so that nothing leans towards a pass.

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
        unbound = Reader(self._pipeline, NO_RULES)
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
        found = self._pipeline.rows_in(self._pipeline.load(image), **options)
        readings = self._pipeline.readings_of(found, self._rules)
        unbound = (
            self._pipeline.readings_of(found, NO_RULES) if self._rules is not NO_RULES else readings
        )
        return readings, verdict_on(expected, unbound, self._pipeline.model)
