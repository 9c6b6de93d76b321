/** The page's one modal dialog. */

import { h, redraw } from "../dom.js";
import { iconButton } from "./controls.js";
import { clearToasts, toasts } from "./toasts.js";

/** @import { Children } from "../dom.js" */
/**
 * @typedef {object} Dialog
 * @property {() => {title: string, size?: "wide" | "full", body: Children, actions?: Children}} view
 * @property {(replaced: boolean) => void} [closed] Told whether another dialog takes its place.
 * @property {(file: File) => unknown} [dropped]
 * @property {(key: string) => unknown} [pressed] Takes the keys that are not typed into a field.
 */

/** @type {Dialog | undefined} */
let current;
let opened = 0;
/** @type {HTMLDialogElement} */
let element;

/** Escape closes the element at once, but its `close` event comes a frame later. */
export const currentDialog = () => (element?.open ? current : undefined);

/** @param {Dialog} dialog */
export function openDialog(dialog) {
  current?.closed?.(true);
  clearToasts();
  current = dialog;
  opened += 1;
  redraw();
  // After the repaint, so that there is something to focus.
  queueMicrotask(() => element.open || element.showModal());
}

export function closeDialog() {
  current?.closed?.(false);
  current = undefined;
  element.close();
  redraw();
}

/** For `mounted`: focus an element once its dialog is showing. @param {HTMLElement} target */
export const takeFocus = (target) => queueMicrotask(() => target.focus());

export function dialog() {
  const shown = current?.view();
  const props = {
    class: shown?.size,
    "aria-labelledby": shown && "dialog-title",
    mounted: (/** @type {HTMLDialogElement} */ created) => (element = created),
    onclose: () => element.open || closeDialog(),
  };
  if (!shown) return h("dialog", props);
  const title = h("h2", { id: "dialog-title" }, shown.title);
  return h(
    "dialog",
    props,
    h("header", null, title, iconButton("close", "Close", closeDialog)),
    h("div.dialog-body", { key: opened }, shown.body),
    shown.actions ? h("footer", null, shown.actions) : null,
    // Everything outside a modal dialog is inert, so its messages are shown inside.
    toasts(),
  );
}
