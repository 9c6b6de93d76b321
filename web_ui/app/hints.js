/** Advice on where to stand, from what the sensor can see. */

import { redraw } from "./dom.js";
import { centreOf, isTracked } from "./drawing/figure.js";
import { currentScene } from "./scene.js";

/** @import { Body } from "./types.js" */

const LOOK_MS = 600;
const NEAREST_METRES = 1.1;
const FURTHEST_METRES = 4.5;

let shown = "";
let seen = "";

export const currentHint = () => shown;

/** @param {Body[]} bodies */
function hintFor(bodies) {
  if (!bodies.length) return "Nobody in view: stand 2 to 3 m in front of the sensor";
  const joints = bodies.find((body) => body.in_control)?.joints;
  if (!joints) return "Nobody is in control: see Room for who counts";
  /** @param {string[]} names */
  const sees = (...names) => names.some((name) => isTracked(joints[name]));
  const [, , metres] = centreOf(joints);
  if (!sees("head")) return "Step back: head out of view";
  for (const side of ["left", "right"]) {
    if (!sees(`wrist_${side}`, `hand_${side}`)) return `Face the sensor: ${side} hand out of view`;
  }
  if (!sees("ankle_left", "ankle_right", "foot_left", "foot_right"))
    return "Step back: feet out of view";
  if (metres < NEAREST_METRES) return "Step back: too near the sensor";
  return metres > FURTHEST_METRES ? "Come closer: too far from the sensor" : "";
}

// A hint must hold for two looks, so that it does not flicker.
setInterval(() => {
  const hint = hintFor(currentScene().bodies);
  if (hint === seen && hint !== shown) {
    shown = hint;
    redraw();
  }
  seen = hint;
}, LOOK_MS);
