/** <live-mirror> shows everyone in view as a mirror would; <live-side> shows them from the side. */

import { currentScene } from "../scene.js";
import { limbPaths } from "./clips.js";
import {
  BYSTANDER,
  centreOf,
  coloursOf,
  drawFigure,
  drawPath,
  drawTrail,
  EXTREMITIES,
  firstTracked,
} from "./figure.js";
import { Surface } from "./surface.js";

/** @import { Body, GestureEvent, Scene } from "../types.js" */
/** @import { Frame } from "./clips.js" */
/** @import { Projection } from "./figure.js" */

const TRAIL_FRAMES = 14;
const LEAST_TRAIL_METRES = 0.18;
const KEPT_FRAMES = 240;
const LINGER_SECONDS = 2.2;
const VIEW_METRES = 2.55;
const EYE = { height: 1.35, distance: 3.6 };
const EASE = 0.06;

/** @param {Body} body */
export const coloursOfBody = (body) => (body.in_control ? coloursOf(body.slot) : BYSTANDER);

/** A surface that is painted once for each frame from the sensor. */
export class LiveSurface extends Surface {
  /** @type {Scene | undefined} */
  #painted;

  tick() {
    const scene = currentScene();
    if (scene === this.#painted && !this.dirty) return;
    this.#painted = scene;
    this.paint(this.cleared(), scene);
  }

  /** @param {CanvasRenderingContext2D} _context @param {Scene} _scene */
  paint(_context, _scene) {}
}

/** The bodies as a level sensor would see them. @param {Scene} scene @returns {Body[]} */
function levelled({ bodies, floor }) {
  if (!floor?.[1] || !floor[2]) return bodies;
  const tilt = Math.atan(floor[2] / floor[1]);
  const [cos, sin] = [Math.cos(tilt), Math.sin(tilt)];
  return bodies.map((body) => {
    const joints = Object.entries(body.joints).map(([name, [x, y, z, confidence]]) => [
      name,
      [x, cos * y + sin * z, cos * z - sin * y, confidence],
    ]);
    return { ...body, joints: Object.fromEntries(joints) };
  });
}

/** Sensors sit at any height and recordings have any origin, so the view drifts after the people. */
class Framing {
  x = 0;
  z = 2.5;
  floor = -1;
  width = 2;
  depth = 2;
  #placed = false;

  /** @param {Body[]} bodies */
  follow(bodies) {
    if (!bodies.length) return;
    const centres = bodies.map(({ joints }) => centreOf(joints));
    const [xs, zs] = [0, 2].map((axis) => centres.map((centre) => centre[axis]));
    const floors = bodies.map(({ joints }, index) => {
      const feet = EXTREMITIES.filter(([name]) => name.startsWith("foot")).map((names) =>
        firstTracked(joints, names),
      );
      return Math.min(...feet.map((foot) => (foot ? foot[1] - 0.04 : centres[index][1] - 1.15)));
    });
    this.#approach("x", (Math.min(...xs) + Math.max(...xs)) / 2, 0.35);
    this.#approach("z", Math.min(...zs), 0.3);
    this.#approach("floor", Math.min(...floors), 0.02);
    this.#approach("width", Math.max(...xs) - Math.min(...xs) + 2, 0.1);
    this.#approach("depth", Math.max(...zs) - Math.min(...zs) + 2, 0.1);
    this.#placed = true;
  }

  /** Within `slack` nothing moves, so that a step looks like a step.
   * @param {"x" | "z" | "floor" | "width" | "depth"} what @param {number} target @param {number} slack */
  #approach(what, target, slack) {
    const gap = target - this[what];
    this[what] += this.#placed ? EASE * Math.sign(gap) * Math.max(Math.abs(gap) - slack, 0) : gap;
  }
}

class LiveMirror extends LiveSurface {
  #framing = new Framing();
  /** An event whose path is shown for a moment. @type {GestureEvent | undefined} */
  fired;
  /** Each body's recent frames. @type {Map<string, Frame[]>} */
  #pasts = new Map();

  /** @param {CanvasRenderingContext2D} context @param {Scene} scene */
  paint(context, scene) {
    const [bodies, time] = [levelled(scene), scene.time];
    const framing = this.#framing;
    framing.follow(bodies);
    const near = Math.min(this.height / VIEW_METRES, this.width / framing.width);
    const feetY = Math.min(0.93 * this.height, 0.5 * this.height + 1.15 * near);
    /** @type {Projection} */
    const project = ([x, y, z]) => {
      const scale = (near * EYE.distance) / Math.max(z - framing.z + EYE.distance, 0.5);
      const horizon = feetY - EYE.height * near;
      return [
        this.width / 2 + scale * (x - framing.x),
        horizon + scale * (framing.floor + EYE.height - y),
        scale,
      ];
    };
    this.#drawFloor(context, project);
    this.#pasts = new Map(
      bodies.map(({ id, joints }) => [
        id,
        [...(this.#pasts.get(id) ?? []), { time, joints }].slice(-KEPT_FRAMES),
      ]),
    );
    for (const body of bodies.toSorted((a, b) => centreOf(b.joints)[2] - centreOf(a.joints)[2])) {
      const [x, , z] = centreOf(body.joints);
      const [groundX, groundY, scale] = project([x, framing.floor, z]);
      const colours = coloursOfBody(body);
      context.fillStyle = `${colours.limb}20`;
      context.beginPath();
      context.ellipse(groundX, groundY, 0.42 * scale, 0.11 * scale, 0, 0, 2 * Math.PI);
      context.fill();
      drawFigure(context, body.joints, project, colours);
      if (body.in_control) this.#drawTrails(context, body, project);
      if (bodies.length > 1 || body.zone) drawName(context, body, project);
    }
  }

  /** @param {CanvasRenderingContext2D} context @param {Projection} project */
  #drawFloor(context, project) {
    const { x, z, floor } = this.#framing;
    const [middle, front] = [Math.round(x), Math.round(z) - 2];
    /** @param {number[][]} ends */
    const line = (...ends) => {
      const [[fromX, fromY], [toX, toY]] = ends.map(project);
      context.moveTo(fromX, fromY);
      context.lineTo(toX, toY);
    };
    context.lineWidth = 1;
    for (let row = 0; row < 12; row++) {
      const [near, far] = [front + row / 2, front + row / 2 + 0.5];
      context.beginPath();
      line([middle - 8, floor, near], [middle + 8, floor, near]);
      for (let across = middle - 8; across <= middle + 8; across += 0.5) {
        line([across, floor, near], [across, floor, far]);
      }
      context.strokeStyle = `rgb(148 184 230 / ${0.17 * (1 - row / 12)})`;
      context.stroke();
    }
  }

  /** @param {CanvasRenderingContext2D} context @param {Body} body @param {Projection} project */
  #drawTrails(context, body, project) {
    const past = this.#pasts.get(body.id) ?? [];
    const { fired } = this;
    if (fired?.gesture && fired.body === body.id) {
      const span = past.filter(({ time }) => time >= fired.start && time <= fired.end);
      const age = (past[past.length - 1].time - fired.emitted) / LINGER_SECONDS;
      const opacity = Math.max(0.85 * (1 - age ** 2), 0);
      for (const { path } of limbPaths(span)) drawPath(context, path, project, opacity);
    }
    for (const { path } of limbPaths(past.slice(-TRAIL_FRAMES), LEAST_TRAIL_METRES))
      drawTrail(context, path, project);
  }
}

/** @param {CanvasRenderingContext2D} context @param {Body} body @param {Projection} project */
function drawName(context, body, project) {
  const [x, y, scale] = project(centreOf(body.joints, ["head"]));
  const name = body.in_control ? (body.zone ?? `Person ${body.slot}`) : "ignored";
  context.font = `600 ${Math.max(10, Math.round(0.08 * scale))}px Inter, system-ui, sans-serif`;
  context.textAlign = "center";
  context.fillStyle = coloursOfBody(body).limb;
  context.fillText(name, x, y - 0.17 * scale);
}

class LiveSide extends LiveSurface {
  #framing = new Framing();

  /** @param {CanvasRenderingContext2D} context @param {Scene} scene */
  paint(context, scene) {
    const bodies = levelled(scene);
    const framing = this.#framing;
    framing.follow(bodies);
    const ground = this.height - 20;
    const scale = Math.min(ground / 2.3, this.width / framing.depth);
    const middle = framing.z + framing.depth / 2 - 1;
    /** @type {Projection} */
    const project = ([, y, z]) => [
      this.width / 2 + scale * (z - middle),
      ground - scale * (y - framing.floor),
      scale,
    ];
    context.font = "500 10px Inter, system-ui, sans-serif";
    context.textAlign = "center";
    context.fillStyle = "#93a4bf";
    context.fillRect(0, ground, this.width, 0.5);
    for (let metres = Math.round(middle) - 3; metres <= middle + 3; metres++) {
      const [x] = project([0, 0, metres]);
      if (x < 12 || x > this.width - 12) continue;
      context.fillRect(x, ground, 1, 4);
      context.fillText(`${metres} m`, x, ground + 14);
    }
    for (const body of bodies) drawFigure(context, body.joints, project, coloursOfBody(body));
  }
}

customElements.define("live-mirror", LiveMirror);
customElements.define("live-side", LiveSide);
