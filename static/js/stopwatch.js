/** Time on an item, which runs only while the tab can be seen. */

export class Stopwatch {
  #elapsed = 0;
  #since = 0;
  #visible = true;

  constructor() {
    document.addEventListener("visibilitychange", () => this.#lap());
  }

  restart() {
    this.#lap();
    this.#elapsed = 0;
  }

  get seconds() {
    this.#lap();
    return Math.round(this.#elapsed) / 1000;
  }

  #lap() {
    const now = performance.now();
    if (this.#visible) this.#elapsed += now - this.#since;
    this.#since = now;
    this.#visible = !document.hidden;
  }
}
