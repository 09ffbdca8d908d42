"""The options that describe a model, which several commands share."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

import shapesieve as ss
from shapesieve.apps.cli.messages import announce_compiling

Files = Annotated[list[str] | None, Parameter(consume_multiple=True, metavar="FILE...")]
Shapes = Annotated[list[str] | None, Parameter(consume_multiple=True, metavar="[LABEL=]FILE...")]
Range = Annotated[tuple[float, float] | None, Parameter(metavar="LO HI")]


@Parameter(name="*", group="Shapes and poses")
@dataclass(frozen=True)
class ModelOptions:
    """
    Parameters
    ----------
    angle
        Degrees counter-clockwise. The default is -180 180.
    scale
        Sizes relative to the template. The default is 1 1.
    polarity
        Contrast: the same as the template's (default), either that or its inverse, or any.
    aspect
        The scale along the template's x over that along its y.
    shear
        Degrees of slant.
    mirror
        Look for mirror images too.
    mask
        A picture that is black where the one template is to be ignored.
    origin
        The pixel of the one template whose position is reported. The default is its centre.
    pixels_per_unit
        The size of an SVG's or DXF's unit in the image. The default is 1.
    characters
        The glyphs to take from a font.
    font_size
        A font's size in pixels.
    examples
        Learn each class from its pictures as example crops, instead of taking each as a template.
    """

    angle: Range = None
    scale: Range = None
    polarity: Literal["same", "either", "any"] | None = None
    aspect: Range = None
    shear: Range = None
    mirror: Annotated[bool, Parameter(show_default=False)] = False
    mask: Path | None = None
    origin: Annotated[tuple[float, float] | None, Parameter(metavar="X Y")] = None
    pixels_per_unit: float | None = None
    characters: str | None = None
    font_size: float | None = None
    examples: Annotated[bool, Parameter(show_default=False)] = False


DEFAULTS = ModelOptions()


def model_from(
    shapes: Sequence[str], saved: Path | None, options: ModelOptions, threads: int | None
) -> "ss.Model":
    if bool(shapes) == (saved is not None):
        raise ss.OptionError("give either shapes or --model")
    if saved is not None and options != DEFAULTS:
        raise ss.OptionError("a saved model has its own shapes and ranges; set them with `build`")
    announce_compiling()
    if saved is not None:
        return ss.Model.load(saved, threads=threads)
    names = "angle", "scale", "polarity", "aspect", "shear", "mirror"
    given = {name: value for name in names if (value := getattr(options, name)) is not None}
    return ss.Model.build(_classes(shapes, options), **given, threads=threads)


def equipped(model: "ss.Model", plane: Path | None, gauges: Path | None) -> "ss.Model":
    """With the plane and the gauges of these files. For several classes, each has a table."""
    from shapesieve.match.gauges import gauges_from

    if plane:
        model = model.with_plane(ss.Plane.load(plane))
    if gauges:
        entries = read_toml(gauges)
        try:
            for label in model.labels:
                own = entries if len(model.labels) == 1 else entries.pop(label, {})
                model = model.with_gauges(gauges_from(own), label)
            if entries and len(model.labels) > 1:
                raise ss.OptionError(f"{next(iter(entries))!r} is no class; write [CLASS.GAUGE]")
        except ss.OptionError as error:
            raise ss.OptionError(f"{gauges}: {error}") from None
    return model


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise ss.OptionError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


def input_files(
    shapes: Sequence[str], saved: Path | None, options: ModelOptions, images: Sequence[str] | None
) -> list[Path]:
    """What an output must not replace."""
    named = [path for _, path in _labelled_files([*shapes, *(images or [])])]
    return named + [path for path in (saved, options.mask) if path]


def check_outputs(outputs: Sequence[Path], inputs: Sequence[Path]) -> None:
    from shapesieve.io import archives

    archives.check_outputs(outputs, inputs)


def _labelled_files(shapes: Sequence[str]) -> list[tuple[str, Path]]:
    from shapesieve.match.shapes.sources import labelled_files

    files = []
    for shape in shapes:
        label, equals, path = shape.partition("=")
        plain = not equals or Path(shape).exists()
        files += labelled_files(Path(shape), None) if plain else labelled_files(Path(path), label)
    return files


def _classes(shapes: Sequence[str], options: ModelOptions) -> dict[str, Any]:
    from shapesieve.match.shapes.cad import DRAWING_SUFFIXES
    from shapesieve.match.shapes.fonts import FONT_SUFFIXES

    files = _labelled_files(shapes)
    classes: dict[str, list[Any]] = {}
    if options.mask or options.origin:
        if len(files) != 1:
            raise ss.OptionError("--mask and --origin describe one template picture")
        return {files[0][0]: ss.Shape(files[0][1], options.mask, options.origin)}
    for label, path in files:
        if path.suffix.lower() in FONT_SUFFIXES:
            if not options.characters or options.font_size is None:
                raise ss.OptionError(f"{path}: a font needs --characters and --font-size")
            for character, glyph in ss.from_font(
                path, options.characters, options.font_size
            ).items():
                classes.setdefault(character, []).append(glyph)
        elif path.suffix.lower() in DRAWING_SUFFIXES and options.pixels_per_unit is not None:
            classes.setdefault(label, []).extend(ss.from_drawing(path, options.pixels_per_unit))
        else:
            classes.setdefault(label, []).append(path)
    if options.examples:
        return {label: ss.from_examples(crops) for label, crops in classes.items()}
    return classes
