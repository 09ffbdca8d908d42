"""Find known shapes in images, and read plates and codes made of them."""

import importlib
from typing import TYPE_CHECKING, Any

from shapesieve.errors import (
    ClusterError,
    ImageError,
    LabelError,
    ModelFileError,
    OptionError,
    OutputError,
    ShapeError,
    ShapesieveError,
)

if TYPE_CHECKING:
    from shapesieve import bounds
    from shapesieve.analysis.classes import analyze
    from shapesieve.analysis.inspection import (
        edge_maps,
        load_image,
        model_edges,
        survivors,
    )
    from shapesieve.analysis.report import write_report
    from shapesieve.batch.run import Batch
    from shapesieve.batch.scoring import evaluate_matches
    from shapesieve.drawing import draw
    from shapesieve.exports.detections import to_detections
    from shapesieve.exports.pictures import crops
    from shapesieve.exports.tables import to_columns
    from shapesieve.matching.examples import from_examples
    from shapesieve.matching.explanation import Explanation
    from shapesieve.matching.matches import Match, Matches
    from shapesieve.matching.model import Model
    from shapesieve.readers.evaluation import Evaluation, evaluate
    from shapesieve.readers.reader import Reader
    from shapesieve.reading.labels import Label, load_labels
    from shapesieve.reading.readings import Reading, Readings
    from shapesieve.reading.verification import Verdict
    from shapesieve.shapes.cad import from_drawing
    from shapesieve.shapes.fonts import from_font
    from shapesieve.shapes.template import Shape
    from shapesieve.shapes.vectors import from_polygon

# Importing Numba takes longer than `shapesieve --help` may, so these load on first use.
_HOMES = {
    "Batch": "batch.run",
    "evaluate_matches": "batch.scoring",
    "crops": "exports.pictures",
    "to_columns": "exports.tables",
    "to_detections": "exports.detections",
    "Match": "matching.matches",
    "Matches": "matching.matches",
    "Model": "matching.model",
    "Reader": "readers.reader",
    "Reading": "reading.readings",
    "Readings": "reading.readings",
    "Label": "reading.labels",
    "load_labels": "reading.labels",
    "Verdict": "reading.verification",
    "Evaluation": "readers.evaluation",
    "evaluate": "readers.evaluation",
    "Shape": "shapes.template",
    "Explanation": "matching.explanation",
    "analyze": "analysis.classes",
    "edge_maps": "analysis.inspection",
    "load_image": "analysis.inspection",
    "model_edges": "analysis.inspection",
    "survivors": "analysis.inspection",
    "write_report": "analysis.report",
    "draw": "drawing",
    "from_drawing": "shapes.cad",
    "from_examples": "matching.examples",
    "from_font": "shapes.fonts",
    "from_polygon": "shapes.vectors",
}

__all__ = [
    "Batch",
    "ClusterError",
    "Evaluation",
    "Explanation",
    "ImageError",
    "Label",
    "LabelError",
    "Match",
    "Matches",
    "Model",
    "ModelFileError",
    "OptionError",
    "OutputError",
    "Reader",
    "Reading",
    "Readings",
    "Shape",
    "ShapeError",
    "ShapesieveError",
    "Verdict",
    "analyze",
    "bounds",
    "crops",
    "draw",
    "edge_maps",
    "evaluate",
    "evaluate_matches",
    "from_drawing",
    "from_examples",
    "from_font",
    "from_polygon",
    "load_image",
    "load_labels",
    "model_edges",
    "survivors",
    "to_columns",
    "to_detections",
    "write_report",
]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return importlib.import_module("importlib.metadata").version(__name__)
    if name == "bounds":
        return importlib.import_module(f"{__name__}.bounds")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
