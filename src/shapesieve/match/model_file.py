"""The model file. It holds the templates and the options; loading prepares the search anew.

No table that a kernel indexes comes from a file, and the search can change between releases.
"""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np

from shapesieve.edges.operators import OPERATORS, Operator
from shapesieve.io.archives import FilePath, reading_archive, write_archive
from shapesieve.match.gauges import Gauge, gauge_fields, gauges_from
from shapesieve.match.planes.plane import Plane, fields_of, plane_from
from shapesieve.match.search.poses import PoseRange
from shapesieve.match.shapes.polygons import MARGIN, check_scale
from shapesieve.match.shapes.sources import MAX_TEMPLATES
from shapesieve.match.shapes.template import SourceDrawing, Template
from shapesieve.match.verdict.rates import Calibration, Tail

VERSION = 2
"""A model that uses nothing of this format is saved as format 1, which older releases open."""

_RGB = "red", "green", "blue"


class ModelContents(NamedTuple):
    templates: Sequence[Template]
    poses: PoseRange
    edges: Operator
    calibration: Calibration | None
    plane: Plane | None
    gauges: dict[str, dict[str, Gauge]]


def save(path: FilePath, contents: ModelContents) -> None:
    templates, poses, edges, calibration, plane, gauges = contents
    entries, pixels = [], []
    for template in templates:
        planes = {"grey": template.grey, "alpha": template.alpha, "mask": template.mask}
        if template.colour is not None:
            planes.update(zip(_RGB, template.colour.transpose(2, 0, 1), strict=True))
        layers = {name: layer for name, layer in planes.items() if layer is not None}
        pixels += [layer.astype(np.uint8).ravel() for layer in layers.values()]
        entries.append(
            {
                "label": template.label,
                "size": template.grey.shape[::-1],
                "origin": template.origin,
                "polarity": template.polarity,
                "usual_score": template.usual_score,
                "layers": list(layers),
            }
        )
        if drawing := template.drawing:
            paths = [[path.tolist() for path in own] for own in drawing.paths]
            entries[-1]["drawing"] = vars(drawing) | {"paths": paths}
    header: dict[str, Any] = {"poses": asdict(poses), "edges": edges, "templates": entries}
    header["calibration"] = calibration and asdict(calibration)
    added = {
        "plane": plane and fields_of(plane),
        "gauges": {
            label: {n: gauge_fields(g) for n, g in own.items()} for label, own in gauges.items()
        },
    }
    added = {name: value for name, value in added.items() if value}
    version = VERSION if added or any(template.drawing for template in templates) else 1
    write_archive(path, "model", version, header | added, {"pixels": np.concatenate(pixels)})


def load(path: FilePath) -> ModelContents:
    with reading_archive(path, "model", VERSION) as (header, arrays):
        pixels = arrays["pixels"].astype(np.uint8, casting="no")
        templates = []
        if len(header["templates"]) > MAX_TEMPLATES:
            raise ValueError(f"it has more than {MAX_TEMPLATES:,} templates")
        for entry in header["templates"]:
            template, pixels = _take_template(entry, pixels, path)
            templates.append(template)
        if len(pixels) or not templates or header["edges"] not in OPERATORS:
            raise ValueError("its header does not describe its contents")
        saved = header["calibration"]
        calibration = saved and Calibration(
            saved["area"], [Tail(**tail) for tail in saved["tails"]]
        )
        plane = plane_from(header["plane"]) if "plane" in header else None
        gauges = {label: gauges_from(own) for label, own in header.get("gauges", {}).items()}
        poses = PoseRange(**header["poses"])
        return ModelContents(templates, poses, header["edges"], calibration, plane, gauges)


def _take_template(
    entry: dict[str, Any], pixels: np.ndarray, path: FilePath
) -> tuple[Template, np.ndarray]:
    (width, height), (x, y), label = entry["size"], entry["origin"], str(entry["label"])
    if min(width, height) < 1:  # NumPy would take -1 for "the rest"
        raise ValueError(f"a template's size is {width}x{height}")
    size = len(entry["layers"]) * height * width
    planes = pixels[:size].reshape(len(entry["layers"]), height, width)
    layers = dict(zip(entry["layers"], planes, strict=True))
    mask = layers["mask"] != 0 if "mask" in layers else None
    colour = np.dstack([layers[channel] for channel in _RGB]) if _RGB[0] in layers else None
    name = f"{path}: shape {label!r}"
    template = Template(
        label,
        layers["grey"],
        layers.get("alpha"),
        mask,
        colour,
        (float(x), float(y)),
        entry["polarity"],
        float(entry["usual_score"]),
        name,
        _drawing_from(**entry["drawing"]) if "drawing" in entry else None,
    )
    return template, pixels[size:]


def _drawing_from(
    paths: Any, pixels_per_unit: float, line_width: float, filled: bool
) -> SourceDrawing:
    lines, dashed, fills = ([np.array(p, float).reshape(-1, 2) for p in own] for own in paths)
    if not (lines and np.isfinite(np.concatenate(lines + dashed + fills)).all()):
        raise ValueError("a drawing's lines are missing or not finite")
    check_scale(pixels_per_unit)
    return SourceDrawing(
        (lines, dashed, fills), pixels_per_unit, min(max(line_width, 0.5), MARGIN), bool(filled)
    )
