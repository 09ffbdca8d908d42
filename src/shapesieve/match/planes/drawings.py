"""Find drawings in millimetres on a plane: redraw them to scale, and search its top view."""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from shapesieve.core.projection import Projection, as_points
from shapesieve.core.threads import Workers
from shapesieve.io.images import ImageSource, Picture
from shapesieve.match.engine import Engine
from shapesieve.match.finding import Query, find
from shapesieve.match.matches import Match, Matches
from shapesieve.match.outlines import PlacedOutline
from shapesieve.match.planes.top_view import TopView
from shapesieve.match.region import parse_region
from shapesieve.match.shapes.polygons import Linework, from_lines
from shapesieve.match.shapes.template import Template, decode
from shapesieve.match.verdict.rates import Calibration

_NUDGE = 1 / 16  # template pixels


class DrawingSearch:
    """A model's search, prepared for one plane and one size of image."""

    def __init__(
        self,
        templates: Sequence[Template],
        usual: Engine,
        plane: Projection,
        shape: tuple[int, ...],
        threads: int | None,
    ) -> None:
        self.plane, self.shape, self.view = plane, shape, TopView(plane, *shape)
        redrawn = [_redrawn(template, self.view.pixels_per_mm) for template in templates]
        self.engine = Engine.prepare(redrawn, usual.poses, usual.operator, Workers(threads))
        self.originals = {new.drawing: old for new, old in zip(redrawn, templates, strict=True)}

    def find(self, calibration: Calibration | None, picture: Picture, query: Query) -> Matches:
        top = Picture(self.view.of(self.engine.grey(picture)), None)
        finding = find(self.engine, calibration, top, dataclasses.replace(query, region=None))
        fits = finding.fits[finding.accepted]
        matches = DrawingMatches(
            Matches(fits, self.engine, finding.tallies, finding.partial, self.plane), self
        )
        if query.region is not None:
            matches = matches[parse_region(query.region, *self.shape).holds(matches.x, matches.y)]
        return matches[: query.max_matches]


def _redrawn(template: Template, pixels_per_mm: float) -> Template:
    """A picture among drawings stays as it is, and so is taken for a top view."""
    if (drawing := template.drawing) is None:
        return template
    linework = Linework(*drawing.paths)
    (shape,) = from_lines(
        linework, pixels_per_mm, drawing.line_width, drawing.filled, template.name
    )
    return dataclasses.replace(decode(template.label, shape), name=template.name, drawing=drawing)


class DrawingMatch(Match):
    """Its template pixels are those of the model as it was built, whatever the plane."""

    def to_image(self, points: ArrayLike) -> np.ndarray:
        above, view, (*_, zoom, shift) = (
            vars(self)[key] for key in ("_above", "_view", "_found_with")
        )
        return view.to_image(above.to_image(as_points(points, "points") * zoom + shift))


class DrawingMatches(Matches):
    """Matches in a top view, described as the camera's image shows them."""

    def __init__(self, above: Matches, search: DrawingSearch) -> None:
        super().__init__(above._fits, above._engine, above._tallies, above.partial, search.plane)
        self._above, self._search = above, search
        self._known_rows = [self._lowered(match) for match in above]
        self._known_columns = {
            name: np.array([getattr(row, name) for row in self], column.dtype).reshape(column.shape)
            for name, column in above._columns.items()
        }

    def _lowered(self, above: Match) -> Match:
        provenance = above._provenance
        assert provenance
        view, drawn = self._search.view, provenance.prototype.template
        template = self._search.originals[drawn.drawing] if drawn.drawing else drawn
        zoom = view.pixels_per_mm / drawn.drawing.pixels_per_unit if drawn.drawing else 1.0
        shift = np.subtract(drawn.origin, np.multiply(template.origin, zoom))
        match = DrawingMatch(**{name: getattr(above, name) for name in Match.__annotations__})
        vars(match).update(
            _above=above, _view=view, _found_with=provenance._replace(zoom=zoom, shift=tuple(shift))
        )

        right, bottom = np.array(template.grey.shape[::-1]) - 0.5
        match.corners = match.to_image(
            [(-0.5, -0.5), (right, -0.5), (right, bottom), (-0.5, bottom)]
        )
        origin, *ahead = match.to_image(template.origin + np.eye(3, 2, -1) * _NUDGE)
        linear = (np.array(ahead) - origin).T / _NUDGE
        match.x, match.y = origin.tolist()
        match.matrix = np.column_stack([linear, origin - linear @ template.origin])
        (a, b), (c, d) = (linear * (-1 if above.mirrored else 1, 1)).tolist()
        wide, match.angle = math.hypot(a, c), math.degrees(math.atan2(-c, a))
        match.scale = (a * d - b * c) / wide
        match.aspect = wide / match.scale
        match.shear = math.degrees(math.atan((a * b + c * d) / wide / match.scale))
        return match

    def _points(self) -> Iterator[np.ndarray]:
        return map(self._search.view.to_image, self._above._points())

    def outlines(self, image: ImageSource) -> list[PlacedOutline]:
        view = self._search.view
        outlines = self._above.outlines(view.of(self._engine.grey(image)))
        return [PlacedOutline(view.to_image(points), seen) for points, seen in outlines]

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, int | np.integer):
            return self._rows[index]
        return DrawingMatches(self._above[index], self._search)
