/** A line without a thumb until it is answered, and a field that holds the same number. */

import { element, input } from "../elements.js";
import { numberIn } from "./number.js";
import { typing } from "./typing.js";

const THUMB_PIXELS = 24;

/** @type {import("../rating/types.js").QuestionWidget} */
export default function slider(fieldset, give, hold) {
  const { field, show } = typing(fieldset, give, hold, numberIn);
  const line = element(".slider", fieldset);
  const range = input("input", line);
  const [min, max] = [Number(range.min), Number(range.max)];

  const place = () => {
    const number = numberIn(field);
    line.classList.toggle("unset", !number);
    range.value = number || `${(min + max) / 2}`;
    range.ariaValueText = number || (range.dataset.unset ?? "");
  };
  /** @param {string} text */
  const enter = (text) => {
    field.value = text;
    field.dispatchEvent(new Event("input"));
  };
  const take = () => enter(range.valueAsNumber.toFixed(Number(field.dataset.decimals)));
  field.addEventListener("input", place);
  range.oninput = take;

  // On some phones a range moves only by its thumb, and this one has none at first.
  /** @param {PointerEvent} event */
  const follow = ({ clientX, pointerId }) => {
    if (!line.hasPointerCapture(pointerId)) return;
    const { left, width } = range.getBoundingClientRect();
    range.value = `${min + ((max - min) * (clientX - left - THUMB_PIXELS / 2)) / (width - THUMB_PIXELS)}`;
    take();
  };
  line.onpointermove = follow;
  line.onpointerdown = (event) => {
    event.preventDefault();
    line.setPointerCapture(event.pointerId);
    range.focus();
    follow(event);
  };

  return {
    show(earlier) {
      show(earlier);
      place();
    },
    key(name) {
      const steps = { ArrowUp: 1, ArrowDown: -1 }[name];
      if (steps) {
        return () => {
          range.focus();
          range.stepUp(steps);
          take();
        };
      }
      if (!/^[\d.]$/.test(name) && !(name === "-" && min < 0)) return undefined;
      return () => {
        field.focus();
        enter(name);
      };
    },
  };
}
