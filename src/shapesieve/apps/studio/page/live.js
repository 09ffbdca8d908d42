// Keep the results in step with the settings: the image on show first, then the others.

import { ask } from "./api.js";
import { fileNamed, filesOf, set, state, watch } from "./state.js";

const PAUSE_MILLISECONDS = 300; // before the other images, so that they do not slow a slider down
const SLOW_MILLISECONDS = 600;
const MOST_IN_FLIGHT = 2;

let inFlight = [];
let pause = null;

/** The request that the settings make, as text. It changes when a file that it uses does. */
function questionNow() {
  const { matching, reading } = state.work;
  const stamps = (names) => names.map((name) => fileNamed(name)?.stamp);
  if (state.mode === "read") {
    return JSON.stringify(["read", { reading }, stamps([reading.reader.name])]);
  }
  const files = matching.shapes.map((shape) => shape.file);
  return files.length ? JSON.stringify(["find", { matching }, stamps(files)]) : null;
}

function isAnswered({ name, stamp }) {
  const answers = (other) =>
    other?.question === state.question &&
    other.stamp === stamp &&
    (other.shown || name !== state.image);
  return answers(state.results.get(name)) || inFlight.some((j) => j.name === name && answers(j));
}

async function run({ name, stamp }) {
  const job = { name, stamp, question: state.question, mode: state.mode, start: performance.now() };
  job.shown = name === state.image; // outlines are large, so only the image on show gets them
  const [path, body] = JSON.parse(job.question);
  const timer = setTimeout(advance, SLOW_MILLISECONDS + 10);
  inFlight.push(job);
  const answer = await ask(path, { ...body, image: name, outlines: job.shown });
  inFlight = inFlight.filter((other) => other !== job);
  clearTimeout(timer);
  // While a slider moves, an answer that is slightly old is better than none.
  const overtaken = state.results.get(name)?.start > job.start && job.question !== state.question;
  if (state.question && job.mode === state.mode && !overtaken) {
    set({ results: new Map(state.results).set(name, { ...answer, ...job }) });
  }
  advance();
}

function advance() {
  const isSlow = (job) => performance.now() - job.start > SLOW_MILLISECONDS;
  const forShown = inFlight.filter((job) => job.name === state.image);
  set({ slow: forShown.some(isSlow) });
  if (!state.question) return;
  const shown = fileNamed(state.image);
  if (shown && !isAnswered(shown)) {
    if (inFlight.length < MOST_IN_FLIGHT && forShown.every(isSlow)) run(shown);
  } else if (!pause && !inFlight.length) {
    const next = filesOf("image").find((file) => !isAnswered(file));
    if (next) run(next);
  }
}

function restart() {
  const question = questionNow();
  if (question !== state.question) {
    set({ question, chosen: state.mode === "find" ? null : state.chosen });
    if (!question) set({ results: new Map() });
    clearTimeout(pause);
    pause = setTimeout(() => ((pause = null), advance()), PAUSE_MILLISECONDS);
  }
  advance();
}

export function switchMode(mode) {
  if (mode === state.mode) return;
  const tool = mode === "find" && !state.work.matching.shapes.length ? "box" : "move";
  set({ mode, tool, results: new Map(), chosen: null, tab: "results", level: null });
  set({ edgeStep: null, sort: { column: null } });
}

export function startLive() {
  watch((s) => [s.mode, s.work.matching, s.work.reading, s.folder, s.image], restart);
}
