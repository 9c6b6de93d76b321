/** The page's copy of what the server holds. Views read it; changes and messages make it stale. */

import { GestureClient } from "../client.js";
import { redraw } from "./dom.js";

/** @import { ApiError } from "../client.js" */
/** @import { Gesture, GestureEvent, GestureSet, Sensor, Settings, Status } from "./types.js" */
/** @typedef {{data?: any, error?: ApiError, stale: boolean, loading: boolean}} Copy */

const EVENTS = "/api/events?limit=40";
const SENSORS_POLL_MS = 2000;

export const client = new GestureClient({ want: ["skeletons", "nearness", "changes"] });
/** @type {{state: "connecting" | "open" | "lost"}} */
export const connection = { state: "connecting" };
/** @type {Map<string, Copy>} */
const copies = new Map();
const patches = { pending: 0, made: 0 };

/** The last answer to a GET. It is asked for, and the page redrawn, if stale. @param {string} path */
export function fetched(path) {
  const copy = copies.get(path) ?? { stale: true, loading: false };
  copies.set(path, copy);
  if (copy.stale && !copy.loading) load(path, copy);
  return copy;
}

/** @param {string} path @param {Copy} copy */
async function load(path, copy) {
  Object.assign(copy, { stale: false, loading: true });
  const madeBefore = patches.made;
  try {
    const data = await client.request("GET", path);
    // An answer that crossed a patch may be older than what the control already shows.
    const crossed = patches.pending > 0 || patches.made !== madeBefore;
    if (!crossed || copy.data === undefined) copy.data = data;
    copy.error = undefined;
  } catch (error) {
    copy.error = /** @type {ApiError} */ (error);
  }
  copy.loading = false;
  redraw();
}

/** Mark one path, or all, to be asked for again when next shown. @param {string} [only] */
export function refresh(only) {
  for (const [path, copy] of copies) copy.stale ||= !only || path === only;
  redraw();
}

/**
 * Change something on the server.
 * @param {string} method @param {string} path @param {object} [body]
 */
export function write(method, path, body) {
  return client.request(method, path, body).finally(refresh);
}

/**
 * PATCH, showing the change at once. If it is refused, the old value comes back.
 * @param {string} path @param {object} shown @param {object} change
 */
export function patch(path, shown, change) {
  Object.assign(shown, change);
  redraw();
  patches.pending += 1;
  return client.request("PATCH", path, change).finally(() => {
    patches.pending -= 1;
    patches.made += 1;
    refresh();
  });
}

/** @returns {Status} */
export const status = () => fetched("/api/status").data;
/** @returns {Gesture[]} */
export const gestures = () => fetched("/api/gestures").data;
/** @returns {Sensor[]} */
export const sensors = () => fetched("/api/sensors").data;
/** @returns {Settings | undefined} */
export const settings = () => fetched("/api/settings").data;
/** @returns {GestureSet[]} */
export const sets = () => fetched("/api/sets").data ?? [];
/** Oldest first. @returns {GestureEvent[] | undefined} */
export const events = () => fetched(EVENTS).data;
/** @returns {{moves: string[], poses: string[]} | undefined} */
export const demo = () => (status().demo ? fetched("/api/demo").data : undefined);

/** Whether what every view reads has come. */
export const isLoaded = () => [status(), gestures(), sensors()].every(Boolean);

/** @param {string | null} id */
export const findGesture = (id) => gestures()?.find((gesture) => gesture.id === id);
/** @param {string | null} id */
export const nameOf = (id) => findGesture(id)?.name ?? id ?? "";

client.on("hello", () => {
  connection.state = "open";
  refresh();
});
client.on("disconnected", () => {
  connection.state = "lost";
  // A browser does not say why a WebSocket failed; this tells a missing token from a dead server.
  refresh("/api/status");
});
client.on("library", () => refresh());
client.on("sensor", () => refresh("/api/sensors"));
for (const type of ["gesture", "unrecognized", "pose_start", "lost"])
  client.on(type, () => refresh(EVENTS));
setInterval(() => {
  if (connection.state === "open" && !document.hidden) refresh("/api/sensors");
}, SENSORS_POLL_MS);
