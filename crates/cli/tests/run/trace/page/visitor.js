// Runs before the page's own script, and does what a visitor would.

const errors = [];
addEventListener("error", (event) => errors.push(event.message));
addEventListener("securitypolicyviolation", (event) => errors.push(event.blockedURI));

const all = (selector) => [...document.querySelectorAll(selector)];
const textOf = (selector) => all(selector).map((it) => it.innerText);
const press = (text) => all("button").find((it) => it.textContent === text).click();

function type(text) {
  all("#search")[0].value = text;
  all("#search")[0].dispatchEvent(new Event("input"));
}

/** Presses at the first of these distances from the left edge, and lets go at the last. */
function drag(canvas, xs, y) {
  const { left, top } = canvas.getBoundingClientRect();
  const send = (name, x) => canvas.dispatchEvent(new PointerEvent(name, { pointerId: 1, clientX: left + x, clientY: top + y }));
  send("pointerdown", xs[0]);
  xs.slice(1).forEach((x) => send("pointermove", x));
  send("pointerup", xs.at(-1));
}

function clickOn(track, time) {
  paintNow();
  drag(byId("tracks"), [xOf(time)], track.y + 2 - byId("scroller").scrollTop);
}

const hit = (key) => document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
const cardOf = (rule) => all(".finding").find((it) => it.querySelector("summary").textContent.includes(rule));

/** Presses the link of a rule's card, and gives its text. */
function follow(rule) {
  const link = cardOf(rule).querySelector("button");
  link.click();
  return link.textContent;
}

function countOf(text) {
  type(text);
  return byId("matches").value;
}

function isInWindow(id) {
  const { top, bottom } = byId(id).getBoundingClientRect();
  return top >= 0 && bottom <= innerHeight + 1;
}

function pixelAt(canvas, x, y) {
  const channels = [...canvas.getContext("2d").getImageData(x, y, 1, 1).data].slice(0, 3);
  return `#${channels.map((it) => it.toString(16).padStart(2, "0")).join("")}`;
}

/** The share of a track's pixels that are drawn in full color. */
function solidShare(track) {
  paintNow();
  const { data } = byId("tracks").getContext("2d").getImageData(0, track.y, view.width, BAR_HEIGHT);
  const solid = color(track.spans.at(-1).color).slice(1).match(/../g).map((it) => parseInt(it, 16));
  let count = 0;
  for (let at = 0; at < data.length; at += 4) count += solid.every((it, channel) => it === data[at + channel]);
  return count / (data.length / 4);
}

/** Leaves only the errors and the result in the document, as JSON that needs no entities. */
function visit(steps) {
  let result = null;
  try {
    result = steps();
  } catch (error) {
    errors.push(error.stack);
  }
  const escape = (it) => `\\u${it.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const text = JSON.stringify([errors, result]).replace(/[<>&\u00a0]/g, escape);
  document.body.textContent = text;
}
