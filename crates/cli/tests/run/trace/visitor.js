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

function clickAt(canvas, x, y) {
  const { left, top } = canvas.getBoundingClientRect();
  for (const name of ["pointerdown", "pointerup"]) {
    canvas.dispatchEvent(new PointerEvent(name, { pointerId: 1, clientX: left + x, clientY: top + y }));
  }
}

function pixelAt(canvas, x, y) {
  const channels = [...canvas.getContext("2d").getImageData(x, y, 1, 1).data].slice(0, 3);
  return `#${channels.map((it) => it.toString(16).padStart(2, "0")).join("")}`;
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
