// What is drawn over the image: results, the shape being edited, and what a tool is sketching.

import { linesOf } from "./corrections.js";
import { byId } from "./dom.js";
import { boxAround, cornersOf, distance, overlap } from "./geometry.js";
import { originOf, previewOf } from "./shapes.js";
import { editedShape, searchOptions, state, watch } from "./state.js";
import { activeTool, sketch } from "./tools.js";
import { freshContext, painter, toScreen, view } from "./viewer.js";

const MOST_TAGS = 150;
const style = getComputedStyle(document.documentElement);
const colour = (name) => style.getPropertyValue(`--${name}`);
const maskCanvas = document.createElement("canvas");
let tagBoxes = [];

export const repaint = painter(draw);

function trace(pen, points, closed) {
  pen.beginPath();
  for (const point of points) pen.lineTo(...toScreen(point));
  if (closed) pen.closePath();
}

/** With a dark rim, so that it shows on any image. */
function stroke(pen, name, width = 1.25, dash = []) {
  pen.setLineDash(dash);
  for (const [ink, thickness] of [
    ["#0006", width + 1.5],
    [colour(name), width],
  ]) {
    Object.assign(pen, { strokeStyle: ink, lineWidth: thickness });
    pen.stroke();
  }
}

function outline(pen, points, ...line) {
  trace(pen, points, true);
  stroke(pen, ...line);
}

function ring(pen, point, radius, name) {
  pen.beginPath();
  pen.arc(...toScreen(point), radius, 0, 2 * Math.PI);
  stroke(pen, name, 1.5);
}

/** `values` are x and y in turn, measured from `corner`. */
function dots(pen, values, name, corner = [0, 0], smallest = view.zoom < 0.3 ? 1.25 : 2) {
  const side = Math.min(4, Math.max(smallest, 1.6 * view.zoom));
  const [left, top] = toScreen(corner).map((value) => value - side / 2);
  pen.fillStyle = colour(name);
  for (let at = 0; at < values.length; at += 2) {
    pen.fillRect(left + values[at] * view.zoom, top + values[at + 1] * view.zoom, side, side);
  }
}

function tag(pen, corners, text, name) {
  const places = corners.map(toScreen);
  const [x, y] = places.reduce((a, b) => (b[1] + 0.3 * b[0] < a[1] + 0.3 * a[0] ? b : a));
  const shown = text.length > 60 ? `${text.slice(0, 59)}…` : text;
  const frame = [0, 0, pen.canvas.clientWidth, pen.canvas.clientHeight];
  if (!overlap(frame, boxAround(places))) return;
  pen.font = `600 12px ${style.fontFamily}`;
  const width = pen.measureText(shown).width + 10;
  const box = [Math.max(0, Math.min(x, frame[2] - width)), Math.max(0, y - 19), width, 18];
  const covers = () => tagBoxes.some((other) => overlap(other, box) > 0);
  if (covers()) box[1] += box[1] < 19 ? 19 : -19;
  if (covers()) return;
  tagBoxes.push(box);
  pen.fillStyle = colour(name);
  pen.beginPath();
  pen.roundRect(...box, 3);
  pen.fill();
  pen.fillStyle = "#000";
  pen.fillText(shown, box[0] + 5, box[1] + 13);
}

const isChosen = (index) => state.chosen?.image === state.image && state.chosen.index === index;

function drawMatches(pen, matches) {
  const shape = editedShape();
  // A taught shape matches itself, which would hide its edges.
  const itself = (match) => shape && distance(match.corners[0], cornersOf(shape.box)[0]) < 2;
  const shown = [...matches.entries()].filter(([, match]) => !itself(match));
  const crowdOfOne = shown.length > 8 && matches.every(({ label }) => label === matches[0].label);
  pen.globalAlpha = activeTool().where === "shape" ? 0.3 : 1;
  for (const [index, { corners, x, y, seen = [], missing = [] }] of shown) {
    const name = isChosen(index) ? "chosen" : "frame";
    outline(pen, corners, name, isChosen(index) ? 2 : 1);
    dots(pen, seen, "seen");
    dots(pen, missing, "missing");
    const tip = [x, y].map((value, axis) => value + (corners[1][axis] - corners[0][axis]) / 5);
    outline(pen, [[x, y], tip], name);
    ring(pen, [x, y], 2, name);
  }
  for (const [index, match] of shown.sort(([a], [b]) => isChosen(b) - isChosen(a))) {
    const legible = distance(match.corners[0], match.corners[2]) * view.zoom > 45;
    if (isChosen(index) || (legible && index < MOST_TAGS)) {
      const text = `${crowdOfOne ? "" : match.label} ${match.score.toFixed(2)}`.trim();
      tag(pen, match.corners, text, isChosen(index) ? "chosen" : "frame");
    }
  }
  pen.globalAlpha = 1;
}

function drawReadings(pen) {
  for (const { index, reading, correction, corners, verdict } of linesOf(state.image)) {
    const name = { right: "seen", wrong: "missing" }[verdict] ?? "frame";
    for (const character of isChosen(index) ? (reading?.characters ?? []) : []) {
      outline(pen, character.corners, "chosen", 1);
    }
    outline(pen, corners, name, isChosen(index) ? 2.5 : 1.25, reading ? [] : [5, 4]);
    const read = reading?.text ?? "not read";
    tag(pen, corners, verdict === "wrong" ? `${read} → ${correction.text}` : read, name);
  }
}

function drawMask(pen, shape) {
  const mask = freshContext(maskCanvas);
  const operation = (ignore) => (ignore ? "source-over" : "destination-out");
  Object.assign(mask, { lineCap: "round", lineJoin: "round" });
  mask.fillStyle = mask.strokeStyle = colour("ignored");
  trace(mask, cornersOf(shape.box), true);
  mask.clip();
  if (shape.polygon.length) {
    mask.fill();
    mask.globalCompositeOperation = operation(false);
    trace(mask, shape.polygon, true);
    mask.fill();
  }
  for (const { ignore, radius, points } of [...shape.strokes, sketch.stroke].filter(Boolean)) {
    mask.globalCompositeOperation = operation(ignore);
    mask.lineWidth = 2 * radius * view.zoom;
    trace(mask, [...points, points.at(-1).map((value) => value + 0.01)]);
    mask.stroke();
  }
  pen.save();
  pen.resetTransform();
  pen.globalAlpha = 0.55;
  pen.drawImage(maskCanvas, 0, 0);
  pen.restore();
}

function drawShape(pen, shape) {
  const corners = cornersOf(shape.box);
  drawMask(pen, shape);
  for (const { points } of previewOf(shape)?.templates ?? []) dots(pen, points, "kept", shape.box);
  outline(pen, corners, "kept");
  tag(pen, corners, shape.label, "kept");
  tagBoxes.push(boxAround(corners.map(toScreen)));
  pen.fillStyle = colour("chosen");
  for (const [x, y] of shape.polygon.length ? [] : corners.map(toScreen)) {
    pen.fillRect(x - 3.5, y - 3.5, 7, 7);
  }
  ring(pen, originOf(shape), 6, "frame");
  ring(pen, originOf(shape), 0.5, "frame");
}

function drawExplanation(pen, { at, candidate, outline: points, stage }) {
  if (candidate && stage !== "none") {
    dots(pen, points, "rejected");
    outline(pen, candidate.corners, "rejected", 1.5, [6, 4]);
    tag(pen, candidate.corners, `${candidate.label}? ${candidate.score.toFixed(2)}`, "rejected");
  }
  ring(pen, at, 7, "rejected");
}

function drawSketch(pen) {
  if (sketch.box) outline(pen, cornersOf(sketch.box), "chosen", 1.25, [5, 4]);
  trace(pen, [...sketch.polygon, sketch.cursor].filter(Boolean));
  stroke(pen, "kept");
  sketch.polygon.forEach((corner, index) => ring(pen, corner, index ? 2 : 6, "kept"));
  if (sketch.cursor && activeTool().brush) ring(pen, sketch.cursor, state.brush, "chosen");
}

function draw() {
  const pen = freshContext(byId("overlay"));
  const result = state.results.get(state.image);
  tagBoxes = [];
  if (!state.picture?.bitmap || state.picture.name !== state.image) return;
  const { region } = searchOptions(state.work);
  if (region) outline(pen, cornersOf(region), "accent", 1.5, [8, 5]);
  if (editedShape()) drawShape(pen, editedShape());
  if (state.explanation) drawExplanation(pen, state.explanation);
  if (state.mode === "read") drawReadings(pen);
  else if (state.level) dots(pen, state.survivors?.[state.level] ?? [], "rejected", [0, 0], 4);
  else if (!state.edgeMap) drawMatches(pen, result?.items ?? []);
  drawSketch(pen);
}

export function startOverlay() {
  watch((s) => [s.results.get(s.image), s.picture, s.work, s.shape, s.previews], repaint);
  watch((s) => [s.chosen, s.explanation, s.survivors, s.level, s.edgeMap, s.mode], repaint);
  watch(
    (s) => [s.tool, s.image, s.mode],
    () => ((sketch.polygon = []), repaint()),
  );
}
