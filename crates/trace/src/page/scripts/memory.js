// Memory over time, stacked by creating line under the timeline.

const COLORED_LINES = 7;

/** For each time at which memory changes: what is held from then on. */
const moments = [{ time: -1, total: 0, steps: [] }];
for (const step of curve.steps) {
  const [[time, , bytes], last] = [step, moments.at(-1)];
  if (last.time !== time) moments.push({ time, total: last.total, steps: [] });
  moments.at(-1).steps.push(step);
  moments.at(-1).total += bytes;
}
const fullest = (list) => list.reduce((best, it) => (it.total > best.total ? it : best));
const peak = fullest(moments);

curve.lines.forEach((line) => (line.atPeak = 0));
for (const [time, line, bytes] of curve.steps) {
  if (time <= peak.time) curve.lines[line].atPeak += bytes;
}
const rankedLines = [...curve.lines].sort((a, b) => b.atPeak - a.atPeak || b.most - a.most);
rankedLines.forEach((line, rank) => (line.layer = Math.min(rank, COLORED_LINES)));
moments.forEach((moment, index) => {
  moment.layers = index > 0 ? [...moments[index - 1].layers] : Array(COLORED_LINES + 1).fill(0);
  for (const [, line, bytes] of moment.steps) moment.layers[curve.lines[line].layer] += bytes;
});

/** The fullest moment within one column of pixels, so that no peak falls between two. */
function momentAt(x) {
  const first = firstThat(moments, (it) => it.time > timeAt(x)) - 1;
  const end = firstThat(moments, (it) => it.time > timeAt(x + 1));
  return fullest(moments.slice(Math.max(first, 0), Math.max(end, 1)));
}

function paintMemory() {
  const canvas = byId("curve");
  const [pen, bottom] = [surface(canvas), canvas.clientHeight];
  const heightOf = (bytes) => (bytes / peak.total) * (bottom - LABEL_HEIGHT - 4);
  paintGrid(pen, bottom);
  const columns = Array.from({ length: view.width }, (_, x) => momentAt(x));
  for (let x = 0, end = 0; x < columns.length; x = end) {
    while (columns[end] === columns[x]) end++;
    let y = bottom;
    columns[x].layers.forEach((bytes, layer) => {
      y -= heightOf(bytes);
      box(pen, `line${layer}`, x, y, end - x, heightOf(bytes), 0.85);
    });
  }
  for (let x = 0; x < view.width; x += 8) box(pen, "faint", x, LABEL_HEIGHT + 3, 4, 1, 0.6);
  paintStretch(pen, bottom);
  const about = `created and not released, by line; at most ${size(peak.total)}`;
  write(pen, "faint", about, write(pen, "text", "memory", 8, 14) + 16, 14);
}

function describeMemory({ offsetX }) {
  const { total, layers } = momentAt(Math.floor(offsetX));
  const parts = layers.map((bytes, layer) => {
    const name = layer < COLORED_LINES ? rankedLines[layer]?.place : "other lines";
    return bytes > 0 && element("div", {}, swatch(`line${layer}`), `${size(bytes)}, ${name}`);
  });
  return [element("div", { className: "strong" }, `${size(total)} held`), ...parts.filter(Boolean).reverse()];
}

function showPeak() {
  const to = moments[moments.indexOf(peak) + 1]?.time ?? whole.to;
  showStretch({ from: peak.time, to, title: [`The program holds ${size(peak.total)}`] });
}

/** The summary's figure comes from the checks, which know what commands use. A trace does not. */
function peakInWords() {
  const most = size(peak.total);
  const held = `At ${seconds(peak.time)} s the program held ${most}, the most in ${isExcerpt ? "this stretch" : "the run"}. `;
  if (run.peak == null || size(run.peak) === most) return held;
  const scope = isExcerpt ? "is of the whole run, and counts" : "counts";
  return `${held}That is all it had created and not released. The summary's peak of ${size(run.peak)} ${scope} only device memory that commands have used, on the fullest device of one process. `;
}

function startMemory() {
  byId("curve").hidden = peak.total === 0;
  if (peak.total === 0) return;
  painters.push(paintMemory);
  addGestures(byId("curve"), { hover: describeMemory });
  byId("memory").append(element("p", { id: "peak" }, peakInWords(), spans.length > 0 && button("Show the peak", showPeak)));
  const creator = (place, { layer, caller }) => {
    const isThere = ({ stack }) => stack[0]?.place === place && (stack[1]?.place ?? null) === caller;
    return nameCell(`line${layer}`, place, caller && `called from ${caller}`, isThere);
  };
  table("memory", rankedLines.filter((it) => it.most > 0), [
    ["Line", "place", creator],
    ["At the peak", "atPeak", (bytes) => element("span", {}, sizeCell(bytes), bar(bytes / peak.total))],
    ["Most at any time", "most", sizeCell],
    ["Objects created", "objects", number],
    ["Bytes created", "created", sizeCell],
    run.to === run.duration && [run.cut ? "Held at the cut" : "Never released", "left", sizeCell],
  ], "atPeak");
}
