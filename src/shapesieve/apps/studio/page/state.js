// Everything that the page shows. Values are replaced, never changed, so watchers compare identity.

export const state = {
  folder: { name: "", files: [] },
  work: null,
  canUndo: false,
  canRedo: false,
  mode: "find",
  image: null,
  picture: null,
  tool: "move",
  brush: 14,
  shape: null, // the index of the one being edited
  previews: new Map(),
  question: null, // what `results` should answer; a result for another question is stale
  results: new Map(),
  slow: false,
  chosen: null,
  tab: "results",
  everyImage: false,
  sort: { column: null, descending: false },
  explanation: null,
  edgeStep: null,
  edgeMap: null,
  level: null,
  survivors: null,
  analysis: null,
  activity: {},
  useLeftOut: false,
  saving: null,
  messages: [],
};

const watchers = [];
let scheduled = false;

export function set(changes) {
  Object.assign(state, changes);
  if (scheduled) return;
  scheduled = true;
  queueMicrotask(() => {
    scheduled = false;
    for (const watcher of watchers) watcher();
  });
}

/** Call `action` whenever one of the values that `select` lists is another. */
export function watch(select, action) {
  let seen = null;
  watchers.push(() => {
    const values = select(state);
    if (seen?.every((value, index) => value === values[index])) return;
    seen = values;
    action();
  });
}

export const filesOf = (kind) => state.folder.files.filter((file) => file.kind === kind);
export const fileNamed = (name) => state.folder.files.find((file) => file.name === name);

/** The options of `find` or of `read`, as the mode has it. */
export const searchOptions = (work) =>
  state.mode === "find" ? work.matching.search : work.reading.scan;

/** An image's result for the present settings, if it has come. */
export function resultOf(image) {
  const result = state.results.get(image);
  return result?.question === state.question ? result : undefined;
}

/** The shape being edited, if it was taught from the image on show. */
export function editedShape() {
  const shape = state.mode === "find" ? state.work.matching.shapes[state.shape] : null;
  return shape?.kind === "taught" && shape.image === state.image ? shape : null;
}
