// The image on its canvas, and which part of it is in view.

import { address, request } from "./api.js";
import { byId } from "./dom.js";
import { cornersOf, holds } from "./geometry.js";
import { editedShape, fileNamed, set, state, watch } from "./state.js";

const MAX_ZOOM = 40;
const MAX_FITTED_ZOOM = 4;
const LEGIBLE_PIXELS = 26;
const PADDING = 12;
const stage = byId("stage");

export const view = { zoom: 1, left: 0, top: 0, fitted: true };
let wanted = null; // a box to show once its image has loaded

export const toScreen = ([x, y]) => [
  (x + 0.5) * view.zoom + view.left,
  (y + 0.5) * view.zoom + view.top,
];
export const toImage = ([x, y]) => [
  (x - view.left) / view.zoom - 0.5,
  (y - view.top) / view.zoom - 0.5,
];

const middle = () => [stage.clientWidth / 2, stage.clientHeight / 2];
const wholeImage = () => [0, 0, state.picture.width, state.picture.height];

function zoomToFit([, , width, height], most = MAX_FITTED_ZOOM) {
  const room = [stage.clientWidth, stage.clientHeight].map((side) => side - 2 * PADDING);
  return Math.min(room[0] / width, room[1] / height, most);
}

function moved(changes) {
  Object.assign(view, { fitted: false }, changes);
  stage.dispatchEvent(new Event("view"));
}

function centreOn([x, y, width, height], zoom, fitted = false) {
  const [across, down] = middle();
  moved({
    zoom,
    left: across - (x + width / 2) * zoom,
    top: down - (y + height / 2) * zoom,
    fitted,
  });
}

export function fit() {
  if (state.picture?.bitmap) centreOn(wholeImage(), zoomToFit(wholeImage()), true);
}

export const pan = (dx, dy) => moved({ left: view.left + dx, top: view.top + dy });

export function zoomBy(factor, [x, y] = middle()) {
  if (!state.picture?.bitmap) return;
  const zoom = Math.min(MAX_ZOOM, Math.max(zoomToFit(wholeImage()) / 4, view.zoom * factor));
  const ratio = zoom / view.zoom;
  moved({ zoom, left: x - (x - view.left) * ratio, top: y - (y - view.top) * ratio });
}

/** Show an image, and move only if the box is out of view or too small to make out. */
export function reveal(image, box) {
  set({ image });
  wanted = state.picture?.name === image ? null : { image, box };
  if (wanted || !state.picture.bitmap) return;
  const visible = [0, 0, stage.clientWidth, stage.clientHeight];
  const inView = cornersOf(box).every((corner) => holds(visible, toScreen(corner)));
  const [side, roomy] = [Math.min(box[2], box[3]), 0.6 * zoomToFit(box, MAX_ZOOM / 2)];
  if (side * view.zoom < LEGIBLE_PIXELS)
    centreOn(box, Math.min(roomy, (2.5 * LEGIBLE_PIXELS) / side));
  else if (!inView && !view.fitted) centreOn(box, Math.min(view.zoom, roomy));
}

let beforeCloseUp = null;

/** Painting needs a large view of the shape. Leaving the shape brings the earlier view back. */
export function closeUp(painting) {
  const box = editedShape()?.box;
  if (box && painting && !beforeCloseUp) {
    beforeCloseUp = { ...view };
    const zoom = 0.65 * zoomToFit(box, MAX_ZOOM / 2);
    if (zoom > view.zoom) centreOn(box, zoom);
  } else if (!box && beforeCloseUp) {
    if (beforeCloseUp.fitted) fit();
    else moved(beforeCloseUp);
    beforeCloseUp = null;
  }
}

/** The classes that put a note above or below a point, where it does not hide it. */
export function awayFrom(point) {
  const [[x, y], [across, down]] = [toScreen(point), middle()];
  return `${x < across ? "left" : "right"} ${y < 1.2 * down ? "low" : "high"}`;
}

/** A cleared context on which one unit is a CSS pixel. */
export function freshContext(canvas) {
  const size = [stage.clientWidth, stage.clientHeight].map((s) => Math.round(s * devicePixelRatio));
  if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
  const context = canvas.getContext("2d");
  context.reset();
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

/** A function that has `draw` run once before the next frame, and after each change of view. */
export function painter(draw) {
  let frame = null;
  const paint = () => {
    frame ??= requestAnimationFrame(() => {
      frame = null;
      draw();
    });
  };
  stage.addEventListener("view", paint);
  return paint;
}

function drawPicture() {
  const context = freshContext(byId("picture"));
  const { picture, edgeMap } = state;
  if (!picture?.bitmap) return;
  const layer = (bitmap, width, height) => {
    context.imageSmoothingEnabled = (width * view.zoom) / bitmap.width < 3;
    context.imageSmoothingQuality = "high";
    context.drawImage(bitmap, view.left, view.top, width * view.zoom, height * view.zoom);
  };
  layer(picture.bitmap, picture.width, picture.height);
  if (edgeMap?.bitmap) {
    context.globalAlpha = 0.85;
    layer(
      edgeMap.bitmap,
      edgeMap.bitmap.width * edgeMap.step,
      edgeMap.bitmap.height * edgeMap.step,
    );
  }
}

async function fetchPicture(name) {
  const response = await request(address("picture", { name }));
  const [width, height] = response.headers.get("Image-Size").split(" ").map(Number);
  return { width, height, bitmap: await createImageBitmap(await response.blob()) };
}

async function loadPicture() {
  const { image: name, picture: before } = state;
  if (!name) return set({ picture: null });
  const picture = await fetchPicture(name).catch((error) => ({ error: error.message }));
  if (state.image !== name) return;
  set({ picture: { name, ...picture } });
  // Images from one camera keep the view, so that a place can be compared across them.
  if (view.fitted || before?.width !== picture.width || before?.height !== picture.height) fit();
  if (wanted?.image === name) reveal(name, wanted.box);
}

export function startViewer() {
  watch((s) => [s.image, fileNamed(s.image)?.stamp], loadPicture);
  watch((s) => [s.picture, s.edgeMap], painter(drawPicture));
  new ResizeObserver(() => (view.fitted ? fit() : moved({}))).observe(stage);
}
