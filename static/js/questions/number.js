/** A number that is typed. */

import { typing } from "./typing.js";

/**
 * The number in plain digits, empty text if nothing is typed, or undefined if it is not allowed.
 * More decimals than the step has are refused even as zeros, since "1,000" may mean a thousand.
 * @param {HTMLInputElement} field
 */
export function numberIn({ value, dataset }) {
  const text = value.normalize("NFKC").trim().replace("−", "-").replace(",", ".");
  if (!text) return "";
  const decimals = Number(dataset.decimals);
  if (!/^[+-]?(\d+\.?\d*|\.\d+)$/.test(text)) return undefined;
  if ((text.split(".")[1] ?? "").length > decimals) return undefined;
  const [number, min, max, step] = [text, dataset.min, dataset.max, dataset.step].map((each) =>
    Math.round(Number(each) * 10 ** decimals),
  );
  const isAllowed = min <= number && number <= max && (number - min) % step === 0;
  return isAllowed ? Number(text).toFixed(decimals) : undefined;
}

/** @type {import("../rating/types.js").QuestionWidget} */
export default (fieldset, give, hold) => typing(fieldset, give, hold, numberIn);
