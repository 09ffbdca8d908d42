// Mouse, pen and touch on the image: zooming and panning, with the rest passed to the tool.

import { byId } from "./dom.js";
import { distance } from "./geometry.js";
import { repaint } from "./overlay.js";
import { state } from "./state.js";
import { activeTool, sketch } from "./tools.js";
import { pan, toImage, zoomBy } from "./viewer.js";

const CLICK_PIXELS = 4;
const canvas = byId("overlay");
const pointers = new Map();
let gesture = null;

function placeOf(event) {
  const { left, top } = canvas.getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
}

function press(event) {
  if (!state.picture?.bitmap || state.picture.name !== state.image) return;
  const start = placeOf(event);
  canvas.setPointerCapture(event.pointerId);
  pointers.set(event.pointerId, start);
  const forTool = event.button === 0 && pointers.size === 1 && !event.shiftKey;
  sketch.box = sketch.stroke = null;
  gesture = { start, forTool, drag: forTool && activeTool().drag?.(toImage(start)) };
}

function move(event) {
  const [place, last] = [placeOf(event), pointers.get(event.pointerId)];
  sketch.cursor = toImage(place);
  canvas.style.cursor = activeTool().cursor?.(sketch.cursor) ?? "crosshair";
  repaint();
  if (!last) return;
  pointers.set(event.pointerId, place);
  gesture.moved ||= distance(place, gesture.start) > CLICK_PIXELS;
  const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
  if (other) zoomBy(distance(place, other) / distance(last, other), other);
  else if (gesture.drag) gesture.drag.move(sketch.cursor);
  else if (gesture.moved) pan(place[0] - last[0], place[1] - last[1]);
}

function release(event) {
  if (!pointers.delete(event.pointerId)) return;
  const point = toImage(placeOf(event));
  if (event.type === "pointerup" && gesture.drag) gesture.drag.end(point, gesture.moved);
  else if (event.type === "pointerup" && gesture.forTool && !gesture.moved) {
    activeTool().click?.(point);
  }
  sketch.box = sketch.stroke = null;
  repaint();
}

function wheel(event) {
  event.preventDefault();
  const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
  zoomBy(Math.exp(-pixels * (event.ctrlKey ? 0.01 : 0.002)), placeOf(event));
}

export function startPointer() {
  canvas.addEventListener("pointerdown", press);
  canvas.addEventListener("pointermove", move);
  canvas.addEventListener("pointerup", release);
  canvas.addEventListener("pointercancel", release);
  canvas.addEventListener("pointerleave", () => ((sketch.cursor = null), repaint()));
  canvas.addEventListener("dblclick", () => activeTool().finish?.());
  canvas.addEventListener("contextmenu", (event) => event.preventDefault());
  canvas.addEventListener("wheel", wheel, { passive: false });
}
