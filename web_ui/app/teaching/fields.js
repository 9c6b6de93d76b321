/** The fields that say which gesture a lesson is for. */

import { h, redraw } from "../dom.js";
import { gestures } from "../server.js";
import { choice, field } from "../ui/controls.js";
import { takeFocus } from "../ui/dialog.js";
import { counted } from "../ui/words.js";
import { identify } from "./identity.js";

/** @import { Lesson } from "./lesson.js" */

/** @param {Lesson} lesson @param {() => unknown} [changed] */
export function lessonFields(lesson, changed) {
  const { id, known } = identify(lesson.name);
  const help = known
    ? `Adds to its ${counted(known.templates, "example")}.`
    : ["Your app will know it as ", h("code", null, id)];
  const input = h("input", {
    required: true,
    pattern: ".*\\S.*",
    maxlength: 80,
    list: "known-gestures",
    autocomplete: "off",
    placeholder: "Next slide",
    mounted: takeFocus,
    ".value": lesson.name,
    onchange: changed,
    oninput: ({ target }) => {
      lesson.name = target.value;
      redraw();
    },
  });
  return [
    field(
      "Name",
      input,
      lesson.name.trim() ? help : "A new name, or a known one to add examples to it.",
    ),
    h(
      "datalist",
      { id: "known-gestures" },
      gestures().map(({ name }) => h("option", { value: name })),
    ),
    !known &&
      choice(
        "Kind",
        [
          ["motion", "Movement", "A wave or a swipe. Fires once."],
          ["pose", "Pose", "A still posture. Lasts while held."],
        ],
        lesson.kind,
        (kind) => {
          lesson.kind = /** @type {Lesson["kind"]} */ (kind);
          changed?.();
          redraw();
        },
      ),
  ];
}
