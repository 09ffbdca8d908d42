// Why a shape was missed at a clicked place, and the change that would let it through.

import { ask } from "./api.js";
import { button, fixed, iconButton } from "./controls.js";
import { h } from "./dom.js";
import { setPose, setSearch } from "./settings.js";
import { set, state, watch } from "./state.js";
import { awayFrom } from "./viewer.js";

const TITLES = {
  region: "Outside the region",
  count: "Over the count",
  range: "Outside the ranges",
  search: "Lost in the search",
  score: "Score too low",
  chance: "Could be chance",
  colour: "Another colour",
  competition: "Lost to a better match",
  clutter: "Too much clutter",
};

export async function explainAt(at) {
  const pending = { at, pending: true };
  set({ explanation: pending });
  const answer = await ask("explain", { matching: state.work.matching, image: state.image, at });
  if (state.explanation === pending) set({ explanation: { at, ...answer } });
}

function widening({ angle, scale, mirrored }) {
  const { poses } = state.work.matching;
  const [[from, to], [small, large]] = [poses.angle, poses.scale];
  const turn = (degrees) => ((degrees % 360) + 360) % 360;
  const [beyond, before] = [turn(angle - to), turn(from - angle)];
  if (to - from < 360 && turn(angle - from) > turn(to - from) + 1 && before > 1) {
    const step = (degrees) => 5 * Math.ceil(degrees / 5 + 0.5);
    const range = beyond < before ? [from, to + step(beyond)] : [from - step(before), to];
    return [`Set the angle to ${range.join(" to ")}`, () => setPose("angle")(range)];
  }
  if (scale < small / 1.02 || scale > large * 1.02) {
    const [low, high] = [Math.floor(19.6 * scale) / 20, Math.ceil(20.4 * scale) / 20];
    const range = [Math.min(small, low), Math.max(large, high)];
    return [`Set the scale to ${range.join(" to ")}`, () => setPose("scale")(range)];
  }
  if (mirrored && !poses.mirror) return ["Look for mirror images", () => setPose("mirror")(true)];
  return ["Allow any polarity", () => setPose("polarity")("any")];
}

function remedy({ stage, candidate }) {
  if (stage === "range") return widening(candidate);
  if (stage === "region") return ["Clear the region", () => setSearch("region")(null)];
  if (stage === "count") return ["Keep all matches", () => setSearch("max_matches")(null)];
  if (stage !== "score" || candidate.score < 0.35) return null;
  const least = Math.floor(100 * candidate.score - 3) / 100;
  return [`Set min score to ${least}`, () => setSearch("min_score")(least)];
}

export function explanationCard() {
  const { pending, error, stage, reason, candidate } = state.explanation;
  const title = TITLES[stage] ?? (candidate ? "Not a miss" : "Nothing like it here");
  const pose = candidate && `${candidate.label} at ${fixed(candidate.angle, 0)}°: `;
  const change = stage && remedy(state.explanation);
  return h(
    "div.card.explanation",
    { role: "status", class: awayFrom(state.explanation.at) },
    h(
      "div.grow",
      null,
      pending ? "Searching here with every rule loosened…" : error,
      stage && [h("strong", null, title), h("p", null, pose, reason, ".")],
      change && button(...change),
    ),
    iconButton("close", "Close the explanation", () => set({ explanation: null })),
  );
}

export function startExplanation() {
  watch(
    (s) => [s.image, s.question],
    () => set({ explanation: null }),
  );
}
