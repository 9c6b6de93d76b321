/** Who the chosen sensor sees now. Frames come too fast for `redraw`: canvases read them here. */

import { redraw } from "./dom.js";
import { centreOf } from "./drawing/figure.js";
import { client, sensors } from "./server.js";

/** @import { Scene } from "./types.js" */

const STALE_MS = 1500;
/** @type {Map<string, Scene & {came: number}>} */
const latest = new Map();
let chosen = "";

client.on("skeletons", (/** @type {Scene} */ scene) => {
  latest.set(scene.sensor, { ...scene, came: performance.now() });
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

/** @type {Scene} */
const EMPTY = { sensor: "", time: 0, bodies: [] };

/** The same object until a new frame comes. @returns {Scene} */
export function currentScene() {
  const scene = latest.get(currentSensor()?.name ?? "");
  return scene && performance.now() - scene.came < STALE_MS ? scene : EMPTY;
}

/** The nearest of the people in control: the one who is advised, and who teaches. */
export const mainBody = () =>
  currentScene()
    .bodies.filter((body) => body.in_control)
    .sort((a, b) => centreOf(a.joints)[2] - centreOf(b.joints)[2])
    .at(0);
