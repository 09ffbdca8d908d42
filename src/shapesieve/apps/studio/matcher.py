"""Build the model that the page describes, and answer its questions about images."""

import math
import time
from typing import Any

import numpy as np

import shapesieve as ss
from shapesieve.apps.studio.folder import File, Folder
from shapesieve.apps.studio.kernels import prepare_finding
from shapesieve.apps.studio.memo import remembered
from shapesieve.apps.studio.previews import Pictures, edge_map_address, flat, template_address
from shapesieve.apps.studio.shapes import Classes, classes_of, file_name_of
from shapesieve.apps.studio.work import Matching, Point, Poses, Source

TIMEOUT_SECONDS = 10
ANALYSED_IMAGES = 5
_DRAWN_POINTS = 60_000
_FEWEST_OUTLINE_POINTS = 24


class Matcher:
    def __init__(self, folder: Folder, pictures: Pictures) -> None:
        self._folder, self._pictures = folder, pictures
        self._classes = remembered(classes_of, 500)
        self._templates = remembered(self._trace, 500)
        self._model = remembered(self._build, 8)

    def preview(self, source: Source) -> dict[str, Any]:
        """A source's templates with the edges that a model keeps, or why it has none."""
        try:
            return {"templates": self._templates(source, self._file(source))}
        except ss.ShapesieveError as error:
            return {"templates": [], "error": self._folder.describe(error)}

    def model(self, matching: Matching) -> ss.Model:
        """The model of every shape. A faulty one is an error."""
        return self._model(tuple((s, self._file(s)) for s in matching.shapes), matching.poses)

    def find(self, matching: Matching, image: str, outlines: bool) -> dict[str, Any]:
        model, pixels = self._live_model(matching), self._scene(matching, image)
        start = time.perf_counter()
        matches = model.find(pixels, timeout=TIMEOUT_SECONDS, **matching.search.keywords())
        seconds = time.perf_counter() - start
        rows = [match.to_dict() for match in matches]
        if outlines and (outlined := matches[: _DRAWN_POINTS // _FEWEST_OUTLINE_POINTS]):
            each = _DRAWN_POINTS // len(outlined)
            for row, outline in zip(rows, outlined.outlines(pixels), strict=False):
                points, seen = outline.points[:each], outline.seen[:each]
                row["seen"], row["missing"] = flat(points[seen]), flat(points[~seen])
        return {
            "items": rows,
            "seconds": seconds,
            "partial": matches.partial,
            "size": pixels.shape[1::-1],
            "levels": [level._asdict() for level in matches.levels],
        }

    def explain(self, matching: Matching, image: str, at: Point) -> dict[str, Any]:
        model, pixels = self._live_model(matching), self._scene(matching, image)
        options: dict[str, Any] = matching.search.keywords() | {"timeout": TIMEOUT_SECONDS}
        miss = model.explain(pixels, at=at, **options)
        answer = miss.to_dict()
        if candidate := miss.candidate:
            kept = next(e for e in ss.model_edges(model) if _is_template_of(e, candidate))
            answer["outline"] = flat(candidate.to_image(kept.points))
        return answer

    def edge_map(self, matching: Matching, image: str, step: int) -> dict[str, Any]:
        """The map nearest to that step, and the steps that there are."""
        maps = ss.edge_maps(self._live_model(matching), self._scene(matching, image))
        chosen = min(maps, key=lambda edges: abs(edges.step - step))
        steps = [edges.step for edges in maps]
        return {"picture": edge_map_address(chosen.types), "step": chosen.step, "steps": steps}

    def survivors(self, matching: Matching, image: str) -> dict[str, list[float]]:
        model, search = self._live_model(matching), matching.search
        levels = ss.survivors(
            model, self._scene(matching, image), min_score=search.min_score, region=search.region
        )
        return {
            name: flat(points[:: math.ceil(len(points) / _DRAWN_POINTS) or 1])
            for name, points in levels.items()
        }

    def analyze(self, matching: Matching, images: list[str]) -> dict[str, Any]:
        samples = [self._scene(matching, image) for image in images[:ANALYSED_IMAGES]]
        analysis = ss.analyze(self._live_model(matching), samples)
        return {"classes": [entry.to_dict() for entry in analysis.classes], "images": len(samples)}

    def _scene(self, matching: Matching, image: str) -> np.ndarray:
        checked = matching.search.max_colour_difference is not None
        return self._pictures.pixels(image, checked or self._live_model(matching).needs_colour)

    def _file(self, source: Source) -> File:
        return self._folder.file(file_name_of(source))

    def _live_model(self, matching: Matching) -> ss.Model:
        """A faulty shape shows its own message, and does not hold up the others."""
        prepare_finding()
        sound = tuple(source for source in matching.shapes if self.preview(source)["templates"])
        if not sound:
            raise ss.ShapeError("No shape has an outline to search for yet.")
        return self.model(matching.model_copy(update={"shapes": sound}))

    def _build(self, sources: tuple[tuple[Source, File], ...], poses: Poses) -> ss.Model:
        classes: Classes = {}
        for source, file in sources:
            for label, shapes in self._classes(source, file).items():
                classes.setdefault(label, []).extend(shapes)
        return ss.Model.build(classes, **poses.model_dump())

    def _trace(self, source: Source, file: File) -> list[dict[str, Any]]:
        return [
            {
                "label": kept.label,
                "picture": template_address(kept.picture),
                "size": kept.picture.shape[1::-1],
                "points": flat(kept.points),
                "origin": kept.origin,
            }
            for kept in ss.model_edges(ss.Model.build(self._classes(source, file), angle=0))
        ]


def _is_template_of(kept: Any, match: ss.Match) -> bool:
    """A class may have several templates; a match's corners give the size of its own."""
    size = np.linalg.solve(match.matrix[:, :2], match.corners[2] - match.corners[0])
    return kept.label == match.label and np.allclose(size, kept.picture.shape[1::-1], atol=0.1)
