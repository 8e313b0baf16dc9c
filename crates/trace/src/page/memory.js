// Memory over time, stacked by creating line under the timeline.

const COLORED_LINES = 7;
const memoryLines = [...curve.lines].sort((a, b) => b.peak - a.peak);
memoryLines.forEach((line, rank) => Object.assign(line, { layer: Math.min(rank, COLORED_LINES), atPeak: 0 }));

/** For each time at which memory changes: what each layer holds from then on. */
const moments = [{ time: -1, total: 0, layers: Array(COLORED_LINES + 1).fill(0) }];
for (const [time, line, bytes] of curve.steps) {
  const last = moments.at(-1);
  if (last.time !== time) moments.push({ time, total: last.total, layers: [...last.layers] });
  moments.at(-1).layers[curve.lines[line].layer] += bytes;
  moments.at(-1).total += bytes;
}
const fullest = (list) => list.reduce((best, it) => (it.total > best.total ? it : best));
const peak = fullest(moments);
for (const [time, line, bytes] of curve.steps) {
  if (time <= peak.time) curve.lines[line].atPeak += bytes;
}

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
  const about = `peak ${size(peak.total)}, by creating line`;
  write(pen, "faint", about, write(pen, "text", "memory", 8, 14) + 16, 14);
}

function describeMemory({ offsetX }) {
  const { total, layers } = momentAt(Math.floor(offsetX));
  const parts = layers.map((bytes, layer) => {
    const name = layer < COLORED_LINES ? memoryLines[layer]?.place : "other lines";
    return bytes > 0 && element("div", {}, swatch(`line${layer}`), `${size(bytes)}, ${name}`);
  });
  return [element("div", { className: "strong" }, `${size(total)} held`), ...parts.filter(Boolean).reverse()];
}

function startMemory() {
  byId("curve").hidden = peak.total === 0;
  if (peak.total === 0) return;
  painters.push(paintMemory);
  addGestures(byId("curve"), { hover: describeMemory });
}
