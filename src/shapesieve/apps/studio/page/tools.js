// What a click or a drag on the image does. A drag that a tool does not take pans the view.

import { addMissedText } from "./corrections.js";
import { explainAt } from "./explanation.js";
import { boxAround, cornersOf, distance, holds, rounded } from "./geometry.js";
import { chooseAt, showChosenRow } from "./results.js";
import { editShape, moveBox, teach } from "./shapes.js";
import { editedShape, searchOptions, set, state } from "./state.js";
import { view } from "./viewer.js";
import { edit } from "./work.js";

const GRIP_PIXELS = 10;
const SMALLEST_SIDE = 3;
const POLYGON_MARGIN = 4;

/** What the tool in hand has drawn so far. */
export const sketch = { box: null, stroke: null, polygon: [], cursor: null };

const near = (a, b) => distance(a, b) * view.zoom < GRIP_PIXELS;

const boxFrom = (start, done) => ({
  move: (point) => (sketch.box = boxAround([start, point])),
  end(point, moved) {
    const box = boxAround([start, point]);
    if (moved && Math.min(box[2], box[3]) >= SMALLEST_SIDE) done(box);
  },
});

function grippedCorner(point) {
  const shape = editedShape();
  if (!shape || shape.polygon.length) return -1;
  return cornersOf(shape.box).findIndex((corner) => near(corner, point));
}

function paint(ignore, start) {
  const radius = Math.max(0.5, Math.round((10 * state.brush) / view.zoom) / 10);
  const stroke = (sketch.stroke = { ignore, radius, points: [rounded(start)] });
  return {
    move(point) {
      if (distance(point, stroke.points.at(-1)) > radius / 4) stroke.points.push(rounded(point));
    },
    end: () => editShape((shape) => shape.strokes.push(stroke)),
  };
}

function closePolygon() {
  if (sketch.polygon.length < 3) return;
  teach(state.image, boxAround(sketch.polygon, POLYGON_MARGIN), sketch.polygon);
  sketch.polygon = [];
}

/** `where` is the mode that has the tool, or "shape" for those that edit a taught shape. */
export const TOOLS = {
  move: {
    name: "Move",
    key: "v",
    hint: "Drag to pan and scroll to zoom. Click a result to see it in the table.",
    cursor: (point) => ["grab", "nwse-resize", "nesw-resize"][1 + (grippedCorner(point) % 2)],
    drag(point) {
      const corner = grippedCorner(point);
      return corner >= 0 && boxFrom(cornersOf(editedShape().box)[(corner + 2) % 4], moveBox);
    },
    click(point) {
      if (editedShape() && holds(editedShape().box, point)) return;
      set({ shape: null });
      chooseAt(point);
    },
  },
  box: {
    where: "find",
    name: "Teach box",
    key: "b",
    hint: "Drag a box around one shape, with a little background on every side.",
    drag: (point) => boxFrom(point, (box) => teach(state.image, box)),
  },
  polygon: {
    where: "find",
    name: "Teach polygon",
    key: "p",
    hint: "Click corners just outside the shape. Click the first again, or press Enter, to finish.",
    click(point) {
      const corners = sketch.polygon;
      if (corners.length > 2 && near(point, corners[0])) closePolygon();
      else if (!corners.length || !near(point, corners.at(-1))) corners.push(rounded(point));
    },
    finish: closePolygon,
  },
  why: {
    where: "find",
    name: "Why missed?",
    key: "w",
    hint: "Click the middle of a shape that should have been found.",
    cursor: () => "help",
    click: explainAt,
  },
  text: {
    where: "read",
    name: "Add missed text",
    key: "t",
    hint: "Drag a box around a line that was not read, then type its text in the table.",
    drag: (point) =>
      boxFrom(point, (box) => {
        addMissedText(box);
        showChosenRow();
      }),
  },
  region: {
    name: "Region",
    key: "r",
    hint: "Drag the box in which to search. It applies to every image.",
    drag: (point) =>
      boxFrom(point, (box) => {
        edit((work) => (searchOptions(work).region = box));
        set({ tool: "move" });
      }),
  },
  ignore: {
    where: "shape",
    name: "Paint out",
    key: "i",
    hint: "Paint over edges that are not part of the shape.",
    brush: true,
    drag: (point) => paint(true, point),
  },
  restore: {
    where: "shape",
    name: "Restore",
    key: "e",
    hint: "Paint over what should count again.",
    brush: true,
    drag: (point) => paint(false, point),
  },
  origin: {
    where: "shape",
    name: "Origin",
    key: "o",
    hint: "Click the point whose position a match should report.",
    click: (point) => editShape((shape) => (shape.origin = rounded(point))),
  },
};

export const isAvailable = ({ where }) =>
  where === "shape" ? Boolean(editedShape()) : (where ?? state.mode) === state.mode;

export const activeTool = () => (isAvailable(TOOLS[state.tool]) ? TOOLS[state.tool] : TOOLS.move);
