// Learning from the corrections, and the accuracy before and after.

import { get, post } from "./api.js";
import { button, checkField, counted, group, note, table } from "./controls.js";
import { h } from "./dom.js";
import { complain } from "./messages.js";
import { fileNamed, set, state, watch } from "./state.js";
import { edit } from "./work.js";

const POLL_MILLISECONDS = 400;
const percent = (share) => `${Math.round(100 * share)}%`;
const usable = () => state.work.corrections.filter(({ text, image }) => text && fileNamed(image));

let polling = false;

/** The server does the long jobs, so one that began before a reload is picked up here too. */
async function followActivity() {
  if (polling) return;
  polling = true;
  try {
    do {
      const activity = await get("activity");
      set({ activity });
      if (activity.lesson || activity.error) await finish(activity);
      await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    } while (state.activity.learning || state.slow);
  } finally {
    polling = false;
    set({ activity: {} });
  }
}

async function finish({ lesson, error }) {
  const use = (work) => {
    work.lesson = lesson;
    Object.assign(work.reading, { reader: lesson.base, learned: lesson.file });
  };
  if (error) complain(new Error(error));
  if (error || (await edit(use))) await post("end-learning");
}

async function learn() {
  const { work, useLeftOut } = state;
  await post("learn", { reading: work.reading, corrections: usable(), use_left_out: useLeftOut });
  set({ activity: { learning: true, stage: "starting" } });
  followActivity();
}

export const progress = ({ stage, done, total }) =>
  stage &&
  h(
    "div.stack",
    { role: "status" },
    h("progress", total ? { max: total, value: done } : { key: "unknown" }),
    h("span.note", null, `${stage[0].toUpperCase()}${stage.slice(1)}…`),
  );

function accuracyTable({ before, after, left_out, texts_shared }) {
  if (!before) return note("Nothing was left out to measure on: that takes two images.");
  const columns = [
    { title: "Right", cell: ([title]) => title },
    { title: "Before", numeric: true, cell: ([, name]) => percent(before[name]) },
    { title: "After", numeric: true, cell: ([, name]) => h("strong", null, percent(after[name])) },
  ];
  const rows = [
    ["Lines", "strings"],
    ["Characters", "characters"],
  ];
  return [
    table(columns, rows),
    note(
      `Measured on ${counted(left_out.length, "image")} left out of the learning.`,
      left_out.length < 10 && " So few give only a rough idea.",
      texts_shared && " They repeat texts that were learned, so new texts may do worse.",
    ),
  ];
}

function lessonPanel(lesson) {
  const use = (on) =>
    edit(({ reading }) =>
      Object.assign(reading, { reader: lesson.base, learned: on ? lesson.file : null }),
    );
  const doubt = ({ image, text, reason }) =>
    note(
      button(image, () => set({ image }), { class: "link" }),
      ` is marked “${text}”, ${reason}.`,
    );
  return group(
    `Learned from ${counted(lesson.learned_from, "line")}`,
    accuracyTable(lesson),
    checkField("Use the learned reader", null, Boolean(state.work.reading.learned), use),
    lesson.doubts.length > 0 && [h("strong", null, "Check these"), lesson.doubts.map(doubt)],
  );
}

export function learningPanel() {
  const { activity, work } = state;
  const [lines, images] = [usable().length, new Set(usable().map(({ image }) => image)).size];
  const stop = () => post("end-learning");
  return [
    group(
      "Learn",
      note("In the table, type over wrong readings and confirm right ones. Enter does both."),
      h("p", null, `${counted(lines, "line")} checked, in ${counted(images, "image")}`),
      checkField(
        "After measuring, learn from all",
        "A quarter of the images are left out to measure on. This learns again with them too",
        state.useLeftOut,
        (useLeftOut) => set({ useLeftOut }),
      ),
      work.reading.scan.angle &&
        note("Only text within 15° of level is learned from and measured."),
      activity.learning && progress(activity),
      activity.learning
        ? button("Stop learning", stop)
        : button("Learn from the checked lines", learn, { class: "primary", disabled: !lines }),
    ),
    work.lesson && lessonPanel(work.lesson),
  ];
}

export function startLearning() {
  watch(
    (s) => [s.mode, s.slow],
    () => state.mode === "read" && followActivity(),
  );
}
