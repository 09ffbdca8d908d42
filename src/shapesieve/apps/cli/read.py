"""`shapesieve read`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import shapesieve as ss
from shapesieve.apps.cli.batches import (
    NO_BATCH_OPTIONS,
    BatchOptions,
    Box,
    Display,
    Images,
    named_inputs,
    run_batch,
)
from shapesieve.apps.cli.messages import announce_compiling, progress_bar
from shapesieve.apps.cli.options import Files, Range

Countries = Annotated[list[str] | None, Parameter(metavar="CODE", negative=())]

_DISPLAY = Display("reading", "readings", {"text": "", "confidence": ".2f"})


def read(
    images: Images = None,
    /,
    *,
    reader: Annotated[str | None, Parameter(metavar="NAME_OR_FILE")] = None,
    font: Files = None,
    alphabet: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    pattern: Annotated[str | None, Parameter(metavar="REGEX", allow_leading_hyphen=True)] = None,
    country: Countries = None,
    check: str | None = None,
    region: Box = None,
    angle: Range = None,
    expect: Annotated[str | None, Parameter(metavar="TEXT", allow_leading_hyphen=True)] = None,
    timeout: float | None = None,
    batch: BatchOptions = NO_BATCH_OPTIONS,
) -> int:
    """Read plates and printed codes in images.

    Parameters
    ----------
    images
        Images, folders, globs, PDFs or videos; - is standard input.
    reader
        plate (the default), digits7, dot-matrix, print, or a file from `shapesieve learn`.
    font
        Font files to make a reader from, instead.
    alphabet
        The characters to take from those fonts.
    pattern
        A regular expression that the whole text must match, or with named groups a part of it.
    country
        The ISO codes of the countries whose plates to expect, such as IN or DE,AT,CH.
    check
        mrz, vin or iso6346: read only such codes, with check digits that agree.
    region
        Read only in this box.
    angle
        Degrees counter-clockwise by which a line may be turned.
    expect
        Verify that the image says this, and add the verdict to its record.
    timeout
        Seconds for each image, after which its result is marked partial.
    """
    inputs = named_inputs(images, batch)
    tool = reader_from(reader, font, alphabet, pattern, country, check, batch.threads)
    options = {"region": region, "angle": angle, "expect": expect, "timeout": timeout}
    protect = [Path(name) for name in (reader, *(font or [])) if name]
    return run_batch(tool, inputs, options, batch, _DISPLAY, protect)


def reader_from(
    name: str | None,
    fonts: list[str] | None,
    alphabet: str | None,
    pattern: str | None,
    country: list[str] | None,
    check: str | None,
    threads: int | None,
) -> "ss.Reader":
    """The reader that `--reader`, or `--font` and `--alphabet`, describe."""
    if name is not None and fonts:
        raise ss.OptionError("give either --reader or --font")
    if alphabet is not None and not fonts:
        raise ss.OptionError("--alphabet goes with --font; to narrow a reader, use --pattern")
    announce_compiling()
    if fonts:
        if country:
            raise ss.OptionError("--country goes with a reader of plates")
        with progress_bar() as advance:
            return ss.Reader.from_fonts(
                fonts, alphabet, pattern, check=check, threads=threads, progress=advance
            )
    reader = ss.Reader.open("plate" if name is None else name)
    reader = reader if pattern is None else reader.with_pattern(pattern)
    reader = reader if check is None else reader.with_check(check)
    return reader.with_country(country) if country else reader
