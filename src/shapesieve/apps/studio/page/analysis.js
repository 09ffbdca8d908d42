// The verdicts of `analyze`: how well each class can be found and told apart.

import { ask } from "./api.js";
import { button, counted, fault, fixed, note, table } from "./controls.js";
import { h } from "./dom.js";
import { filesOf, resultOf, set, state } from "./state.js";

const COLUMNS = [
  { title: "Class", cell: ({ label }) => h("span.name", null, label) },
  {
    title: "Verdict",
    cell: ({ verdict }) =>
      h("span.badge", { class: verdict === "reliable" ? "good" : "warn" }, verdict),
  },
  {
    title: "Symmetry",
    cell: ({ symmetry }) => ["round", "none"][symmetry] ?? `${symmetry}-fold`,
  },
  {
    title: "Most like",
    help: "The class and angle that share most outline with it, and that share",
    cell: ({ label, rival, rival_angle, similarity }) =>
      `${rival === label ? "itself" : rival} at ${fixed(rival_angle, 0)}° (${fixed(similarity, 2)})`,
  },
  {
    title: "Points",
    help: "Edge points that it offers, and that it needs to rule out clutter",
    cell: ({ on_offer, needed_in_clutter }) => `has ${on_offer}, needs ${needed_in_clutter}`,
  },
  {
    title: "Trials",
    help: "Copies pasted into the images that got the right label",
    cell: ({ found, trials }) => `${found} of ${trials}`,
  },
  { title: "Advice", cell: ({ advice }) => h("span.prose", null, advice) },
];

export async function analyze() {
  const { question, work } = state;
  if (!question || state.analysis?.pending || state.analysis?.question === question) return;
  const others = filesOf("image").filter(
    ({ name }) => name !== state.image && resultOf(name)?.items,
  );
  const images = [state.image, ...others.map(({ name }) => name)];
  set({ analysis: { pending: true } });
  set({ analysis: { question, ...(await ask("analyze", { matching: work.matching, images })) } });
}

export function analysisTab() {
  const { pending, question, error, classes, images } = state.analysis ?? {};
  if (pending) return h("p.empty", null, "Comparing the classes and running trials…");
  if (question !== state.question) {
    return h("p.empty", null, "The model has changed. ", button("Analyze it", analyze));
  }
  if (error) return fault(error);
  return [table(COLUMNS, classes), note(`Clutter was measured in ${counted(images, "image")}.`)];
}
