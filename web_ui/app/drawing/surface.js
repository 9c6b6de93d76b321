/** A custom element that holds a canvas and paints it on each animation frame while in view. */

/** @type {Set<Surface>} */
const inView = new Set();

const views = new IntersectionObserver((entries) => {
  const wasIdle = inView.size === 0;
  for (const { target, isIntersecting } of entries) {
    inView[isIntersecting && target.isConnected ? "add" : "delete"](
      /** @type {Surface} */ (target),
    );
  }
  if (wasIdle) schedule();
});

const sizes = new ResizeObserver((entries) => {
  for (const { target, contentRect } of entries) {
    /** @type {Surface} */ (target).resize(contentRect.width, contentRect.height);
  }
});

let request = 0;

function schedule() {
  cancelAnimationFrame(request);
  if (inView.size === 0) return;
  request = requestAnimationFrame((now) => {
    schedule();
    for (const surface of inView) if (surface.width > 0) surface.tick(now);
  });
}

export class Surface extends HTMLElement {
  width = 0;
  height = 0;
  /** Whether the canvas must be painted again although what it shows is the same. */
  dirty = true;
  #canvas = document.createElement("canvas");

  connectedCallback() {
    this.append(this.#canvas);
    views.observe(this);
    sizes.observe(this);
  }

  disconnectedCallback() {
    views.unobserve(this);
    sizes.unobserve(this);
    inView.delete(this);
  }

  /** @param {number} width @param {number} height */
  resize(width, height) {
    Object.assign(this, { width, height, dirty: true });
  }

  /** Called on each animation frame. @param {number} _now */
  tick(_now) {}

  /** A blank canvas, in CSS pixels. */
  cleared() {
    const canvas = this.#canvas;
    const density = Math.min(devicePixelRatio, 2);
    const [width, height] = [this.width, this.height].map((side) => Math.round(side * density));
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height });
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    context.setTransform(density, 0, 0, density, 0, 0);
    context.clearRect(0, 0, this.width, this.height);
    context.lineCap = "round";
    context.lineJoin = "round";
    this.dirty = false;
    return context;
  }
}
