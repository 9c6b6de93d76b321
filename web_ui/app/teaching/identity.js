import { findGesture, gestures } from "../server.js";

const LONGEST_STEM = 56;

/** The gesture that a typed name means: a known one, or a new one with a free id.
 * @param {string} typed */
export function identify(typed) {
  const name = typed.trim();
  const folded = name.toLowerCase();
  const known =
    gestures().find((each) => each.name.toLowerCase() === folded) ?? findGesture(folded);
  if (known) return { id: known.id, name: known.name, known };
  const words = folded
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .match(/[a-z0-9]+/g);
  const stem = words?.join("_").slice(0, LONGEST_STEM) ?? "gesture";
  let id = stem;
  for (let number = 2; findGesture(id); number++) id = `${stem}_${number}`;
  return { id, name, known };
}
