// Edits to the work. Each shows at once, and is then sent to the server, which keeps the history.

import { get, post } from "./api.js";
import { complain } from "./messages.js";
import { set, state } from "./state.js";

let revision = null;
let queue = Promise.resolve();
let waiting = 0;
let unsaved = false;
let adoptions = 0;
let era = 0; // edits made before another tab's work was adopted must not be sent after it

/** `fresh`, with each part that equals that of `old` being the old object. */
function sharing(old, fresh) {
  if (JSON.stringify(old) === JSON.stringify(fresh)) return old;
  if (old && fresh && typeof fresh === "object") {
    for (const key of Object.keys(fresh)) fresh[key] = sharing(old[key], fresh[key]);
  }
  return fresh;
}

function note(snapshot) {
  revision = snapshot.revision;
  unsaved = false;
  set({ canUndo: snapshot.can_undo, canRedo: snapshot.can_redo });
}

function adopt(snapshot) {
  note(snapshot);
  adoptions += 1;
  const work = sharing(state.work, snapshot.work);
  const renumbered = work.matching.shapes.length !== state.work?.matching.shapes.length;
  set({ work, shape: renumbered ? null : state.shape });
}

export const loadWork = async () => adopt(await get("work"));

function inTurn(step) {
  const own = era;
  waiting += 1;
  queue = queue
    .then(() => own === era && step())
    .catch(async (error) => {
      complain(error);
      if (error.status !== 409) return;
      await loadWork();
      era += 1;
    })
    .catch(complain)
    .finally(() => (waiting -= 1));
  return queue;
}

/** Show a change without making it a step to undo, as while a slider moves. */
export function tryOut(change) {
  const draft = structuredClone(state.work);
  change(draft);
  set({ work: sharing(state.work, draft) });
}

/** Resolves to whether the change was stored. */
export async function edit(change) {
  tryOut(change);
  const [work, adoptedBefore] = [state.work, adoptions];
  let stored = false;
  await inTurn(async () => {
    unsaved = true;
    const snapshot = await post("work", { work, revision });
    stored = true;
    // An undo that was still on its way has replaced this edit on the page.
    (adoptions === adoptedBefore ? note : adopt)(snapshot);
  });
  return stored;
}

export const undo = () => inTurn(async () => adopt(await post("undo", { revision })));
export const redo = () => inTurn(async () => adopt(await post("redo", { revision })));

addEventListener("beforeunload", (event) => (waiting || unsaved) && event.preventDefault());
