/** Keyboard shortcuts, by physical key so that they work under any layout, Korean included. */

import { elements } from "./elements.js";

/**
 * A press as "Mod+Shift+KeyZ". Mod is Ctrl or ⌘, and the number pad counts as the main keys.
 * @param {KeyboardEvent} event
 */
function chord(event) {
  const code = event.code.replace(/^Numpad(?=\d)/, "Digit").replace("NumpadEnter", "Enter");
  const held = [
    (event.ctrlKey || event.metaKey) && "Mod",
    event.altKey && "Alt",
    event.shiftKey && "Shift",
  ];
  return [...held.filter(Boolean), code].join("+");
}

/**
 * Whether the press is meant for something else: typing, an open dialog, or a focused control.
 * @param {KeyboardEvent} event
 */
function isTaken(event) {
  if (event.defaultPrevented || event.isComposing || document.querySelector("dialog[open]"))
    return true;
  const { target } = event;
  if (!(target instanceof Element)) return false;
  if (target.matches("textarea, select, input:not([type=checkbox], [type=radio], [type=range])"))
    return true;
  if (target.matches("input") && /^(Arrow|Space)/.test(event.code)) return true;
  // Text that scrolls keeps the keys that scroll it.
  const scrolls = target.matches("[role=region]") && target.scrollHeight > target.clientHeight;
  if (scrolls && /^(ArrowUp|ArrowDown|Page)/.test(chord(event))) return true;
  return target.matches("button, a, summary") && ["Enter", "Space"].includes(chord(event));
}

/**
 * Call a handler for each chord. A held key fires once, unless `repeat` is set.
 * @param {Record<string, (event: KeyboardEvent) => unknown>} handlers
 * @param {{repeat?: boolean}} [options]
 */
export function onKeys(handlers, { repeat = false } = {}) {
  document.addEventListener("keydown", (event) => {
    const handler = handlers[chord(event)];
    if (!handler || isTaken(event)) return;
    event.preventDefault();
    if (repeat || !event.repeat) handler(event);
  });
}

/**
 * The same for keys that change their meaning, ahead of every other shortcut.
 * @param {(chord: string) => (() => unknown) | undefined} handlerOf
 */
export function onAnyKey(handlerOf) {
  /** @param {KeyboardEvent} event */
  const onKey = (event) => {
    const handler = handlerOf(chord(event));
    if (!handler || isTaken(event)) return;
    event.preventDefault();
    if (!event.repeat) handler();
  };
  document.addEventListener("keydown", onKey, { capture: true });
}

/** Make a chord click the visible control whose `data-key` lists it. */
export function bindButtons() {
  document.addEventListener("keydown", (event) => {
    if (isTaken(event)) return;
    const controls = elements(`[data-key~="${chord(event)}"]`);
    const control = controls.find((each) => each.checkVisibility({ visibilityProperty: true }));
    if (!control) return;
    event.preventDefault();
    if (!event.repeat) control.click();
  });
  // A clicked button must not keep the focus, or the next Enter would press it again. It lets go
  // before its own handler runs, or a dialog that it opens would hand the focus back.
  /** @param {MouseEvent} event */
  const release = ({ detail, target }) => {
    if (detail > 0 && target instanceof Element) target.closest("button")?.blur();
  };
  document.addEventListener("click", release, { capture: true });
}
