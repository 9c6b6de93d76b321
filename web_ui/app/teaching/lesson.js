/** A lesson is one gesture and the takes of it that are not saved yet. */

import { redraw } from "../dom.js";
import { client, write } from "../server.js";
import { identify } from "./identity.js";

/** @import { Take } from "../types.js" */
/** @typedef {Take & {keep: boolean}} Draft */
/**
 * @typedef {object} Lesson
 * @property {string} name As typed.
 * @property {"motion" | "pose"} kind For a new gesture.
 * @property {Draft[]} takes
 * @property {string} [move] What the demo's performer does for each take.
 */

/** @returns {Lesson} */
export const newLesson = (name = "") => ({ name, kind: "motion", takes: [] });

/** @param {Lesson} lesson */
export const kindOf = (lesson) => identify(lesson.name).known?.kind ?? lesson.kind;

/** @param {Take} take @returns {Draft} */
export const draft = (take) => ({ ...take, keep: true });

/** @param {Draft} take */
export const isKept = (take) => take.keep && !take.problem;

/** @param {Lesson} lesson @param {object} source @param {AbortSignal} [signal] @returns {Promise<Take>} */
export function requestTake(lesson, source, signal) {
  const gesture = lesson.name.trim() ? identify(lesson.name).id : undefined;
  return client.request("POST", "/api/takes", { ...source, gesture, kind: kindOf(lesson) }, signal);
}

/** @param {Take} take */
const spanOf = ({ id, start, end }) => ({ take: id, start, end });

/** Ask again what is amiss, after a trim or a new name. @param {Lesson} lesson @param {Draft} take */
export async function recheck(lesson, take) {
  const asked = () => JSON.stringify([spanOf(take), lesson.name, lesson.kind]);
  const before = asked();
  const { warnings, problem } = await requestTake(lesson, spanOf(take)).catch((error) => ({
    warnings: [],
    problem: error.message,
  }));
  if (asked() === before) Object.assign(take, { warnings, problem });
  redraw();
}

/**
 * Store the kept takes. Each leaves the lesson once stored, so a second try adds none twice.
 * @param {Lesson} lesson
 * @returns {Promise<{name: string, count: number, undo: () => Promise<unknown>}>}
 */
export async function save(lesson) {
  const { id, name, known } = identify(lesson.name);
  const details = { name, kind: kindOf(lesson) };
  /** @type {number[]} */
  const stored = [];
  for (const take of lesson.takes.filter(isKept)) {
    const template = await write("POST", `/api/gestures/${id}/templates`, {
      ...spanOf(take),
      ...details,
    });
    stored.push(template.id);
    lesson.takes = lesson.takes.filter((other) => other !== take);
  }
  const made = known ? stored.map((each) => `/api/templates/${each}`) : [`/api/gestures/${id}`];
  return {
    name,
    count: stored.length,
    undo: () => Promise.all(made.map((path) => write("DELETE", path))),
  };
}
