/** Zoom, pan and pinch for a page of any size, by one CSS transform on `.viewport-content`. */

/** @typedef {[number, number, number, number]} Box Left, top, right and bottom, in page pixels. */
/** @typedef {"page" | "width"} Fit */

const MARGIN = 12;
const KEPT_IN_VIEW = 80;
const LARGEST_SCALE = 8;
const LINE_HEIGHT = 32;

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export class Viewport {
  scale = 1;
  x = 0;
  y = 0;
  width = 1;
  height = 1;
  /** @type {Fit | null} The fit to keep on resizing, until the person moves the page. */
  fitted = "page";
  /** @type {Map<number, {x: number, y: number}>} */
  #pointers = new Map();
  #dragging = false;
  #spaceHeld = false;
  #content;
  #onChange;

  /**
   * @param {HTMLElement} frame
   * @param {{dragPans?: boolean, onChange?: () => void}} [options] Without `dragPans` a plain drag
   *   is left to the caller; space, the middle button and two fingers still pan.
   */
  constructor(frame, { dragPans = true, onChange = () => {} } = {}) {
    this.frame = frame;
    this.dragPans = dragPans;
    this.#content = /** @type {HTMLElement} */ (frame.querySelector(".viewport-content"));
    this.#onChange = onChange;
    frame.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    frame.addEventListener("pointerdown", (event) => this.#press(event));
    frame.addEventListener("pointermove", (event) => this.#move(event));
    frame.addEventListener("pointerup", (event) => this.#release(event));
    frame.addEventListener("pointercancel", (event) => this.#release(event));
    frame.addEventListener("dragstart", (event) => event.preventDefault());
    addEventListener("keydown", (event) => this.#noteSpace(event, true));
    addEventListener("keyup", (event) => this.#noteSpace(event, false));
    addEventListener("blur", () => {
      this.#spaceHeld = false;
    });
    new ResizeObserver(() => (this.fitted ? this.fit(this.fitted) : this.panBy(0, 0))).observe(
      frame,
    );
  }

  /** Whether a pan or a pinch is under way. */
  get gesturing() {
    return this.#dragging || this.#pointers.size > 1;
  }

  /**
   * Take a new page of this size.
   * @param {number} width
   * @param {number} height
   * @param {{fit?: Fit}} [options]
   */
  show(width, height, { fit = "page" } = {}) {
    this.width = width;
    this.height = height;
    this.#content.style.width = `${width}px`;
    this.#content.style.height = `${height}px`;
    this.fit(fit);
  }

  /** @param {Fit} [fit] */
  fit(fit = "page") {
    const scale = this.scaleFor(this.width, this.height, fit);
    const x = (this.frame.clientWidth - this.width * scale) / 2;
    const y = Math.max(MARGIN, (this.frame.clientHeight - this.height * scale) / 2);
    this.#place(x, y, scale, fit);
  }

  /** @param {Viewport} other Take the view of a frame of the same size. */
  follow({ scale, x, y, fitted }) {
    Object.assign(this, { scale, x, y, fitted });
    this.#content.style.transform = `translate(${x}px, ${y}px) scale(${scale})`;
  }

  /**
   * Zoom about a point of the frame, by default its centre.
   * @param {number} factor
   */
  zoomBy(factor, x = this.frame.clientWidth / 2, y = this.frame.clientHeight / 2) {
    const whole = this.scaleFor(this.width, this.height);
    const scale = clamp(this.scale * factor, whole / 2, Math.max(LARGEST_SCALE, whole * 4));
    const change = scale / this.scale;
    this.#place(x - (x - this.x) * change, y - (y - this.y) * change, scale);
  }

  /**
   * @param {number} dx
   * @param {number} dy
   */
  panBy(dx, dy) {
    this.#place(this.x + dx, this.y + dy, this.scale);
  }

  /**
   * Pan as little as it takes to bring `box` into view.
   * @param {Box} box
   */
  reveal([left, top, right, bottom]) {
    /** @type {(start: number, end: number, offset: number, room: number) => number} */
    const shift = (start, end, offset, room) => {
      const before = start * this.scale + offset;
      const after = room - (end * this.scale + offset);
      if (before < 0) return 4 * MARGIN - before;
      return after < 0 ? Math.max(after - 4 * MARGIN, MARGIN - before) : 0;
    };
    const dx = shift(left, right, this.x, this.frame.clientWidth);
    const dy = shift(top, bottom, this.y, this.frame.clientHeight);
    if (dx || dy) this.panBy(dx, dy);
  }

  /**
   * Centre `box`, enlarged with some of its surroundings.
   * @param {Box} box
   */
  focusOn([left, top, right, bottom]) {
    const around = this.width / 5;
    const scale = this.scaleFor(right - left + 2 * around, bottom - top + around);
    const x = (this.frame.clientWidth - (left + right) * scale) / 2;
    const y = (this.frame.clientHeight - (top + bottom) * scale) / 2;
    this.#place(x, y, scale);
  }

  /**
   * Where a pointer is, in page pixels.
   * @param {{clientX: number, clientY: number}} event
   */
  toPage(event) {
    const { x, y } = this.#inFrame(event);
    return { x: (x - this.x) / this.scale, y: (y - this.y) / this.scale };
  }

  /** @param {{clientX: number, clientY: number}} event */
  #inFrame({ clientX, clientY }) {
    const { left, top } = this.frame.getBoundingClientRect();
    return { x: clientX - left - this.frame.clientLeft, y: clientY - top - this.frame.clientTop };
  }

  /** @type {(width: number, height: number, fit?: Fit) => number} The scale at which this fits. */
  scaleFor(width, height, fit = "page") {
    const across = Math.max(1, this.frame.clientWidth - 2 * MARGIN) / width;
    const down = Math.max(1, this.frame.clientHeight - 2 * MARGIN) / height;
    return fit === "page" ? Math.min(across, down) : across;
  }

  /** @type {(x: number, y: number, scale: number, fitted?: Fit | null) => void} */
  #place(x, y, scale, fitted = null) {
    const { clientWidth, clientHeight } = this.frame;
    this.fitted = fitted;
    this.scale = scale;
    this.x = clamp(x, KEPT_IN_VIEW - this.width * scale, clientWidth - KEPT_IN_VIEW);
    this.y = clamp(y, KEPT_IN_VIEW - this.height * scale, clientHeight - KEPT_IN_VIEW);
    this.follow(this);
    this.#onChange();
  }

  /** @param {WheelEvent} event */
  #wheel(event) {
    event.preventDefault();
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : LINE_HEIGHT;
    if (event.ctrlKey || event.metaKey) {
      // A trackpad's pinch comes as many small steps, and a wheel's notch as one of 100 or more.
      const { x, y } = this.#inFrame(event);
      this.zoomBy(Math.exp(-clamp(event.deltaY * unit, -25, 25) / 100), x, y);
    } else {
      this.panBy(-event.deltaX * unit, -event.deltaY * unit);
    }
  }

  /** @type {(event: KeyboardEvent, held: boolean) => void} */
  #noteSpace(event, held) {
    if (event.code === "Space") this.#spaceHeld = held;
  }

  /** @param {PointerEvent} event */
  #press(event) {
    if (event.button > 1) return;
    this.#pointers.set(event.pointerId, this.#inFrame(event));
    this.#dragging = this.dragPans || this.#spaceHeld || event.button === 1;
    this.frame.setPointerCapture(event.pointerId);
    this.frame.classList.toggle("panning", this.gesturing);
  }

  /** @param {PointerEvent} event */
  #move(event) {
    const from = this.#pointers.get(event.pointerId);
    if (!from) return;
    const to = this.#inFrame(event);
    this.#pointers.set(event.pointerId, to);
    const other = [...this.#pointers].find(([id]) => id !== event.pointerId)?.[1];
    if (other) {
      const before = Math.hypot(from.x - other.x, from.y - other.y);
      const after = Math.hypot(to.x - other.x, to.y - other.y);
      this.panBy((to.x - from.x) / 2, (to.y - from.y) / 2);
      if (before > 0) this.zoomBy(after / before, (to.x + other.x) / 2, (to.y + other.y) / 2);
    } else if (this.#dragging) {
      this.panBy(to.x - from.x, to.y - from.y);
    }
  }

  /** @param {PointerEvent} event */
  #release(event) {
    this.#pointers.delete(event.pointerId);
    if (this.#pointers.size === 0) this.#dragging = false;
    this.frame.classList.toggle("panning", this.gesturing);
  }
}
