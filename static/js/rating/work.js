/** The rater's page: shows each item, takes its answers, and moves on without waiting for a save. */

import { element, elements } from "../elements.js";
import { showEnding } from "../ending.js";
import { submissionKey } from "../http.js";
import { appear, isSeen } from "../sight.js";
import { Stopwatch } from "../stopwatch.js";
import { Outbox } from "./outbox.js";
import { Pictures } from "./pictures.js";
import { Questions } from "./questions.js";
import { bindViewing } from "./viewing.js";

/** @typedef {import("./types.js").Item} Item */
/** @typedef {import("./types.js").Reply} Reply */

const PRELOADED = 10;
const LEAVE_MS = 3000;

const root = element("#work");
const turns = Number(root.dataset.turns);
const behind = Number(root.dataset.behind);
/** How many turns at either end are questionnaires, which count as no items. */
const [before, after] = [Number(root.dataset.before), Number(root.dataset.after)];
const frames = bindViewing(root);
const pictures = new Pictures(root.dataset, askWhy);
const questions = new Questions(root.dataset.outbox);
const stopwatch = new Stopwatch();
/** @type {Item[]} By position, with holes for those not held. */
let items = [];
const outbox = new Outbox(root.dataset, { have: () => items.length, onReply, onChange, onRefusal });

/** The item in view, and the first that has no answer. */
let position = 0;
let frontier = 0;
/** @type {Item | null} Set only once its images are painted: nothing else can be answered. */
let shown = null;
/** Counts what is put on the stage, so that a slow image cannot appear out of turn. */
let scene = 0;
let awaited = false;
let worked = false;
let stopped = false;
let trouble = "";
/** @type {number[]} The skipped items, and those of them that are still to be tried again. */
let skipped = [];
/** @type {number[] | null} */
let retrying = null;

/** @param {Reply} reply */
function onReply({ done, items: arrived, stale, ending }) {
  if (stopped) return;
  const fresh = items.length === 0;
  if (!fresh && (stale.length || done > frontier)) {
    [items, retrying] = [[], null];
    clearStage();
    element("#overtaken").hidden = false;
    return void outbox.send();
  }
  for (const item of arrived) items[item.position] = item;
  if (fresh) [position, frontier] = [done, done];
  if (fresh || awaited) show(position, true);
  // Fetching and decoding would compete with the frame that the rater is waiting for.
  if (root.dataset.state !== "painting") preload();
  if (ending && !outbox.waiting.length) end(ending);
}

/** @param {string} cause */
function onChange(cause) {
  const { length } = outbox.waiting;
  const { saved = "", saving = "" } = element("#status").dataset;
  element("#status").textContent = length ? saving : saved;
  // A notice that was dismissed stays away for as long as its cause is the same.
  if (cause !== trouble) element("#trouble").hidden = !cause;
  element("#cause").textContent = trouble = cause;
  element("#waiting").textContent = `${length}`;
}

/** @param {string} cause The study has closed, or this rater is no longer in it. */
function onRefusal(cause) {
  const { length } = outbox.waiting;
  stopped = true;
  clearStage("stopped");
  element("#trouble").hidden = true;
  element("#status").textContent = "";
  element("#refusal").textContent = cause;
  element("#unsaved").hidden = length === 0;
  element("#unsaved strong").textContent = `${length}`;
  showMoves();
}

/** If an image fails because the study has closed, the server's refusal says so. */
function askWhy() {
  if (!stopped && root.dataset.state === "loading") outbox.send();
}

function preload() {
  const ahead = items.slice(position, position + PRELOADED);
  pictures.keep(
    [...ahead, ...items.slice(Math.max(0, position - behind), position)].filter(Boolean),
  );
}

/** @param {string} [interlude] The message that stands in place of an item. */
function clearStage(interlude) {
  scene += 1;
  shown = null;
  awaited = false;
  appear();
  root.dataset.state = interlude ?? "loading";
  root.removeAttribute("data-questionnaire");
  frames.clear();
  for (const section of root.querySelectorAll("section")) {
    section.hidden = section.dataset.interlude !== interlude;
    if (!section.hidden) section.focus();
  }
}

/** @type {(next: number, pausing?: boolean) => Promise<void>} */
async function show(next, pausing = false) {
  const item = items[next];
  const interlude = next === turns ? "finished" : (pausing && item?.pause) || undefined;
  position = next;
  clearStage(interlude);
  element("#number").textContent = `${Math.max(1, Math.min(position + 1, turns - after) - before)}`;
  element("#progress").setAttribute("value", `${frontier}`);
  root.toggleAttribute("data-practising", item?.practice ?? false);
  showMoves();
  awaited = !interlude && !item;
  if (interlude || !item) return;

  const own = scene;
  const drawn = await pictures.drawings(item);
  if (own !== scene) return;
  root.toggleAttribute("data-questionnaire", item.slots.length === 0);
  root.toggleAttribute("data-explained", item.slots[0]?.explained ?? false);
  questions.begin(item);
  frames.show(item, drawn);
  // What is judged is never cut short. It keeps the room that it took, so the answers seldom move.
  for (const part of elements("#target, #value, #notes")) {
    part.style.minHeight = `${part.getBoundingClientRect().height}px`;
  }
  element(".panel").scrollTop = 0;
  root.dataset.state = "painting";
  questions.focus();
  // The second callback comes after the frame that holds the images.
  for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
  if (own !== scene) return;
  shown = item;
  root.dataset.state = "ready";
  stopwatch.restart();
  appear();
  showMoves();
  preload();
}

/** An item that is still awaited may be a sealed one. */
const isSealed = () => position < turns && (items[position]?.sealed ?? true);
/** What was said before the items is not changed in the light of one. */
const isAtFirstItem = () => position === before && (shown !== null || frontier > before);
const canLeave = () =>
  !stopped &&
  !isSealed() &&
  !isAtFirstItem() &&
  position > frontier - behind &&
  Boolean(items[position - 1]);

function showMoves() {
  element("#back").toggleAttribute("disabled", !canLeave() && !(shown && questions.begun));
  element("#keep").toggleAttribute(
    "disabled",
    !shown || questions.earlier === undefined || questions.hasDraft,
  );
  // A skip would take the place of the answer.
  element("#skip").toggleAttribute(
    "disabled",
    Object.keys(shown?.answers ?? {}).length > 0 || questions.hasDraft,
  );
}

/** @param {string | undefined} value */
function answer(value) {
  if (!shown || value === undefined || !isSeen()) return;
  const answers = questions.answer(value);
  if (answers) return submit(answers);
  appear();
  showMoves();
  questions.focus();
}

/** @param {import("./types.js").Answers} answers */
function submit(answers) {
  if (!shown) return;
  const { token, revision } = Object.assign(shown, { answers, revision: shown.revision + 1 });
  const { seconds } = stopwatch;
  outbox.add({ key: submissionKey(), position, token, revision, answers, seconds });
  onChange(trouble);
  showEnding({});
  element("#overtaken").hidden = true;
  element("#unsent").hidden = false;
  worked = true;
  frontier = Math.max(frontier, position + 1);
  if (retrying) retry(retrying.filter((other) => other !== position));
  else show(position + 1, position + 1 === frontier);
}

/** @param {number[]} left */
function retry(left) {
  retrying = left.length ? left : null;
  show(left[0] ?? turns);
}

/** @param {NonNullable<Reply["ending"]>} ending */
function end(ending) {
  for (const item of ending.skipped) items[item.position] ??= item;
  skipped = ending.skipped.map((item) => item.position);
  element("#unsent").hidden = true;
  showEnding(ending);
  const url = ending.completion?.url ?? "";
  // Someone who comes back later, perhaps to withdraw, or has skips to try, is not sent away.
  const own = scene;
  const leave = () => own === scene && position === turns && location.assign(url);
  if (url && worked && !skipped.length) setTimeout(leave, LEAVE_MS);
}

element("#back").onclick = () => {
  if (!shown || !questions.begun) return void (canLeave() && show(position - 1));
  questions.undo();
  showMoves();
  questions.focus();
};
element("#keep").onclick = () => answer(questions.earlier);
element("#skip").onclick = () => shown && isSeen() && submit({});
element("#retry").onclick = () => retry(skipped);
element("#again").onclick = () => location.reload();
element("#read").onclick = () =>
  /** @type {HTMLDialogElement} */ (element("#instructions")).showModal();
for (const button of elements("[data-resume]")) button.onclick = () => isSeen() && show(position);
addEventListener("beforeunload", (event) => {
  if (outbox.waiting.length && root.dataset.outbox && !stopped) event.preventDefault();
});

clearStage();
await questions.bind([...root.querySelectorAll("fieldset")], {
  give: answer,
  isAsking: () => shown !== null,
  onDraft: showMoves,
});
outbox.send();
