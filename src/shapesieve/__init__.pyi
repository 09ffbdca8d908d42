# The public names. `__init__.py` reads this list, and imports each on first use.
from . import bounds as bounds
from .apps.batch.run import Batch as Batch
from .apps.drawing import draw as draw
from .core.errors import (
    ClusterError as ClusterError,
    ImageError as ImageError,
    LabelError as LabelError,
    ModelFileError as ModelFileError,
    OptionError as OptionError,
    OutputError as OutputError,
    ShapeError as ShapeError,
    ShapesieveError as ShapesieveError,
)
from .core.projection import CalibrationError as CalibrationError
from .evaluation.analysis import analyze as analyze
from .evaluation.match_accuracy import evaluate_matches as evaluate_matches
from .evaluation.report import write_report as write_report
from .evaluation.text_accuracy import Evaluation as Evaluation, evaluate as evaluate
from .io.exports.detections import to_detections as to_detections
from .io.exports.pictures import crops as crops
from .io.exports.tables import to_columns as to_columns
from .io.labels import Label as Label, load_labels as load_labels
from .match.examples import from_examples as from_examples
from .match.explanation import Explanation as Explanation
from .match.gauges import (
    Angle as Angle,
    Diameter as Diameter,
    Distance as Distance,
    Edge as Edge,
    Width as Width,
)
from .match.inspection import (
    edge_maps as edge_maps,
    load_image as load_image,
    model_edges as model_edges,
    survivors as survivors,
)
from .match.matches import Match as Match, Matches as Matches
from .match.model import Model as Model
from .match.planes.plane import Plane as Plane
from .match.planes.printed_grid import write_grid as write_grid
from .match.shapes.cad import from_drawing as from_drawing
from .match.shapes.fonts import from_font as from_font
from .match.shapes.polygons import from_polygon as from_polygon
from .match.shapes.template import Shape as Shape
from .measuring.defect_search import Defect as Defect, Variation as Variation, defects as defects
from .measuring.inspector import Inspection as Inspection, Inspector as Inspector
from .measuring.measurements import Measurement as Measurement, measure as measure
from .text.reader import Reader as Reader
from .text.readings import Reading as Reading, Readings as Readings
from .text.verification import Verdict as Verdict

__version__: str
