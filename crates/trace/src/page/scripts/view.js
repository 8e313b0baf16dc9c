// The stretch of time on show, and the drawing that all charts share.

const SHORTEST_VIEW = 200;
const whole = { from: run.from, to: Math.max(run.to ?? 0, run.from + SHORTEST_VIEW) };
/** What is chosen is either a `selected` span or a measured `stretch`. */
const view = { ...whole, width: 1, selected: null, stretch: null };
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

const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
const xOf = (time, range = view) => ((time - range.from) / (range.to - range.from)) * view.width;
const timeAt = (x, range = view) => range.from + (x / view.width) * (range.to - range.from);

function show(from, to) {
  const length = clamp(to - from, SHORTEST_VIEW, whole.to - whole.from);
  view.from = clamp((from + to - length) / 2, whole.from, whole.to - length);
  view.to = view.from + length;
  repaint();
}

function showAround(from, to, margin) {
  show(from - (to - from) * margin, to + (to - from) * margin);
}

/** The start and the end of what is selected or measured. */
function chosenTimes() {
  const { selected, stretch } = view;
  return selected ? [selected.start, selected.end] : stretch && [stretch.from, stretch.to];
}

/** The middle of as much of the choice as is in view, or else of the view. */
function centreOfInterest() {
  const [start, end] = chosenTimes() ?? [view.from, view.to];
  const [from, to] = [Math.max(start, view.from), Math.min(end, view.to)];
  return from <= to ? (from + to) / 2 : (view.from + view.to) / 2;
}

function zoom(factor, centre = centreOfInterest()) {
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
}

function paintStretch(pen, height, range = view) {
  if (!view.stretch) return;
  const edges = [view.stretch.from, view.stretch.to].map((it) => Math.round(clamp(xOf(it, range), -2, view.width + 2)));
  box(pen, "stretch", edges[0], 0, edges[1] - edges[0], height, 0.13);
  for (const x of edges) box(pen, "stretch", x - 1, 0, 2, height);
}

/** A time of the run, with enough digits to tell it from one that is `step` later. */
function instant(time, step) {
  const [unit, factor] = view.to >= 1e9 ? ["s", 1e9] : view.to >= 1e6 ? ["ms", 1e6] : ["µs", 1e3];
  const digits = Math.max(0, Math.ceil(Math.log10(factor / step) - 1e-9));
  return `${(time / factor).toFixed(digits)} ${unit}`;
}

/** The text, the left edge and the width of the tag with the measured length, if that is in view. */
function lengthTag(pen) {
  const { from, to } = view.stretch ?? {};
  if (!(from < view.to && to > view.from)) return null;
  const text = duration(to - from);
  const width = pen.measureText(text).width + 12;
  const middle = xOf((Math.max(from, view.from) + Math.min(to, view.to)) / 2);
  return { text, x: clamp(middle - width / 2, 0, view.width - width), width };
}

painters.push(function paintAxis() {
  const pen = surface(byId("axis"));
  const [{ times, step }, tag] = [gridTimes(), lengthTag(pen)];
  paintGrid(pen, 24);
  for (const time of times) {
    const [label, left] = [instant(time, step), xOf(time) + 5];
    const right = left + pen.measureText(label).width;
    const isCovered = tag && left < tag.x + tag.width && right > tag.x;
    if (right < view.width - 5 && !isCovered) write(pen, "faint", label, left, 13);
  }
  paintStretch(pen, 24);
  if (!tag) return;
  box(pen, "stretch", tag.x, 3, tag.width, 19);
  write(pen, "card", tag.text, tag.x + 6, 13, tag.width);
});
