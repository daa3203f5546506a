/**
 * Copies of the files in a file input. A browser refuses to send a file that has changed on disk
 * since it was chosen, and reports that as a failure of the network.
 */

/** @type {(file: Blob) => Promise<Uint8Array>} */
const bytesOf = async (file) => new Uint8Array(await file.arrayBuffer());

/**
 * A plain loop, since `every` takes a second over a large file.
 * @param {Uint8Array} one
 * @param {Uint8Array} other
 */
function areEqual(one, other) {
  for (let at = 0; at < one.length; at += 1) if (one[at] !== other[at]) return false;
  return one.length === other.length;
}

export class ChosenFiles {
  /** @type {Promise<File[]>} */
  copies = Promise.resolve([]);

  /** @param {HTMLInputElement} chooser */
  constructor(chooser) {
    this.chooser = chooser;
    chooser.addEventListener("change", () => this.#copy());
    // After a reload or Back, the browser may have filled the input in again.
    addEventListener("pageshow", () => this.#copy());
    this.#copy();
  }

  #copy() {
    // One byte past the limit is enough for the server to refuse the file.
    const most = Number(this.chooser.dataset.limit) + 1;
    const copies = [...(this.chooser.files ?? [])].map(
      async (file) => new File([await file.slice(0, most).arrayBuffer()], file.name),
    );
    this.copies = Promise.all(copies).catch(() => []);
  }

  /** Whether every file is on disk as it was copied. If not, the input is emptied. */
  async areCurrent() {
    const copies = await this.copies;
    const checks = [...(this.chooser.files ?? [])].map(async (file, i) => {
      const [now, then] = await Promise.all(
        [file.slice(0, copies[i].size), copies[i]].map(bytesOf),
      );
      return areEqual(now, then);
    });
    const areSame = (await Promise.all(checks).catch(() => [false])).every(Boolean);
    // An input that still named the file would not notice that it is chosen again.
    if (!areSame) this.chooser.value = "";
    return areSame;
  }
}
