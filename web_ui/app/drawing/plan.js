/** The floor from above, with the sensor at the top: who stands where, and zones to drag. */

import { h, redraw } from "../dom.js";
import { centreOf } from "./figure.js";
import { coloursOfBody, LiveSurface } from "./mirror.js";

/** @import { Scene, Zone } from "../types.js" */

/** In metres. */
const FLOOR = { left: -4, top: -0.4, width: 8, height: 5.5 };
const KINECT_VIEW = { halfAngle: 0.61, metres: 4.5 };
const SNAP_METRES = 0.05;
const SMALLEST_METRES = 0.3;
/** @type {Record<string, number[]>} */
const ARROWS = {
  ArrowLeft: [-0.1, 0],
  ArrowRight: [0.1, 0],
  ArrowUp: [0, -0.1],
  ArrowDown: [0, 0.1],
};

/** A drag's zones, shown in place of the saved ones until it ends. @type {Zone[] | undefined} */
let dragged;

/** @param {number[]} from @param {number[]} to */
export const rectangle = ([x1, z1], [x2, z2]) => [
  [x1, z1],
  [x2, z1],
  [x2, z2],
  [x1, z2],
];

/** @param {number} metres */
const snap = (metres) => Number((Math.round(metres / SNAP_METRES) * SNAP_METRES).toFixed(2));
/** @param {number[]} spot @param {number[]} by */
const shifted = ([x, z], [byX, byZ]) => [snap(x + byX), snap(z + byZ)];

/**
 * @param {Zone[]} saved
 * @param {object} editing
 * @param {(zone: Zone) => boolean} editing.isShown
 * @param {(corners: number[][]) => Zone} editing.create
 * @param {((zones: Zone[]) => unknown) | null} editing.save Null when nothing may change.
 */
export function plan(saved, { isShown, create, save }) {
  /** @param {PointerEvent} down @param {(from: number[], by: number[]) => Zone[] | undefined} outcome */
  function drag(down, outcome) {
    const svg = /** @type {Element} */ (down.target).closest("svg");
    if (!svg || !save) return;
    down.stopPropagation();
    const box = svg.getBoundingClientRect();
    const metres = FLOOR.width / box.width;
    const from = shifted(
      [FLOOR.left, FLOOR.top],
      [metres * (down.clientX - box.left), metres * (down.clientY - box.top)],
    );
    svg.setPointerCapture(down.pointerId);
    svg.onpointermove = ({ clientX, clientY }) => {
      const [x, y] = [
        Math.min(Math.max(clientX, box.left), box.right),
        Math.min(Math.max(clientY, box.top), box.bottom),
      ];
      dragged = outcome(from, [metres * (x - down.clientX), metres * (y - down.clientY)]);
      redraw();
    };
    svg.onlostpointercapture = () => {
      svg.onpointermove = null;
      if (dragged) save(dragged);
      dragged = undefined;
    };
  }

  /** @param {Zone} zone @param {number} index */
  function shape(zone, index) {
    const { name, corners } = zone;
    /** @param {number[][]} moved */
    const withCorners = (moved) => saved.with(index, { ...zone, corners: moved });
    /** @param {string} label @param {(by: number[]) => number[][]} move @param {() => unknown} [remove] */
    const movable = (label, move, remove) =>
      save && {
        role: "button",
        tabindex: 0,
        "aria-label": `${label}: move with the arrow keys`,
        onpointerdown: (/** @type {PointerEvent} */ down) =>
          drag(down, (_, by) => withCorners(move(by))),
        onkeydown: (/** @type {KeyboardEvent} */ event) => {
          if (event.key === "Delete") remove?.();
          if (!(event.key in ARROWS)) return;
          event.preventDefault();
          save(withCorners(move(ARROWS[event.key])));
        },
      };
    const handles = corners.flatMap((corner, at) => {
      const next = corners[(at + 1) % corners.length];
      const middle = [(corner[0] + next[0]) / 2, (corner[1] + next[1]) / 2];
      const remove = () => corners.length > 3 && save?.(withCorners(corners.toSpliced(at, 1)));
      /** @param {PointerEvent} down */
      const split = (down) =>
        drag(down, (_, by) => withCorners(corners.toSpliced(at + 1, 0, shifted(middle, by))));
      const moves = movable(
        `${name}, corner ${at + 1}`,
        (by) => corners.with(at, shifted(corner, by)),
        remove,
      );
      return [
        h("circle.middle", { cx: middle[0], cy: middle[1], r: 0.04, onpointerdown: split }),
        h("circle.corner", { cx: corner[0], cy: corner[1], r: 0.06, ...moves }),
      ];
    });
    const [left, top] = [0, 1].map((axis) => Math.min(...corners.map((corner) => corner[axis])));
    return h(
      "g.zone",
      { key: index },
      h("polygon", {
        points: corners.join(" "),
        ...movable(name, (by) => corners.map((corner) => shifted(corner, by))),
      }),
      caption(name, left + 0.12, top + 0.25),
      save && handles,
    );
  }

  /** @param {PointerEvent} down */
  const draw = (down) =>
    drag(down, (from, by) =>
      by.every((side) => Math.abs(side) >= SMALLEST_METRES)
        ? [...saved, create(rectangle(from, shifted(from, by)))]
        : undefined,
    );
  const viewBox = `${FLOOR.left} ${FLOOR.top} ${FLOOR.width} ${FLOOR.height}`;
  return h(
    "div.plan.screen",
    { style: { "aspect-ratio": `${FLOOR.width} / ${FLOOR.height}` } },
    h(
      "svg",
      {
        viewBox,
        role: "group",
        "aria-label": "Floor plan",
        class: save && "editable",
        onpointerdown: draw,
      },
      backdrop(),
      (dragged ?? saved).map((zone, index) => isShown(zone) && shape(zone, index)),
    ),
    h("live-plan", { "aria-hidden": true }),
  );
}

/** Set large and scaled down: browsers round tiny font sizes. @param {string} text @param {number} x @param {number} z */
const caption = (text, x, z) => h("text", { transform: `translate(${x} ${z}) scale(0.01)` }, text);

function backdrop() {
  const { halfAngle, metres } = KINECT_VIEW;
  const [x, z] = [Math.sin(halfAngle) * metres, Math.cos(halfAngle) * metres];
  const rows = [1, 2, 3, 4, 5];
  const lines = [
    ...rows.map((row) => `M-4 ${row}h8`),
    ...[-3, -2, -1, 0, 1, 2, 3].map((at) => `M${at} 0v6`),
  ];
  return h(
    "g.backdrop",
    null,
    h("path.view", { d: `M0 0L${x} ${z}A${metres} ${metres} 0 0 1 ${-x} ${z}z` }),
    h("path.grid", { d: `M-4 0h8${lines.join("")}` }),
    h("rect", { x: -0.22, y: -0.12, width: 0.44, height: 0.12, rx: 0.04 }),
    caption("Sensor", 0.32, -0.07),
    rows.map((row) => caption(`${row} m`, FLOOR.left + 0.08, row - 0.07)),
  );
}

class LivePlan extends LiveSurface {
  /** @param {CanvasRenderingContext2D} context @param {Scene} scene */
  paint(context, { bodies }) {
    const scale = this.width / FLOOR.width;
    context.font = `700 ${0.17 * scale}px Inter, system-ui, sans-serif`;
    context.textAlign = "center";
    context.textBaseline = "middle";
    for (const body of bodies) {
      const [x, , z] = centreOf(body.joints);
      const [across, down] = [scale * (x - FLOOR.left), scale * (z - FLOOR.top)];
      const { limb } = coloursOfBody(body);
      for (const [metres, colour] of /** @type {const} */ ([
        [0.27, `${limb}33`],
        [0.16, limb],
      ])) {
        context.fillStyle = colour;
        context.beginPath();
        context.arc(across, down, metres * scale, 0, 2 * Math.PI);
        context.fill();
      }
      context.fillStyle = "#0b1322";
      context.fillText(`${body.slot || ""}`, across, down + 1);
    }
  }
}

customElements.define("live-plan", LivePlan);
