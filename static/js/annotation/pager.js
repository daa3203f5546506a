/** Turns the pages of a document, with the scans on either side loaded ahead. */

import { element } from "../elements.js";
import { pageOfSpan } from "./geometry.js";

/** @import { Scan } from "./scan.js" */
/** @import { Work } from "./work.js" */

const menu = /** @type {HTMLSelectElement} */ (element("#pager select"));

export class Pager {
  /** The page that was last asked for, which is in view once its scan has come. */
  wanted = 0;
  /** @type {Work | null} */
  #work = null;
  /** @type {Map<number, Promise<Scan>>} */
  #scans = new Map();
  #setup;

  /**
   * @param {object} setup
   * @param {(work: Work, place: number) => Promise<Scan>} setup.load
   * @param {(work: Work, scan: Scan) => void} setup.onTurn
   * @param {(error: Error) => void} setup.onFailure
   */
  constructor(setup) {
    this.#setup = setup;
    menu.addEventListener("change", () => this.turn(menu.selectedIndex));
  }

  /** @type {(work: Work | null, first?: Scan) => void} */
  open(work, first) {
    const count = work?.sheet.pages.length ?? 0;
    [this.#work, this.wanted] = [work, 0];
    this.#scans = new Map(first ? [[0, Promise.resolve(first)]] : []);
    element("#pager").hidden = count < 2;
    if (count < 2) return;
    menu.length = count;
    this.#loadAround(0);
  }

  /** @type {(place: number) => Promise<void>} */
  async turn(place) {
    const work = this.#work;
    if (!work?.sheet.pages[place]) return;
    this.wanted = place;
    if (place === work.page.place) return;
    const scan = await this.#scan(work, place).catch((error) => {
      if (this.#work === work && this.wanted === place) {
        this.wanted = work.page.place;
        this.#setup.onFailure(error);
      }
    });
    if (!scan || this.#work !== work || this.wanted !== place) return;
    work.showPage(place);
    this.#setup.onTurn(work, scan);
    this.#loadAround(place);
  }

  /** @param {Work} work A dot marks the pages that hold any of the answer. */
  render({ sheet, answer, page }) {
    if (sheet.pages.length < 2) return;
    const spans = [...answer.values()].flatMap((entry) => entry.spans);
    const marked = new Set(spans.map((span) => pageOfSpan(sheet, span)));
    for (const [place, option] of [...menu.options].entries()) {
      const text = `${place + 1} / ${sheet.pages.length}${marked.has(place) ? " •" : ""}`;
      if (option.text !== text) option.text = text;
    }
    menu.selectedIndex = page.place;
    element("#page-before").toggleAttribute("disabled", page.place === 0);
    element("#page-after").toggleAttribute("disabled", page.place === sheet.pages.length - 1);
  }

  /** @type {(work: Work, place: number) => Promise<Scan>} */
  #scan(work, place) {
    const scans = this.#scans;
    const loading = scans.get(place) ?? this.#setup.load(work, place);
    scans.set(place, loading);
    loading.catch(() => scans.delete(place));
    return loading;
  }

  /** @param {number} place After the paint, which it would otherwise delay. */
  #loadAround(place) {
    const work = this.#work;
    for (const kept of this.#scans.keys()) if (Math.abs(kept - place) > 2) this.#scans.delete(kept);
    const load = () => {
      for (const near of [place + 1, place - 1]) {
        if (work && work === this.#work && work.sheet.pages[near]) this.#scan(work, near);
      }
    };
    requestAnimationFrame(() => setTimeout(load));
  }
}
