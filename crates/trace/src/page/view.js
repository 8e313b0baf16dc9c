// The stretch of time on show, the gestures that change it, and the drawing that all charts share.

const SHORTEST_VIEW = 200;
const whole = { from: run.from, to: Math.max(run.to ?? 0, run.from + SHORTEST_VIEW) };
const view = { ...whole, width: 1, selected: null, band: null };
const painters = [];
let palette = new Map();
let isPaintDue = false;

function color(name) {
  if (!palette.has(name)) palette.set(name, getComputedStyle(document.body).getPropertyValue(`--${name}`));
  return palette.get(name);
}

function repaint() {
  if (isPaintDue) return;
  isPaintDue = true;
  requestAnimationFrame(paintNow);
}

function paintNow() {
  isPaintDue = false;
  view.width = byId("scroller").clientWidth;
  if (view.width > 0) painters.forEach((paint) => paint());
}

const xOf = (time, range = view) => ((time - range.from) / (range.to - range.from)) * view.width;
const timeAt = (x, range = view) => range.from + (x / view.width) * (range.to - range.from);

function show(from, to) {
  const length = Math.min(Math.max(to - from, SHORTEST_VIEW), whole.to - whole.from);
  view.from = Math.min(Math.max((from + to - length) / 2, whole.from), whole.to - length);
  view.to = view.from + length;
  repaint();
}

function showAround(from, to, margin) {
  show(from - (to - from) * margin, to + (to - from) * margin);
}

function zoom(factor, centre = (view.from + view.to) / 2) {
  factor = Math.max(factor, SHORTEST_VIEW / (view.to - view.from));
  show(centre - (centre - view.from) * factor, centre + (view.to - centre) * factor);
}

function pan(pixels) {
  show(timeAt(pixels), timeAt(view.width + pixels));
}

/** A cleared context that counts in CSS pixels. */
function surface(canvas) {
  const scale = devicePixelRatio;
  [canvas.width, canvas.height] = [canvas.clientWidth * scale, canvas.clientHeight * scale];
  const pen = canvas.getContext("2d");
  pen.scale(scale, scale);
  pen.font = "12px system-ui, sans-serif";
  pen.textBaseline = "middle";
  return pen;
}

function box(pen, name, x, y, width, height, opacity = 1) {
  [pen.fillStyle, pen.globalAlpha] = [color(name), opacity];
  pen.fillRect(x, y, width, height);
  pen.globalAlpha = 1;
}

/** Writes as much as fits, and returns its width. */
function write(pen, name, text, x, y, room = view.width - x - 4) {
  let shown = text.slice(0, room / 3);
  const width = pen.measureText(shown).width;
  if (width > room || shown !== text) {
    shown = `${shown.slice(0, Math.max(0, Math.min(1, room / width) * shown.length - 2))}…`;
  }
  pen.fillStyle = color(name);
  if (shown.length > 3 || shown === text) pen.fillText(shown, x, y, room);
  return Math.min(width, room);
}

function gridTimes() {
  const least = ((view.to - view.from) / view.width) * 110;
  const power = 10 ** Math.max(0, Math.floor(Math.log10(least)));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((it) => it >= least);
  const times = [];
  for (let time = Math.ceil(view.from / step) * step; time <= view.to; time += step) times.push(time);
  return { times, step };
}

function paintGrid(pen, height) {
  for (const time of gridTimes().times) box(pen, "rule", Math.round(xOf(time)), 0, 1, height, 0.7);
  if (view.band) box(pen, "accent", view.band[0], 0, view.band[1] - view.band[0], height, 0.15);
}

/** A time of the run, with enough digits to tell it from one that is `step` later. */
function instant(time, step) {
  const [unit, factor] = view.to >= 1e9 ? ["s", 1e9] : view.to >= 1e6 ? ["ms", 1e6] : ["µs", 1e3];
  const digits = Math.max(0, Math.ceil(Math.log10(factor / step) - 1e-9));
  return `${(time / factor).toFixed(digits)} ${unit}`;
}

painters.push(function paintAxis() {
  const pen = surface(byId("axis"));
  const { times, step } = gridTimes();
  paintGrid(pen, 24);
  for (const time of times) {
    const label = instant(time, step);
    if (xOf(time) + pen.measureText(label).width < view.width - 8) write(pen, "faint", label, xOf(time) + 5, 13);
  }
});

function tooltip(event, ...lines) {
  const tip = byId("tooltip");
  tip.hidden = lines.length === 0;
  if (tip.hidden) return;
  tip.replaceChildren(...lines);
  tip.style.left = "0";
  const isBelow = event.clientY + 18 + tip.offsetHeight < innerHeight;
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 20))}px`;
  tip.style.top = `${isBelow ? event.clientY + 18 : event.clientY - tip.offsetHeight - 10}px`;
}

/** Drag pans, Shift and drag zooms to a stretch, and Ctrl and wheel or a pinch zooms. */
function addGestures(canvas, { hover, click }) {
  const pointers = new Map();
  let travel = 0;
  canvas.onpointerdown = (event) => {
    if (event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, event.offsetX);
    [travel, view.band] = [0, event.shiftKey ? [event.offsetX, event.offsetX] : null];
  };
  canvas.onpointermove = (event) => {
    const [before, x] = [pointers.get(event.pointerId), event.offsetX];
    if (before === undefined) return tooltip(event, ...hover(event));
    const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    pointers.set(event.pointerId, x);
    travel += Math.abs(x - before);
    tooltip(event);
    if (view.band) view.band[1] = x;
    else if (other === undefined) pan(before - x);
    else zoom((Math.abs(before - other) + 20) / (Math.abs(x - other) + 20), timeAt(other));
    repaint();
  };
  canvas.onpointerup = canvas.onpointercancel = (event) => {
    if (!pointers.delete(event.pointerId)) return;
    if (travel < 4 && event.type === "pointerup") click?.(event);
    else if (view.band) show(timeAt(Math.min(...view.band)), timeAt(Math.max(...view.band)));
    view.band = null;
    repaint();
  };
  canvas.onpointerleave = (event) => tooltip(event);
  const wheel = (event) => {
    if (event.ctrlKey || event.metaKey) zoom(1.01 ** Math.max(-40, Math.min(40, event.deltaY)), timeAt(event.offsetX));
    else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) pan(event.deltaX);
    else return;
    event.preventDefault();
  };
  canvas.addEventListener("wheel", wheel, { passive: false });
}
