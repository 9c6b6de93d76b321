/** Teaching from what has already happened: a file, or the last seconds in front of the sensor. */

import { h } from "../dom.js";
import { currentSensor } from "../scene.js";
import { client, status } from "../server.js";
import { button, field, form, note, waiting } from "../ui/controls.js";
import { openDialog } from "../ui/dialog.js";
import { sentence } from "../ui/words.js";
import { draft, newLesson, recheck, requestTake } from "./lesson.js";
import { reviewSpan } from "./review.js";
import { activityOf } from "./trimmer.js";

/** @import { Lesson } from "./lesson.js" */

/** A longer recording is taken to hold several gestures, and its first is offered. */
const LONGEST_WHOLE_SECONDS = 8;

/** What a file may leave open: the API's name, a label and a hint. */
const READING_OPTIONS = [
  ["person", "Person", "An id in the file"],
  ["fps", "Rate", "Frames a second"],
  ["units", "Units", "m, cm or mm"],
  ["axes", "Axes", "Such as z-up"],
];

export async function pickMissed() {
  const lesson = newLesson();
  const seconds = status().history_seconds;
  const take = draft(
    await requestTake(lesson, { last_seconds: seconds, sensor: currentSensor()?.name }),
  );
  [take.start, take.end] = activityOf(take.clip).bursts.at(-1) ?? [take.start, take.end];
  lesson.takes = [take];
  await recheck(lesson, take);
  reviewSpan(lesson, `Pick it from the last ${seconds} seconds`, () => []);
}

/** @param {File} file @param {Lesson} [lesson] @param {Record<string, string>} [options] */
export async function openRecording(file, lesson = newLesson(), options = {}) {
  const stop = new AbortController();
  const title = `Teach from ${file.name}`;
  openDialog({ closed: () => stop.abort(), view: () => ({ title, body: waiting("Reading…") }) });
  const reading = () => readingOptions(options, (changed) => openRecording(file, lesson, changed));
  const query = new URLSearchParams({ filename: file.name, ...options });
  try {
    const take = draft(await client.request("POST", `/api/takes/file?${query}`, file, stop.signal));
    lesson.takes = [take];
    if (take.end - take.start > LONGEST_WHOLE_SECONDS) {
      [take.start, take.end] = activityOf(take.clip).bursts.at(0) ?? [take.start, take.end];
    }
    await recheck(lesson, take);
    stop.signal.throwIfAborted();
    const notes = take.notes.map((text) => note("info", inOurWords(text)));
    reviewSpan(lesson, title, () => [
      ...notes,
      h("details", null, h("summary", null, "Read it another way"), reading()),
    ]);
  } catch (error) {
    if (stop.signal.aborted) return;
    const cause = note("error", inOurWords(/** @type {Error} */ (error).message));
    openDialog({
      view: () => ({
        title,
        body: [
          cause,
          h("p.muted", null, "Choose another file, or say below what this one leaves open."),
          reading(),
        ],
      }),
    });
  }
}

/** The readers' messages name command-line options; here those are fields. @param {string} message */
const inOurWords = (message) =>
  READING_OPTIONS.reduce(
    (text, [name, label]) => text.replaceAll(`--${name}`, `“${label}” below`),
    sentence(message),
  );

/** @param {Record<string, string>} options @param {(options: Record<string, string>) => void} retry */
function readingOptions(options, retry) {
  const fields = READING_OPTIONS.map(([name, label, hint]) =>
    field(label, h("input", { name, value: options[name], placeholder: "automatic" }), hint),
  );
  /** @param {FormData} values */
  const filledIn = (values) =>
    [...values].filter(([, value]) => value).map(([name, value]) => [name, `${value}`]);
  return form(
    (values) => retry(Object.fromEntries(filledIn(values))),
    { class: "stack" },
    h("div.fields.narrow", null, fields),
    h("div.row", null, button("Read again", null)),
  );
}
