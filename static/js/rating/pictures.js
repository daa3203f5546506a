/** An item's layers, fetched and decoded before their turn so that showing them takes one frame. */

/** @typedef {import("./types.js").Item} Item */

const RETRY_MS = 1500;

export class Pictures {
  /** @type {Map<string, Promise<import("./types.js").Drawn>>} */
  #loads = new Map();
  /** @type {Promise<unknown>} */
  #last = Promise.resolve();

  /**
   * @param {DOMStringMap} data `address`, under which each token has its images, and the stimulus's `script`.
   * @param {() => void} [onFailure] An image that fails is asked for again, and never says why.
   */
  constructor({ address, script = "" }, onFailure = () => {}) {
    this.onFailure = onFailure;
    this.base = address;
    this.script = import(script);
  }

  /**
   * All that an item shows, once it can be painted.
   * @param {Item} item
   */
  drawings(item) {
    const load = this.#loads.get(item.token) ?? this.#load(item);
    this.#loads.set(item.token, load);
    return load;
  }

  /**
   * Load these items, one at a time to leave connections free for answers, and forget the rest.
   * @param {Item[]} items
   */
  keep(items) {
    const tokens = items.map((item) => item.token);
    for (const token of this.#loads.keys()) if (!tokens.includes(token)) this.#loads.delete(token);
    for (const item of items) {
      if (!this.#loads.has(item.token)) this.#last = this.#last.then(() => this.drawings(item));
    }
  }

  /** @param {Item} item */
  async #load({ token, slots }) {
    /** @type {import("./types.js").StimulusWidget} */
    const draw = (await this.script).default;
    /** @type {(place: number) => (part: string) => Promise<HTMLImageElement>} */
    const pictureOf = (place) => (part) =>
      // All slots of a trial lie on one page, which one address spares fetching twice.
      decoded(`${this.base}/${token}/${part === "page" ? 0 : place}/${part}`, part, this.onFailure);
    const frames = slots.flatMap((slot, place) =>
      framesOf(slot).map((shown) => draw(shown, pictureOf(place))),
    );
    const [drawings, top] = await Promise.all([
      Promise.all(frames),
      slots.length ? pictureOf(0)("top") : undefined,
    ]);
    return { drawings, top };
  }
}

/** @param {import("./types.js").Slot} slot */
const framesOf = (slot) =>
  slot.explained && slot.layout === "half" ? [{ ...slot, explained: false }, slot] : [slot];

/** @type {(address: string, part: string, onFailure: () => void) => Promise<HTMLImageElement>} */
async function decoded(address, part, onFailure) {
  for (;;) {
    const image = Object.assign(new Image(), { src: address, alt: "", decoding: "sync" });
    image.className = `layer-${part}`;
    try {
      await image.decode();
      return image;
    } catch {
      onFailure();
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
}
