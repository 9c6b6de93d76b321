/** <clip-player> loops a clip, with the path of whatever moves most. */

import { h } from "../dom.js";
import { client } from "../server.js";
import { framesOf, limbPaths } from "./clips.js";
import {
  centreOf,
  coloursOf,
  distance,
  drawFigure,
  drawPath,
  drawTrail,
  isTracked,
} from "./figure.js";
import { Surface } from "./surface.js";

/** @import { Props } from "../dom.js" */
/** @import { Clip } from "../types.js" */
/** @import { Frame } from "./clips.js" */

const PAUSE_SECONDS = 0.6;
const TRAIL_FRAMES = 12;
const RETRY_MS = 3000;
const TRAVEL_METRES = 0.15;
// Seen a little from the side, so that a push towards the sensor shows.
const [COS, SIN] = [Math.cos(0.35), Math.sin(0.35)];
const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");

/**
 * @param {Clip | string} source A clip, or the path of one, fetched when it scrolls into view.
 * @param {string} label
 * @param {Props} [props] `.start` and `.end` trim it; `.still` shows one frame.
 */
export const player = (source, label, props) =>
  h("clip-player.screen", { role: "img", "aria-label": label, ".source": source, ...props });

class ClipPlayer extends Surface {
  /** @type {Clip | string} */
  source = "";
  start = -Infinity;
  end = Infinity;
  still = false;
  /** @type {{source?: Clip | string, clip?: Clip, start?: number, end?: number}} */
  #cut = {};
  /** @type {ReturnType<typeof compose> | undefined} */
  #shot;
  #began = 0;
  #index = -1;

  /** @param {number} now */
  tick(now) {
    this.#follow(now);
    if (!this.#shot) return;
    const { frames, telling } = this.#shot;
    const [first, last] = [frames[0].time, frames[frames.length - 1].time];
    const time = first + (((now - this.#began) / 1000) % (last - first + PAUSE_SECONDS));
    const playing = frames.findLastIndex((frame) => frame.time <= time);
    const index = this.still || reducedMotion.matches ? telling : playing;
    if (index === this.#index && !this.dirty) return;
    this.#index = index;
    this.#paint(this.#shot, index);
  }

  /** Take up a new source or trim. @param {number} now */
  #follow(now) {
    const { source, start, end } = this;
    if (source !== this.#cut.source) this.#load(source);
    const cut = this.#cut;
    if (!cut.clip || (start === cut.start && end === cut.end)) return;
    const frames = framesOf(cut.clip).filter(({ time }) => time >= start && time <= end);
    if (frames.length) this.#shot = compose(frames);
    // While the end is being dragged, show the last frame.
    const onlyEnd = start === cut.start;
    this.#began = onlyEnd ? now - 1000 * (end - start) : now;
    Object.assign(cut, { start, end });
    this.dirty = true;
  }

  /** @param {Clip | string} source */
  #load(source) {
    const cut = { source, clip: typeof source === "string" ? undefined : source };
    this.#cut = cut;
    this.#shot = undefined;
    this.cleared();
    this.classList.remove("gone");
    if (typeof source !== "string") return;
    client.request("GET", source).then(
      (clip) => Object.assign(cut, { clip }),
      ({ status }) => {
        if (this.#cut !== cut) return;
        if (status) this.classList.add("gone");
        // The server did not answer: forget the source, so that it is asked for again.
        else setTimeout(() => (this.#cut = {}), RETRY_MS);
      },
    );
  }

  /** @param {ReturnType<typeof compose>} shot @param {number} index */
  #paint({ frames, paths, turn, left, right, top, bottom }, index) {
    const context = this.cleared();
    const scale = Math.min(this.width / (right - left), this.height / (top - bottom));
    /** @param {number[]} position */
    const project = (position) => [
      this.width / 2 + scale * (turn(position) - (left + right) / 2),
      this.height / 2 - scale * (position[1] - (top + bottom) / 2),
      scale,
    ];
    drawFigure(context, frames[index].joints, project, coloursOf(null));
    for (const path of paths) {
      drawPath(context, path, project, this.still ? 1 : 0.4);
      drawTrail(context, path.slice(Math.max(index - TRAIL_FRAMES, 0), index + 1), project);
    }
  }
}

/** Choose what to show of a clip: the paths, the framing and the most telling frame.
 * @param {Frame[]} frames */
function compose(frames) {
  const centre = centreOf(frames[frames.length >> 1].joints);
  /** @param {number[]} position */
  const turn = ([x, , z]) => COS * x - SIN * (z - centre[2]);
  const moving = limbPaths(frames);
  const travels = frames.some(({ joints }) => distance(centreOf(joints), centre) > TRAVEL_METRES);
  const showLegs = travels || moving.length === 0 || moving.some(({ isLeg }) => isLeg);
  const box = { left: Infinity, right: -Infinity, top: -Infinity, bottom: Infinity };
  for (const { joints } of frames) {
    for (const [name, joint] of Object.entries(joints)) {
      if (!isTracked(joint) || (!showLegs && /^(knee|ankle|foot)/.test(name))) continue;
      box.left = Math.min(box.left, turn(joint) - 0.16);
      box.right = Math.max(box.right, turn(joint) + 0.16);
      box.top = Math.max(box.top, joint[1] + 0.22);
      box.bottom = Math.min(box.bottom, joint[1] - 0.14);
    }
  }
  const telling = moving.length ? moving[0].furthest : frames.length >> 1;
  return { frames, paths: moving.map(({ path }) => path), telling, turn, ...box };
}

customElements.define("clip-player", ClipPlayer);
