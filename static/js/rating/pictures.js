/** An item's layers, fetched and decoded before their turn so that showing them takes one frame. */

/** @typedef {import("./types.js").Item} Item */

const RETRY_MS = 1500;
/** All slots of a trial have these in common, so one address spares fetching them twice. */
const SHARED = ["page", "top"];

export class Pictures {
  /** @type {Map<string, Promise<import("./types.js").Drawing[]>>} */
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
   * The drawing of each slot, once all of them can be painted.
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
      decoded(
        `${this.base}/${token}/${SHARED.includes(part) ? 0 : place}/${part}`,
        part,
        this.onFailure,
      );
    return Promise.all(
      slots.map(async (slot, place) => {
        const picture = pictureOf(place);
        const [drawing, top] = await Promise.all([draw(slot, picture), picture("top")]);
        return { ...drawing, layers: [...drawing.layers, top] };
      }),
    );
  }
}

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
