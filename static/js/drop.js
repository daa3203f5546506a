/** Sends dropped or chosen files and folders to the server, for the form around the drop zone. */

import { element, elements, fill, input } from "./elements.js";
import { submissionKey } from "./http.js";
import { KeptFiles } from "./kept-files.js";

const PARALLEL = 4;

/** @typedef {{name: string, file: File}} Named */

/**
 * The files in a dropped file or folder, with their paths inside what was dropped.
 * @param {FileSystemEntry} entry
 * @returns {AsyncGenerator<Named>}
 */
async function* walk(entry) {
  if (entry.name.startsWith(".")) return;
  if (entry.isFile) {
    const leaf = /** @type {FileSystemFileEntry} */ (entry);
    yield { name: entry.fullPath, file: await new Promise((ok, no) => leaf.file(ok, no)) };
    return;
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  // A folder is listed a hundred entries at a time.
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const children = await new Promise((ok, no) => reader.readEntries(ok, no));
    if (!children.length) return;
    for (const child of children) yield* walk(child);
  }
}

class DropZone {
  /** @type {Named[]} */
  #queue = [];
  /** @type {Map<string, HTMLElement>} The line about each file that was not sent, until it is tried again. */
  #failed = new Map();
  #senders = 0;
  #count = { done: 0, total: 0, bytesDone: 0, bytesTotal: 0 };

  /** @param {HTMLElement} zone */
  constructor(zone) {
    this.zone = zone;
    this.token = input("[name=upload]", zone);
    this.form = /** @type {HTMLFormElement} */ (this.token.form);
    this.bar = /** @type {HTMLProgressElement} */ (element("progress", zone));
    this.status = element("[role=status]", zone);
    this.failures = element("[data-failures]", zone);
    this.kept = new KeptFiles(zone, (cause) => this.#fail("", cause));
    if (this.token.value) this.kept.show();
    for (const kind of ["files", "folder"]) this.#bindPicker(kind);
    // The whole window takes a drop, since a miss would open the file in place of the page.
    addEventListener("dragover", (event) => {
      event.preventDefault();
      zone.classList.add("over");
    });
    addEventListener("dragleave", () => zone.classList.remove("over"));
    addEventListener("drop", (event) => this.#onDrop(event));
  }

  /** @param {string} kind */
  #bindPicker(kind) {
    const picker = input(`[data-picker=${kind}]`, this.zone);
    element(`[data-choose=${kind}]`, this.zone).onclick = () => picker.click();
    picker.addEventListener("change", () => {
      for (const file of picker.files ?? [])
        this.#add({ name: file.webkitRelativePath || file.name, file });
      picker.value = "";
    });
    // It may have been given files before this script arrived.
    if (picker.files?.length) picker.dispatchEvent(new Event("change"));
  }

  /** @param {DragEvent} event */
  async #onDrop(event) {
    event.preventDefault();
    this.zone.classList.remove("over");
    // The items are gone once this handler first waits.
    const dropped = Array.from(event.dataTransfer?.items ?? [], (item) => ({
      entry: item.webkitGetAsEntry(),
      file: item.getAsFile(),
    }));
    this.#senders++;
    for (const { entry, file } of dropped) {
      try {
        if (entry) for await (const named of walk(entry)) this.#add(named);
        else if (file) this.#add({ name: file.name, file });
      } catch (error) {
        this.#fail(entry?.name ?? "", String(error));
      }
    }
    this.#senders--;
    this.#show();
  }

  /** @param {Named} named */
  #add(named) {
    this.token.value ||= submissionKey();
    const suggested = this.form.elements.namedItem(this.zone.dataset.suggest ?? "");
    // macOS hands over Hangul decomposed, which an input shows and edits letter by letter.
    const outermost = named.name.normalize("NFC").match(/[^/]+/)?.[0] ?? "";
    if (suggested instanceof HTMLInputElement) suggested.value ||= outermost.replace(/\.\w+$/, "");
    this.#failed.get(named.name)?.remove();
    this.#failed.delete(named.name);
    this.#queue.push(named);
    this.#count.total++;
    this.#count.bytesTotal += named.file.size;
    if (this.#senders < PARALLEL) this.#sendQueued();
    this.#show();
  }

  async #sendQueued() {
    this.#senders++;
    for (let next = this.#queue.pop(); next; next = this.#queue.pop()) {
      const cause = await this.#send(next);
      if (cause) this.#fail(next.name, cause);
      else this.#count.done++;
      this.#count.bytesDone += next.file.size;
      this.#show();
    }
    this.#senders--;
    this.#show();
  }

  /**
   * Resolves to the cause of a failure, or to nothing. Only XMLHttpRequest reports progress.
   * @param {Named} named
   * @returns {Promise<string>}
   */
  async #send({ name, file }) {
    // A browser sends the whole file before it reads the server's refusal.
    if (file.size > Number(this.zone.dataset.mostBytes)) return this.zone.dataset.tooLarge ?? "";
    const request = new XMLHttpRequest();
    request.open("POST", this.zone.dataset.drop ?? "");
    request.responseType = "json";
    const headers = { ...this.kept.headers(name), "Content-Type": "application/octet-stream" };
    for (const [key, value] of Object.entries(headers)) request.setRequestHeader(key, value);
    request.upload.onprogress = (event) => this.#show(event.loaded);
    return new Promise((resolve) => {
      request.onloadend = () => {
        const isKept = request.status === 200 && request.response;
        resolve(isKept ? "" : (request.response?.error ?? document.body.dataset.unreachable));
      };
      request.send(file);
    });
  }

  /**
   * @param {string} name
   * @param {string} cause
   */
  #fail(name, cause) {
    const line = document.createElement("p");
    line.textContent = name ? fill(this.failures.dataset.failed, { name, cause }) : cause;
    this.failures.hidden = false;
    this.#failed.get(name)?.remove();
    this.failures.append(line);
    this.#failed.set(name, line);
  }

  #show(bytesInFlight = 0) {
    const { done, total, bytesDone, bytesTotal } = this.#count;
    const isBusy = this.#senders > 0;
    this.failures.hidden = this.#failed.size === 0;
    this.bar.hidden = !isBusy;
    this.bar.value = (bytesDone + bytesInFlight) / (bytesTotal || 1);
    if (isBusy) this.status.textContent = fill(this.status.dataset.sending, { done, total });
    else if (this.token.value) this.kept.show();
    for (const button of this.form.querySelectorAll("button:not([type=button])"))
      button.toggleAttribute("disabled", isBusy);
  }
}

for (const zone of elements("[data-drop]")) new DropZone(zone);
