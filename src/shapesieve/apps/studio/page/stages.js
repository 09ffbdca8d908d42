// The way through the search: the image's edge maps, and the survivors at each level.

import { ask } from "./api.js";
import { button, fault, note, switcher, table } from "./controls.js";
import { h } from "./dom.js";
import { resultOf, set, state, watch } from "./state.js";

const PLACED_LEVELS = ["coarse", "finest"];
const count = (number) => number?.toLocaleString("en");

/** Fetch a layer once the search has settled, and drop the answer if it is no longer wanted. */
function follow(name, choice, load) {
  const inputs = (s) => [choice(s), s.image, resultOf(s.image)];
  watch(inputs, async () => {
    const asked = inputs(state);
    if (!asked[0] || !asked[2]?.items) return set({ [name]: null });
    const layer = await load({ matching: state.work.matching, image: state.image });
    if (inputs(state).every((value, index) => value === asked[index])) set({ [name]: layer });
  });
}

async function loadEdgeMap(body) {
  const { picture, ...map } = await ask("edges", { ...body, step: state.edgeStep });
  if (!picture) return map;
  const bitmap = Object.assign(new Image(), { src: picture });
  await bitmap.decode();
  return { ...map, bitmap };
}

function showButton({ name }) {
  const shown = state.level === name;
  return (
    PLACED_LEVELS.includes(name) &&
    button(shown ? "Hide" : "Show where", () => set({ level: shown ? null : name }), {
      class: "link",
      "aria-label": `${shown ? "Hide" : "Show"} the ${name} survivors`,
    })
  );
}

export function stagesTab(result) {
  const steps = state.edgeMap?.steps ?? [1];
  const sizes = steps.map((step) => [step, step === 1 ? "Full size" : `1/${step}`]);
  const choose = (edgeStep) => set({ edgeStep });
  const columns = [
    { title: "Level", cell: ({ name }) => name },
    { title: "Tests", numeric: true, cell: ({ tests }) => count(tests) },
    { title: "Survivors", numeric: true, cell: ({ survivors }) => count(survivors) },
    { title: "", cell: showButton },
  ];
  const levels = [...result.levels, { name: "accepted", survivors: result.items.length }];
  return h(
    "div.columns",
    null,
    h("div", null, table(columns, levels), fault(state.survivors?.error)),
    h(
      "div.stack",
      null,
      h("strong", null, "Edge map"),
      switcher(
        "Edge map",
        [[null, "Off"], ...sizes],
        state.edgeMap?.step ?? state.edgeStep,
        choose,
      ),
      note("The search starts on a small map, and refines its survivors on the larger ones."),
      fault(state.edgeMap?.error),
    ),
  );
}

export function startStages() {
  follow("edgeMap", (s) => s.edgeStep, loadEdgeMap);
  follow(
    "survivors",
    (s) => Boolean(s.level),
    (body) => ask("survivors", body),
  );
}
