/** The files that the server holds for a drop zone, each with a button that removes it. */

import { element, fill, input } from "./elements.js";
import { csrfToken } from "./http.js";

export class KeptFiles {
  #asked = 0;

  /**
   * @param {HTMLElement} zone
   * @param {(cause: string) => void} onFailure
   */
  constructor(zone, onFailure) {
    this.zone = zone;
    this.onFailure = onFailure;
    this.box = element("[data-kept]", zone);
    this.list = element("ul", this.box);
    element("[data-remove-all]", this.box).onclick = () => this.#remove("");
  }

  /** @param {string} name A file's, or empty for all of them. */
  headers(name) {
    return {
      Accept: "application/json",
      "X-CSRFToken": csrfToken(),
      "X-Upload": input("[name=upload]", this.zone).value,
      "X-File-Name": encodeURIComponent(name),
    };
  }

  async show(method = "GET", name = "") {
    const turn = ++this.#asked;
    const reply = await fetch(this.zone.dataset.drop ?? "", { method, headers: this.headers(name) })
      .then((response) => response.json())
      .catch(() => ({ error: document.body.dataset.unreachable }));
    if (reply.error) this.onFailure(reply.error);
    else if (turn === this.#asked) this.#draw(reply.names, reply.count);
  }

  /** @param {string} name */
  async #remove(name) {
    await this.show("DELETE", name);
    element("[data-choose]", this.zone).focus();
  }

  /**
   * @param {string[]} names
   * @param {number} count
   */
  #draw(names, count) {
    const status = element("[role=status]", this.zone);
    status.textContent = fill(status.dataset.sent, { done: count });
    this.list.replaceChildren(...names.map((name) => this.#line(name)));
    const more = element("[data-more]", this.box);
    more.textContent = fill(more.dataset.more, { count: count - names.length });
    more.hidden = count === names.length;
    this.box.hidden = count === 0;
  }

  /** @param {string} name */
  #line(name) {
    const button = document.createElement("button");
    button.type = "button";
    button.className = "quiet";
    button.textContent = this.list.dataset.remove ?? "";
    button.ariaLabel = fill(this.list.dataset.removeNamed, { name });
    // The second click of a double click would fall on the file that has moved up.
    button.onclick = (event) => event.detail < 2 && this.#remove(name);
    const line = document.createElement("li");
    line.append(name, button);
    return line;
  }
}
