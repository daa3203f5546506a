/** The annotation editor: joins the page, the panel and the server, and gives every action a key. */

import { element, fill, input, sentence, tell, write } from "../elements.js";
import { showEnding } from "../ending.js";
import { onKeys } from "../keys.js";
import { appear, isSeen } from "../sight.js";
import { Viewport } from "../viewport.js";
import { ARROWS, bindZoom } from "../zoom.js";
import { Desk } from "./desk.js";
import { aimAtNextOffer, offerInHand, takeRival } from "./offers.js";
import { Overlay } from "./overlay.js";
import { Pager } from "./pager.js";
import { INKS, renderPanel } from "./panel.js";
import { findInHand } from "./revealing.js";
import { Scan } from "./scan.js";
import { Selection } from "./selection.js";
import { bindTyping, boxText, startCorrecting } from "./typing.js";
import { own } from "./work.js";

/** @import { Field, Kind } from "./types.js" */
/** @import { Work } from "./work.js" */

const root = element("#editor");
const frame = element(".viewport");
/** @type {{url: string, fields: Field[], guideline: number, evidence: boolean}} */
const setup = JSON.parse(root.dataset.setup ?? "");
const style = getComputedStyle(root);
const inks = Array.from({ length: INKS }, (_, place) => style.getPropertyValue(`--ink-${place}`));

/** @type {import("../viewport.js").Fit} */
let fit = "page";
/** @type {string | null} The last page shown, to go back to from the end. */
let lastShown = null;
/** @type {Scan | null} */
let scan = null;
let fieldInView = "";

const view = new Viewport(frame, {
  dragPans: false,
  onChange() {
    scan?.sharpenFor(view.scale);
    overlay.repaint({ moved: true });
  },
});
const overlay = new Overlay(view, setup.fields, (place) => inks[place % INKS]);
const desk = new Desk({
  ...setup,
  loadScan: (url, { width, height }) =>
    Scan.load(url, width, height, view.scaleFor(width, height, fit)),
  onOpen: open,
  onChange: render,
});
const pager = new Pager({
  load: (work, place) => desk.stack.scan(work.sheet, place),
  onTurn(work, loaded) {
    showScan(work, loaded);
    render();
  },
  onFailure(error) {
    desk.report(error);
    render();
  },
});
const current = () => (desk.busy ? null : desk.work);
const selection = new Selection(view, overlay, current, () => {
  render();
  // After the pointer's own release, which would take the focus back to the page.
  setTimeout(() => boxText.focus());
});

/** @type {(work: Work | null, loaded?: Scan) => void} */
function open(work, loaded) {
  root.dataset.page = work?.sheet.token ?? "";
  element("#finished").hidden = Boolean(work);
  for (const part of [frame, element(".panel")]) part.inert = !work;
  appear({ page: true });
  pager.open(work, loaded);
  if (!work || !loaded) return finish();
  lastShown = work.sheet.token;
  fieldInView = work.target.field;
  tell(element("#remarks"), work.sheet.remarks.join("\n"));
  showScan(work, loaded);
  if (["disputed", "reopened"].includes(work.sheet.state)) findInHand(work, pager);
}

/** @type {(work: Work, loaded: Scan) => void} */
function showScan(work, loaded) {
  scan = loaded;
  root.dataset.place = String(work.page.place);
  element(".viewport-content").replaceChildren(scan.reduced);
  view.show(work.page.width, work.page.height, { fit });
  overlay.show(work);
  selection.reset();
  frame.focus();
}

function finish() {
  const { ending } = desk.stack.queue;
  lastShown ??= ending?.last ?? null;
  element("#last").hidden = !lastShown;
  showEnding(ending ?? {});
  tell(element("#owed"), ending?.waiting ? fill(sentence("owed"), { count: ending.waiting }) : "");
  element("#none-left").hidden = !ending?.came_late;
  element("#finished .card").focus();
}

function render() {
  const { work, busy, edited, stack } = desk;
  const { done, left } = stack.queue;
  root.ariaBusy = String(busy);
  write(element("#count"), `${done} / ${done + left}`);
  element("progress").setAttribute("value", String(done / (done + left || 1)));
  write(element("#state"), work ? sentence(edited ? "edited" : work.sheet.state) : "");
  element("#previous").toggleAttribute("disabled", !work?.sheet.previous);
  element("#following").toggleAttribute("disabled", !following() && Boolean(desk.next));
  if (!work) return;
  if (fieldInView !== work.target.field) turnTo(work);
  const { drawn } = overlay.gesture;
  if (drawn && !work.span.boxes.includes(drawn)) overlay.gesture.drawn = null;
  renderPanel(work, setup.fields, overlay.gesture.drawn);
  pager.render(work);
  element("#draw").ariaPressed = String(selection.drawing);
  element("#cite").ariaPressed = String(work.citing);
  element("#flag").ariaPressed = String(desk.flagged);
  element("#skip").toggleAttribute("disabled", ["saved", "reopened"].includes(work.sheet.state));
  const citesNext = setup.evidence && uncited(work).some((f) => !work.citing || f !== work.field);
  write(element("#save span"), sentence(citesNext ? "cite-next" : "save"));
  frame.classList.toggle("drawing", selection.drawing);
  if (!busy) overlay.repaint();
}

/** @param {Work} work Another field has come into hand. */
function turnTo(work) {
  fieldInView = work.target.field;
  selection.reset();
  reveal(work);
  element(`[data-field="${setup.fields.indexOf(work.field)}"]`).scrollIntoView({
    block: "nearest",
  });
}

/** @type {(work: Work, options?: {enlarged?: boolean}) => Promise<void>} */
async function reveal(work, { enlarged = false } = {}) {
  const box = await findInHand(work, pager);
  if (!box || work !== desk.work) return;
  if (enlarged) view.focusOn(box);
  else view.reveal(box);
}

/** Each in turn, so that a page which is skipped again does not hide the others. */
function nextSkipped() {
  const skipped = desk.stack.queue.ending?.skipped ?? [];
  return skipped[(skipped.indexOf(lastShown ?? "") + 1) % skipped.length];
}

function following() {
  const token = desk.work?.sheet.following ?? desk.next;
  return token === desk.work?.sheet.token ? null : token;
}

/** @param {Work} work */
const uncited = (work) => work.present.filter(({ name }) => !work.answer.get(name)?.evidence);

/** @param {Work} work @returns {boolean} False, after saying why, if a field is undecided. */
function isComplete(work) {
  const [missing] = work.undecided;
  if (!missing) return true;
  work.aim(missing.name);
  desk.warn(fill(sentence("missing"), { field: missing.name }));
  return false;
}

/** @param {Work} work Save, unless there is evidence still to mark. */
function confirm(work) {
  if (work.sheet.state === "waiting" || !isSeen() || !isComplete(work)) return;
  if (work.citing && !work.entry?.evidence) work.select([], "replace");
  const [next] = setup.evidence ? uncited(work) : [];
  if (!next) return void desk.save();
  work.citing = true;
  work.aim(next.name);
  appear();
}

/** @param {Work} work */
function toggleCiting(work) {
  if (!work.citing && !(isComplete(work) && work.present.length > 0)) return;
  work.citing = !work.citing;
  selection.reset();
  work.aim((work.present.includes(work.field) ? work.field : work.present[0]).name);
}

/** @type {(work: Work, place: number) => void} The last dispute on a page also saves it, unless that
 * is a table or a set of links, which may still want a change. */
function take(work, place) {
  if (!isSeen()) return;
  const isWhole = !(work.field.group || work.field.isLink);
  takeRival(work, place);
  if (work.undecided.length > 0) aimAtUndecided(work);
  else if (isWhole && work.sheet.state === "disputed") desk.save();
}

/** @param {Work} work A rival's row or link is brought into view, since it may be on another page. */
function takeOffer(work) {
  offerInHand(work)?.toggle();
  if (work.offer !== null) reveal(work);
}

/** @param {Work} work */
function aimAtUndecided(work) {
  work.aim(work.undecided[0].name);
  appear();
}

/** @type {(action: (work: Work) => unknown) => () => void} Does nothing while a page is saved. */
const withWork = (action) => () => {
  const work = current();
  if (work) action(work);
};

/** @param {"flag" | "skip"} kind */
function askForNote(kind) {
  const dialog = /** @type {HTMLDialogElement} */ (element(`#${kind}-dialog`));
  const note = input(`#${kind}-dialog input`);
  [note.value, dialog.returnValue] = [desk.note, ""];
  dialog.onclose = () => {
    appear({ page: true });
    const answer = dialog.returnValue;
    if (answer) desk.remark(answer === "flag", answer === "unflag" ? "" : note.value.trim());
    if (answer === "skip") desk.save({ skipped: true });
    frame.focus();
  };
  dialog.showModal();
  appear();
}

/** @type {Record<string, () => unknown>} By the id of the button, whose `data-key` is its key. */
const actions = {
  save: withWork(confirm),
  absent: withWork((work) => {
    if (!isSeen()) return;
    const isCell = work.rows.length > 0;
    work.markAbsent();
    if (!isCell && work.undecided.length > 0) aimAtUndecided(work);
  }),
  unreadable: withWork((work) => work.toggleUnreadable()),
  another: withWork((work) => work.begin("spans")),
  secondary: withWork((work) => work.begin("secondary")),
  clear: withWork((work) => {
    const { drawn } = overlay.gesture;
    if (drawn) work.replaceBox(drawn, null);
    else work.clear();
  }),
  draw: withWork(() => {
    selection.drawing = !selection.drawing;
    render();
  }),
  cite: withWork(toggleCiting),
  correct: withWork((work) => startCorrecting(work, overlay.gesture.cursor)),
  accept: withWork(takeOffer),
  "new-row": withWork((work) => work.beginRow()),
  "delete-row": withWork((work) => work.deleteRow()),
  "page-before": () => pager.turn(pager.wanted - 1),
  "page-after": () => pager.turn(pager.wanted + 1),
  undo: withWork((work) => pager.turn(work.undo())),
  redo: withWork((work) => pager.turn(work.redo())),
  flag: withWork(() => askForNote("flag")),
  skip: withWork(() => isSeen() && askForNote("skip")),
  previous: () => desk.go(desk.work?.sheet.previous ?? null),
  following: () => desk.go(following()),
  last: () => desk.go(lastShown),
  retry: () => desk.go(nextSkipped()),
  guide() {
    element("#guide").ariaPressed = String(root.toggleAttribute("data-guide"));
    element("#guideline").setAttribute("open", "");
  },
  again: () => desk.start(),
  restore: () => desk.restore(),
  discard: () => desk.discard(),
  reload: () => location.reload(),
};

bindZoom(view, {
  panWith: "Mod",
  fit() {
    if (view.fitted === fit) fit = fit === "page" ? "width" : "page";
    view.fit(fit);
  },
});

root.addEventListener("click", ({ target, detail }) => {
  const button = target instanceof Element ? target.closest("button") : null;
  if (!button) return;
  const { field, kind, index, place, row, link, offer } = button.dataset;
  const work = current();
  if (work && field) work.aim(setup.fields[Number(field)].name);
  if (work && kind) work.aim(work.target.field, /** @type {Kind} */ (kind), Number(index));
  if (work && place) take(work, Number(place));
  if (work && row) work.aimAtRow(Number(row));
  if (work && link) work.aim(work.target.field, "spans", Number(link));
  if (work && (kind || row || link)) reveal(work);
  if (work && offer) {
    work.offer = Number(offer);
    takeOffer(work);
  }
  own(actions, button.id)?.();
  if (detail > 0 && !document.querySelector("dialog[open], input:focus")) frame.focus();
});

bindTyping(overlay, current);

/** @type {(dx: number, dy: number, extend: boolean) => () => void} */
const arrow = (dx, dy, extend) =>
  withWork((work) => {
    const { drawn } = overlay.gesture;
    if (drawn) return selection.nudge(work, drawn, dx, dy, { extend });
    selection.step(work, dx, dy, { extend });
    write(element("#spoken"), work.sheet.words[overlay.gesture.cursor ?? -1]?.text ?? "");
    frame.focus();
  });

for (const [name, [dx, dy]] of ARROWS) {
  const [move, extend] = [arrow(dx, dy, false), arrow(dx, dy, true)];
  onKeys({ [name]: move, [`Shift+${name}`]: extend }, { repeat: true });
}

/** @type {(aim: (work: Work) => void) => () => void} */
const aiming = (aim) =>
  withWork((work) => {
    aim(work);
    reveal(work);
  });

onKeys({
  Space: withWork((work) => selection.choose(work)),
  KeyQ: withWork((work) => work.aimAtNext(-1)),
  KeyW: withWork((work) => work.aimAtNext(1)),
  "Shift+KeyQ": aiming((work) => aimAtNextOffer(work, -1)),
  "Shift+KeyW": aiming((work) => aimAtNextOffer(work, 1)),
  KeyC: aiming((work) => work.aimAtNextSpan()),
  "Alt+ArrowUp": aiming((work) => work.aimAtNextRow(-1)),
  "Alt+ArrowDown": aiming((work) => work.aimAtNextRow(1)),
  KeyZ: withWork((work) => reveal(work, { enlarged: true })),
  KeyG: () => element("#guideline").toggleAttribute("open"),
  "Shift+KeyB": withWork((work) => work.citing || work.field.isLink || selection.placeBox(work)),
  Escape: () => {
    if (desk.work) desk.work.linkFrom = null;
    selection.reset();
    render();
  },
});

desk.start();
