/** Draws a body from whichever joints it has. */

/** @import { Joints } from "../types.js" */
/** @typedef {(position: number[]) => number[]} Projection To x, y and pixels a metre. */
/** @typedef {{limb: string, trunk: string}} Colours */

/** The server ignores a joint with less confidence than this. */
const MASK_THRESHOLD = 0.1;
const MASKED = "#94a3b8";
const TRAIL = "251 191 36";

/** @type {Colours[]} */
const PEOPLE = [
  { limb: "#5eead4", trunk: "#1c8f88" },
  { limb: "#c4b5fd", trunk: "#7161c0" },
  { limb: "#fda4af", trunk: "#b0566c" },
  { limb: "#7dd3fc", trunk: "#2f7fb2" },
  { limb: "#bef264", trunk: "#648f2c" },
  { limb: "#fdba74", trunk: "#ad6c35" },
];
export const BYSTANDER = { limb: "#7c8aa3", trunk: "#46536b" };

/** @param {number | null} slot */
export const coloursOf = (slot) => PEOPLE[(Math.max(slot ?? 1, 1) - 1) % PEOPLE.length];

/** Each limb's joints, with its radius there in metres. @type {[string, number][][]} */
const LIMBS = ["left", "right"].flatMap((side) => [
  [
    [`hip_${side}`, 0.058],
    [`knee_${side}`, 0.044],
    [`ankle_${side}`, 0.03],
    [`foot_${side}`, 0.032],
  ],
  [
    [`shoulder_${side}`, 0.045],
    [`elbow_${side}`, 0.035],
    [`wrist_${side}`, 0.026],
    [`hand_${side}`, 0.04],
  ],
]);
const TRUNK = ["shoulder_left", "shoulder_right", "hip_right", "hip_left"];
const HEAD_RADIUS = 0.1;

/** @param {number[] | undefined} joint */
export const isTracked = (joint) => joint !== undefined && joint[3] >= MASK_THRESHOLD;

/** The mean of the tracked joints among `names`, or of all. @param {Joints} joints */
export function centreOf(joints, names = TRUNK) {
  const named = names.map((name) => joints[name]).filter(isTracked);
  const points = named.length ? named : Object.values(joints);
  return [0, 1, 2].map(
    (axis) => points.reduce((sum, p) => sum + p[axis], 0) / (points.length || 1),
  );
}

/**
 * Tracked parts are solid. Masked joints are hollow rings on dashed bones.
 * @param {CanvasRenderingContext2D} context @param {Joints} joints
 * @param {Projection} project @param {Colours} colours
 */
export function drawFigure(context, joints, project, colours) {
  drawTrunk(context, joints, project, colours);
  const [solid, dots, dashed, rings] = Array.from({ length: 4 }, () => new Path2D());
  for (const limb of LIMBS) {
    let last;
    for (const [name, radius] of limb) {
      if (!joints[name]) continue;
      const [x, y, scale] = project(joints[name]);
      const here = { x, y, radius: radius * scale, tracked: isTracked(joints[name]) };
      addDisc(here.tracked ? solid : rings, x, y, here.tracked ? here.radius : 0.03 * scale);
      if (here.tracked && scale > 110) addDisc(dots, x, y, 0.013 * scale);
      if (last?.tracked && here.tracked) addBone(solid, last, here);
      else if (last) {
        dashed.moveTo(last.x, last.y);
        dashed.lineTo(x, y);
      }
      last = here;
    }
  }
  if (joints.head) {
    const [x, y, scale] = project(joints.head);
    addDisc(isTracked(joints.head) ? solid : rings, x, y, HEAD_RADIUS * scale);
  }
  context.strokeStyle = MASKED;
  context.lineWidth = 1.5;
  context.stroke(rings);
  context.setLineDash([3, 5]);
  context.stroke(dashed);
  context.setLineDash([]);
  context.fillStyle = colours.limb;
  context.fill(solid);
  context.fillStyle = colours.trunk;
  context.fill(dots);
}

/** @param {CanvasRenderingContext2D} context @param {Joints} joints
 * @param {Projection} project @param {Colours} colours */
function drawTrunk(context, joints, project, colours) {
  const corners = TRUNK.filter((name) => isTracked(joints[name])).map((name) =>
    project(joints[name]),
  );
  if (corners.length < 2) return;
  context.beginPath();
  for (const [x, y] of corners) context.lineTo(x, y);
  context.closePath();
  if (isTracked(joints.head)) {
    const [[x, y], [headX, headY]] = [centreOf(joints, TRUNK.slice(0, 2)), joints.head].map(
      project,
    );
    context.moveTo(x, y);
    context.lineTo(headX, headY);
  }
  context.fillStyle = context.strokeStyle = colours.trunk;
  context.lineWidth = 0.085 * corners[0][2];
  context.fill();
  context.stroke();
}

/** @param {Path2D} path @param {number} x @param {number} y @param {number} radius */
function addDisc(path, x, y, radius) {
  path.moveTo(x + radius, y);
  path.arc(x, y, radius, 0, 2 * Math.PI);
}

/** @typedef {{x: number, y: number, radius: number}} Disc */

/** Wound the same way as a disc, so that overlaps stay filled.
 * @param {Path2D} path @param {Disc} from @param {Disc} to */
function addBone(path, from, to) {
  const length = Math.hypot(to.x - from.x, to.y - from.y) || 1;
  const [acrossX, acrossY] = [(to.y - from.y) / length, (from.x - to.x) / length];
  path.moveTo(from.x + acrossX * from.radius, from.y + acrossY * from.radius);
  path.lineTo(to.x + acrossX * to.radius, to.y + acrossY * to.radius);
  path.lineTo(to.x - acrossX * to.radius, to.y - acrossY * to.radius);
  path.lineTo(from.x - acrossX * from.radius, from.y - acrossY * from.radius);
  path.closePath();
}

/** A limb's end at each frame; undefined where it was not tracked. @typedef {(number[] | undefined)[]} Path */

/** @param {Path} path @param {Projection} project */
const projected = (path, project) => path.filter((point) => point !== undefined).map(project);

/** @param {CanvasRenderingContext2D} context @param {Path} path @param {Projection} project
 * @param {number} opacity */
export function drawPath(context, path, project, opacity) {
  const points = projected(path, project);
  context.beginPath();
  for (const [x, y] of points) context.lineTo(x, y);
  context.strokeStyle = `rgb(${TRAIL} / ${opacity})`;
  context.lineWidth = Math.max(1.5, 0.013 * (points.at(0)?.[2] ?? 0));
  context.stroke();
}

/** A comet's tail, thickest at the path's end.
 * @param {CanvasRenderingContext2D} context @param {Path} path @param {Projection} project */
export function drawTrail(context, path, project) {
  const points = projected(path, project);
  context.strokeStyle = `rgb(${TRAIL})`;
  for (let index = 1; index < points.length; index++) {
    const [[fromX, fromY], [x, y, scale]] = [points[index - 1], points[index]];
    context.lineWidth = Math.max(0.5, (0.035 * scale * index) / points.length);
    context.beginPath();
    context.moveTo(fromX, fromY);
    context.lineTo(x, y);
    context.stroke();
  }
}

/** @param {number[]} a @param {number[]} b */
export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);

/** For each limb, the joints that can stand for its end, best first. */
export const EXTREMITIES = ["left", "right"].flatMap((side) => [
  [`hand_${side}`, `wrist_${side}`],
  [`foot_${side}`, `ankle_${side}`],
]);

/** @param {Joints} joints @param {string[]} names */
export const firstTracked = (joints, names) => names.map((name) => joints[name]).find(isTracked);
