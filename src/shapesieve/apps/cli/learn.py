"""`shapesieve learn`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import shapesieve as ss
from shapesieve.apps.cli.messages import announce_compiling, progress_bar, tell
from shapesieve.apps.cli.options import Files, check_outputs


def learn(
    labels: Path | None = None,
    /,
    *,
    output: Annotated[Path, Parameter(alias="-o")],
    base: str | None = None,
    font: Files = None,
    alphabet: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    samples: Path | None = None,
    pattern: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    threads: int | None = None,
) -> None:
    """Make a reader file from labelled images, from fonts, or from a picture of each character.

    Parameters
    ----------
    labels
        A CSV with the columns file and text, and perhaps x, y, w and h.
    output
        The reader file to write.
    base
        The reader that the labels adapt: plate (default), digits7, dot-matrix, print or a file.
    font
        TTF or OTF files to start from instead. With --base, they add --alphabet to that reader.
    alphabet
        The characters to take from the fonts. The default is 0-9, A-Z and a few marks.
    samples
        A folder to start from instead, with a crop of each character, such as A.png.
    pattern
        A regular expression that every reading must match.
    threads
        How many cores to use. The default is all.
    """
    adding = base is not None and font is not None and labels is not None
    starts = sum(start is not None for start in (base, font, samples)) - adding
    if starts > 1 or not (labels or font or samples):
        raise ss.OptionError(
            "give labels, --font or --samples, and at most one reader to start from"
        )
    if alphabet is not None and not font:
        raise ss.OptionError("--alphabet goes with --font")
    listed = ss.load_labels(labels) if labels else []
    inputs = [
        labels,
        None if base in ss.Reader.BUILTIN else base,
        *(label.image for label in listed),
        *(font or []),
        *(samples.glob("*") if samples else []),
    ]
    check_outputs([output], [Path(str(path)) for path in inputs if path])
    if output.is_dir() or not output.absolute().parent.is_dir():
        raise ss.OutputError(
            f"{output}: cannot be written (it must name a file in an existing folder)"
        )
    announce_compiling()
    with progress_bar() as progress:
        if font and not adding:
            reader = ss.Reader.from_fonts(
                font, alphabet, pattern, threads=threads, progress=progress
            )
        elif samples:
            reader = ss.Reader.from_samples(samples, pattern, threads=threads, progress=progress)
        else:
            reader = ss.Reader.open(base or "plate")
        known = reader.alphabet
        if listed:
            fonts, added = (font, alphabet) if adding else (None, None)
            reader = ss.Reader.learn(
                listed,
                reader,
                pattern,
                fonts=fonts,
                alphabet=added,
                threads=threads,
                progress=progress,
            )
    reader.save(output)
    if new := [character for character in reader.alphabet if character not in known]:
        tell(f"these characters were added: {' '.join(new)}")
    for doubt in reader.doubts:
        tell(f"check {doubt}")
    tell(f"saved a reader of {len(reader.alphabet)} characters to {output}")
