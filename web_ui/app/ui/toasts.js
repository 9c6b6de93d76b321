/** Short messages about what just happened, some with an undo. */

import { h, redraw } from "../dom.js";
import { button, iconButton } from "./controls.js";
import { sentence } from "./words.js";

/** @typedef {{id: number, text: string, tone?: string, undo?: () => Promise<unknown>}} Toast */

const MOST = 3;
/** @type {Toast[]} */
let shown = [];
let lastId = 0;

/** @param {string} text @param {Pick<Toast, "tone" | "undo">} [options] */
export function toast(text, options = {}) {
  const added = { id: ++lastId, text, ...options };
  // An older message stays only for the sake of its undo.
  shown = [...shown.filter((each) => each.undo), added].slice(-MOST);
  setTimeout(() => dismiss(added), options.undo || options.tone ? 15000 : 5000);
  redraw();
}

/** Show why something failed, unless the user called it off. @param {any} error */
export function report(error) {
  if (error.name !== "AbortError") toast(sentence(error.message), { tone: "error" });
}

/** @param {Toast | undefined} [which] By default, the newest that can be undone. */
export function undo(which = shown.findLast((each) => each.undo)) {
  if (!which?.undo) return;
  dismiss(which);
  which.undo().then(() => toast("Undone."), report);
}

/** @param {Toast} which */
function dismiss(which) {
  shown = shown.filter((each) => each !== which);
  redraw();
}

export function clearToasts() {
  shown = [];
}

export const toasts = () =>
  h(
    "div.toasts",
    { role: "status" },
    shown.map((each) =>
      h(
        "div.toast",
        { key: each.id, class: each.tone },
        h("span", null, each.text),
        each.undo &&
          button("Undo", () => undo(each), {
            icon: "undo",
            class: "small",
            "aria-keyshortcuts": "U",
          }),
        iconButton("close", "Dismiss", () => dismiss(each)),
      ),
    ),
  );
