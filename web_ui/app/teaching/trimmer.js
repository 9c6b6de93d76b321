/** A timeline that shows when a take moves, and chooses a span of it. */

import { h, redraw } from "../dom.js";
import { framesOf, speedsOf } from "../drawing/clips.js";
import { field, numberInput } from "../ui/controls.js";

/** @import { Clip, Take } from "../types.js" */

const COLUMNS = 240;
const SHORTEST_SECONDS = 0.1;
const MOVING_METRES_A_SECOND = 0.2;
const PAUSE_SECONDS = 0.5;
const DRAG_PIXELS = 6;

/** @type {WeakMap<Clip, {outline: string, bursts: number[][]}>} */
const studied = new WeakMap();

/** The outline of a clip's speed, and its bursts of movement as [start, end]. @param {Clip} clip */
export function activityOf(clip) {
  const known = studied.get(clip);
  if (known) return known;
  const { times } = clip;
  const [first, last] = [times[0], times[times.length - 1]];
  /** @type {Map<number, number>} */
  const columns = new Map();
  /** @type {number[][]} */
  const bursts = [];
  const speeds = speedsOf(framesOf(clip));
  // A jittery sensor is never quite still.
  const jitter = speeds.toSorted((a, b) => a - b)[Math.floor(speeds.length / 10)];
  speeds.forEach((speed, index) => {
    const time = times[index];
    const column = Math.round((COLUMNS * (time - first)) / (last - first || 1));
    columns.set(column, Math.max(columns.get(column) ?? 0, speed));
    if (speed < MOVING_METRES_A_SECOND + jitter) return;
    const burst = bursts.at(-1);
    const [start, end] = [
      Math.max(time - PAUSE_SECONDS / 2, first),
      Math.min(time + PAUSE_SECONDS / 2, last),
    ];
    if (burst && start <= burst[1]) burst[1] = end;
    else bursts.push([start, end]);
  });
  const peak = Math.max(...columns.values(), 1);
  const points = [...columns].map(
    ([column, speed]) => `L${column} ${(0.97 - 0.85 * (speed / peak)).toFixed(3)}`,
  );
  const activity = { outline: `M0 1${points.join("")}V1z`, bursts };
  studied.set(clip, activity);
  return activity;
}

/** @param {Take} take Its `start` and `end` are changed in place. @param {() => unknown} settled */
export function trimmer(take, settled) {
  const { outline, bursts } = activityOf(take.clip);
  const first = take.clip.times[0];
  const last = take.clip.times[take.clip.times.length - 1];
  const length = last - first;

  /** @param {"start" | "end"} edge @param {number} time */
  function move(edge, time) {
    const [low, high] =
      edge === "start"
        ? [first, take.end - SHORTEST_SECONDS]
        : [take.start + SHORTEST_SECONDS, last];
    take[edge] = Math.min(Math.max(time, low), high);
    redraw();
  }

  /** A drag chooses a span; a click chooses the burst under it.
   * @param {PointerEvent & {currentTarget: SVGElement}} down */
  function choose(down) {
    const track = down.currentTarget;
    const { left, width } = track.getBoundingClientRect();
    /** @param {PointerEvent} event */
    const timeAt = ({ clientX }) =>
      first + length * Math.min(Math.max((clientX - left) / width, 0), 1);
    const from = timeAt(down);
    /** @param {PointerEvent} event */
    const follow = (event) => {
      const span =
        Math.abs(event.clientX - down.clientX) > DRAG_PIXELS
          ? [from, timeAt(event)].sort((a, b) => a - b)
          : bursts.find(([start, end]) => start <= from && from <= end);
      if (span) [take.start, take.end] = span;
      redraw();
    };
    track.setPointerCapture(down.pointerId);
    track.onpointermove = follow;
    track.onlostpointercapture = () => {
      track.onpointermove = null;
      settled();
    };
    follow(down);
  }

  /** @param {"start" | "end"} edge */
  const seconds = (edge) => Number((take[edge] - first).toFixed(2));
  /** @param {"start" | "end"} edge */
  const handle = (edge) =>
    h("input", {
      type: "range",
      min: 0,
      max: length,
      step: "any",
      "aria-label": `Trim the ${edge}`,
      ".value": String(seconds(edge)),
      oninput: ({ target }) => move(edge, first + target.valueAsNumber),
      onchange: settled,
    });
  /** @param {string} label @param {"start" | "end"} edge */
  const exact = (label, edge) =>
    field(
      label,
      numberInput(
        seconds(edge),
        (value) => {
          move(edge, first + value);
          settled();
        },
        { min: 0, step: "any" },
      ),
    );

  const style = { "--from": `${seconds("start") / length}`, "--to": `${seconds("end") / length}` };
  const shape = { viewBox: `0 0 ${COLUMNS} 1`, preserveAspectRatio: "none", "aria-hidden": true };
  return h(
    "div.trimmer",
    null,
    h(
      "div.track",
      { style },
      h("svg", { ...shape, onpointerdown: choose }, h("path", { d: outline })),
      h("i"),
      handle("start"),
      handle("end"),
    ),
    h(
      "div.spread",
      null,
      exact("From", "start"),
      h("small", null, `${(take.end - take.start).toFixed(1)} s`),
      exact("To", "end"),
    ),
  );
}
