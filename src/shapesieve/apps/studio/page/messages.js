// Messages that appear over the page. An error stays until it is dismissed.

import { iconButton } from "./controls.js";
import { byId, h, render } from "./dom.js";
import { set, state, watch } from "./state.js";

const NOTICE_MILLISECONDS = 4000;

function show(message) {
  set({ messages: [...state.messages.filter(({ text }) => text !== message.text), message] });
  return () => dismiss(message);
}

function dismiss(message) {
  set({ messages: state.messages.filter((other) => other !== message) });
}

export const tell = (text) => setTimeout(show({ text }), NOTICE_MILLISECONDS);
export const complain = (error) => void show({ text: error.message, bad: true });

export function startMessages() {
  const line = (message) =>
    h(
      "div.message",
      { class: message.bad && "bad" },
      h("span", null, message.text),
      iconButton("close", "Dismiss", () => dismiss(message)),
    );
  watch(
    (s) => [s.messages],
    () => render(byId("messages"), state.messages.map(line)),
  );
  addEventListener("unhandledrejection", (event) => complain(event.reason));
}
