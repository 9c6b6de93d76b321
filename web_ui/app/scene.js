/** Who the chosen sensor sees now. Frames come too fast for `redraw`: canvases read them here. */

import { redraw } from "./dom.js";
import { client, sensors } from "./server.js";

/** @import { Body, Scene } from "./types.js" */

const STALE_MS = 1500;
/** @type {Map<string, {bodies: Body[], came: number}>} */
const latest = new Map();
let chosen = "";

client.on("skeletons", (/** @type {Scene} */ { sensor, bodies }) => {
  latest.set(sensor, { bodies, came: performance.now() });
});
client.on("sensor", ({ name }) => latest.delete(name));

/** The sensor that the user chose, or else the first that works. */
export function currentSensor() {
  const all = sensors() ?? [];
  return (
    all.find(({ name }) => name === chosen) ??
    all.find(({ state }) => state === "live") ??
    all.at(0)
  );
}

/** @param {string} name */
export function chooseSensor(name) {
  chosen = name;
  redraw();
}

/** @type {Body[]} */
const NOBODY = [];

/** The same array until a new frame comes. */
export function currentBodies() {
  const frame = latest.get(currentSensor()?.name ?? "");
  return frame && performance.now() - frame.came < STALE_MS ? frame.bodies : NOBODY;
}
