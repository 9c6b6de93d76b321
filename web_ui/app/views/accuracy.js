/** Runs an evaluation on the library, and shows its main figures and worst examples. */

import { h, redraw } from "../dom.js";
import { templateClip } from "../drawing/clips.js";
import { player } from "../drawing/player.js";
import { fetched, gestures, nameOf, refresh, write } from "../server.js";
import {
  button,
  described,
  emptyState,
  linkButton,
  note,
  pageHeader,
  panel,
  pending,
} from "../ui/controls.js";
import { counted, sentence } from "../ui/words.js";

/** @typedef {{template: number | null, gesture: string | null, answer: string | null, reason: string | null}} Mistake */
/**
 * @typedef {object} Result
 * @property {number} clips
 * @property {string[]} notes
 * @property {{label: string, value: number, unit: string, detail: string}[]} headlines
 * @property {{worst: Mistake[]}[]} scores
 */

const EVALUATION = "/api/evaluation";
const POLL_MS = 400;
const MOST_MISTAKES = 10;
let asked = false;
let running = false;

setInterval(() => running && refresh(EVALUATION), POLL_MS);

async function run() {
  asked = true;
  redraw();
  await write("POST", EVALUATION).finally(() => {
    asked = false;
  });
}

export function accuracyView() {
  const copy = fetched(EVALUATION);
  const { state, stage, done, total, error, stale, result } = copy.data ?? {};
  running = asked || state === "running";
  const runButton = button(result ? "Run again" : "Test my library", run, {
    class: !result && "primary",
    icon: "play",
    disabled: running || !gestures().length,
  });
  const advice = gestures().length
    ? "Each example is taken out in turn, to see whether the others recognise it. Nothing is changed."
    : "Teach a few gestures first, with two or more examples each.";
  return h(
    "div.page",
    null,
    pageHeader(
      "Accuracy",
      "How well your gestures are told apart.",
      result && [
        runButton,
        linkButton("Open the full report", `${EVALUATION}/report`, {
          class: "primary",
          icon: "open",
          target: "_blank",
        }),
      ],
    ),
    !running && error && note("error", sentence(error)),
    running
      ? h(
          "div.empty",
          null,
          h("p.empty-title", null, "Testing…"),
          stage && h("p", null, stage),
          h("progress", { "aria-label": "Progress", max: total || 1, value: total ? done : null }),
        )
      : !copy.data
        ? pending(copy)
        : result
          ? figures(result, stale)
          : emptyState("accuracy", "Not tested yet", advice, runButton),
  );
}

/** @param {Result} result @param {boolean} stale */
function figures({ headlines, notes, scores }, stale) {
  const mistakes = (scores.at(0)?.worst ?? []).slice(0, MOST_MISTAKES);
  const tiles = headlines.map(({ label, value, unit, detail }) =>
    h(
      "li.panel",
      null,
      h(
        "p.figure",
        null,
        value.toLocaleString("en", { maximumSignificantDigits: 3 }),
        h("small", null, unit),
      ),
      described(label, detail),
    ),
  );
  return [
    stale && note("warning", "The library has changed since. Run it again for fresh figures."),
    h("ul.tiles", null, tiles),
    ...notes.map((text) => note("info", sentence(text))),
    mistakes.length > 0 &&
      panel(
        `${counted(mistakes.length, "example")} to look at`,
        h("small", null, "Delete a bad one, or teach more like a good one."),
        h("ul.cards", null, mistakes.map(mistake)),
      ),
  ];
}

/** @param {Mistake} mistake */
function mistake({ template, gesture, answer, reason }) {
  const name = gesture ? nameOf(gesture) : "Not a gesture";
  const outcome = answer ? `Taken for ${nameOf(answer)}` : `Not recognised: ${reason}`;
  return h(
    "li.card",
    null,
    template !== null && player(templateClip(template), name),
    h(
      "div.spread",
      null,
      h(
        "a.described",
        { href: `#/library/${gesture ?? "not-gestures"}` },
        h("strong", null, name),
        h("small", null, outcome),
      ),
    ),
  );
}
