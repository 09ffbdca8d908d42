// Keyboard shortcuts.

import { stepImage } from "./images.js";
import { repaint } from "./overlay.js";
import { openSaving } from "./saving.js";
import { set, state } from "./state.js";
import { ZOOM_STEP } from "./toolbar.js";
import { activeTool, isAvailable, sketch, TOOLS } from "./tools.js";
import { fit, zoomBy } from "./viewer.js";
import { redo, undo } from "./work.js";

const PLAIN = {
  "+": () => zoomBy(ZOOM_STEP),
  "=": () => zoomBy(ZOOM_STEP),
  "-": () => zoomBy(1 / ZOOM_STEP),
  0: fit,
  arrowleft: () => stepImage(-1),
  arrowright: () => stepImage(1),
  escape: () => set({ tool: "move", shape: null, explanation: null, chosen: null }),
};

function actionFor({ key: pressed = "", target, ctrlKey, metaKey, shiftKey, altKey }) {
  const key = pressed.toLowerCase();
  const typing = target.matches("input[type=text], input[type=number]");
  if (state.saving || altKey) return null;
  if (ctrlKey || metaKey) {
    if (key === "s") return () => (target.blur(), openSaving());
    return typing ? null : { z: shiftKey ? redo : undo, y: redo }[key];
  }
  if (typing) return key === "enter" && !target.closest("tr") && (() => target.blur());
  if (target.matches("select") || (target.matches("input") && key.startsWith("arrow"))) return null;
  if (sketch.polygon.length && key === "enter") return activeTool().finish;
  if (sketch.polygon.length && key === "backspace") return () => sketch.polygon.pop();
  const tool = Object.keys(TOOLS).find((id) => TOOLS[id].key === key && isAvailable(TOOLS[id]));
  return tool ? () => set({ tool }) : PLAIN[key];
}

export function startKeys() {
  addEventListener("keydown", (event) => {
    const action = actionFor(event);
    if (!action) return;
    event.preventDefault();
    action();
    repaint();
  });
}
