/**
 * One gesture is one act. No click or key answers what has only just appeared, and the second half
 * of a double click does nothing at all once the first has brought something new.
 */

const SEEN_MS = 250;
const PAGE_SEEN_MS = 400;
const DOUBLE_CLICK = { ms: 500, pixels: 30 };
const NOTICE_MS = 1500;
const LAST_PRESS = "blindmark:press";

/** @type {(event: Event) => number} When it was made, on a clock that pages share. */
const timeOf = (event) => performance.timeOrigin + event.timeStamp;
const clock = () => performance.timeOrigin + performance.now();

let appeared = clock();
let seenAt = appeared + PAGE_SEEN_MS;
let gestureAt = 0;
let isSwallowing = false;
let noticeTimer = 0;

/** Something new is on screen. A whole page takes longer to see than a question. */
export function appear({ page = false } = {}) {
  appeared = clock();
  seenAt = appeared + (page ? PAGE_SEEN_MS : SEEN_MS);
}

/** Whether the click or key that is being handled may answer it. If not, the person is told. */
export function isSeen() {
  if (gestureAt >= seenAt) return true;
  // The keys that follow in a burst were meant for later questions, so they must fail too.
  seenAt = Math.max(seenAt, gestureAt + SEEN_MS);
  tellIgnored();
  return false;
}

function tellIgnored() {
  const notice = document.getElementById("hasty");
  notice?.removeAttribute("hidden");
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => notice?.setAttribute("hidden", ""), NOTICE_MS);
}

/** @param {PointerEvent} event The first half may have been on the page before this one. */
function isSecondHalf(event) {
  const press = { time: timeOf(event), x: event.screenX, y: event.screenY };
  const last = JSON.parse(sessionStorage.getItem(LAST_PRESS) ?? "null");
  const isNear = last && Math.hypot(press.x - last.x, press.y - last.y) < DOUBLE_CLICK.pixels;
  if (isNear && press.time - last.time < DOUBLE_CLICK.ms && appeared > last.time) return true;
  sessionStorage.setItem(LAST_PRESS, JSON.stringify(press));
  return false;
}

/** @param {Event} event */
function swallow(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

/** Watch every gesture before the page's own handlers get it. */
export function guardGestures() {
  const first = { capture: true };
  /** @param {PointerEvent} event */
  const onPress = (event) => {
    isSwallowing = isSecondHalf(event);
    if (!isSwallowing) return;
    swallow(event);
    tellIgnored();
  };
  /** @param {MouseEvent} event */
  const onClick = (event) => {
    gestureAt = timeOf(event);
    if (isSwallowing) swallow(event);
    isSwallowing = false;
  };
  let arrivedAt = appeared;
  /** @param {KeyboardEvent} event The Enter that led here must not press a button here too. */
  const onKey = (event) => {
    [gestureAt, isSwallowing] = [timeOf(event), false];
    const isTyping = event.target instanceof Element && event.target.matches("input, textarea");
    const isUnseen = event.repeat || gestureAt - arrivedAt < PAGE_SEEN_MS;
    if (event.key !== "Enter") arrivedAt = 0;
    else if (isUnseen && !isTyping) event.preventDefault();
  };
  addEventListener("pointerdown", onPress, first);
  addEventListener("click", onClick, first);
  addEventListener("keydown", onKey, first);
}
