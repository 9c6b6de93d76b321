/** Teaching, step three: play, trim and keep or drop each take, then save. */

import { h, redraw } from "../dom.js";
import { player } from "../drawing/player.js";
import { button, form, note, switchInput } from "../ui/controls.js";
import { closeDialog, openDialog, takeFocus } from "../ui/dialog.js";
import { toast } from "../ui/toasts.js";
import { counted, sentence } from "../ui/words.js";
import { knownNames, lessonFields } from "./fields.js";
import { identify } from "./identity.js";
import { isKept, recheck, save } from "./lesson.js";
import { trimmer } from "./trimmer.js";

/** @import { Child } from "../dom.js" */
/** @import { Draft, Lesson } from "./lesson.js" */

/** Takes just recorded. @param {Lesson} lesson @param {() => void} again Records one more. */
export function review(lesson, again) {
  const saver = saving(lesson);
  openDialog({
    closed: (replaced) => replaced || offerBack(lesson, again),
    view: () => ({
      title: `Review ${identify(lesson.name).name}`,
      size: lesson.takes.length > 1 ? "wide" : undefined,
      body: [
        h(
          "p.muted",
          null,
          "Drag the handles so that each take holds just the gesture. Switch off any that went wrong.",
        ),
        h(
          "div.takes",
          null,
          lesson.takes.map((take, index) => takeCard(lesson, take, `Take ${index + 1}`)),
        ),
      ],
      actions: [
        button("Record another", again, { icon: "plus", class: "quiet" }),
        saver.button(saver.save, { mounted: takeFocus }),
      ],
    }),
  });
}

/** One long take, of which a span is chosen and named.
 * @param {Lesson} lesson @param {string} title @param {() => Child[]} more */
export function reviewSpan(lesson, title, more) {
  const saver = saving(lesson);
  const [take] = lesson.takes;
  const changed = () => recheck(lesson, take);
  openDialog({
    view: () => ({
      title,
      size: "wide",
      body: [
        h(
          "div.span-review",
          null,
          player(take.clip, "The chosen span", { ".start": take.start, ".end": take.end }),
          h(
            "div.timeline",
            null,
            h("small", null, "Peaks are movements. Click one, or drag across the gesture."),
            trimmer(take, changed),
          ),
          form(
            saver.save,
            { id: "span", class: "stack" },
            lessonFields(lesson, { changed }),
            knownNames(lesson, changed),
          ),
        ),
        findings(take),
        more(),
      ],
      actions: saver.button(null, { form: "span" }),
    }),
  });
}

/** @param {Lesson} lesson */
function saving(lesson) {
  let busy = false;
  return {
    async save() {
      if (busy) return;
      busy = true;
      try {
        const { name, count, undo } = await save(lesson);
        closeDialog();
        toast(`Learnt ${name} from ${counted(count, "example")}. Try it now.`, { undo });
        location.hash = "#/live";
      } finally {
        busy = false;
      }
    },
    /** @param {(() => unknown) | null} onclick @param {object} props */
    button(onclick, props) {
      const count = lesson.takes.filter(isKept).length;
      const label = count > 1 ? `Save ${count} examples` : "Save example";
      return button(label, onclick, {
        class: "primary",
        icon: "check",
        disabled: !count,
        ...props,
      });
    },
  };
}

/** Escape is easily pressed, and takes are work. @param {Lesson} lesson @param {() => void} again */
export function offerBack(lesson, again) {
  const count = lesson.takes.filter(isKept).length;
  if (count)
    toast(`Dropped ${counted(count, "take")}.`, { undo: async () => review(lesson, again) });
}

/** @param {Lesson} lesson @param {Draft} take @param {string} title */
function takeCard(lesson, take, title) {
  /** @param {boolean} on */
  const keep = (on) => {
    take.keep = on;
    redraw();
  };
  return h(
    "section.take",
    { key: take.id, class: !isKept(take) && "dropped", "aria-label": title },
    h(
      "header.spread",
      null,
      h("h3", null, title),
      h(
        "label.row",
        null,
        "Keep",
        switchInput(isKept(take), keep, { disabled: Boolean(take.problem) }),
      ),
    ),
    player(take.clip, title, { ".start": take.start, ".end": take.end }),
    trimmer(take, () => recheck(lesson, take)),
    findings(take),
  );
}

/** @param {Draft} take */
const findings = ({ problem, warnings }) =>
  h(
    "div.findings",
    null,
    problem && note("error", sentence(problem)),
    warnings.map(({ message }) => note("warning", sentence(message))),
  );
