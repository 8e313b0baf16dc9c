// Draws spans as bars. Where they crowd, each column of pixels is only as high as it is busy.

const BAR_HEIGHT = 21;
/** In pixels: a narrower span is crowded if a neighbour is nearer than the clearance. */
const [NARROWEST_BAR, CLEARANCE] = [3, 8];

/** The left edge and the width, cut to the canvas. */
function extent(span, range = view) {
  const x = Math.max(-2, xOf(span.start, range));
  return [x, Math.min(view.width + 2, xOf(span.end, range)) - x];
}

function paintColumns(pen, list, y, height, range) {
  const [busy, longest, owners] = [new Float64Array(view.width), new Float64Array(view.width), []];
  for (const span of list) {
    const [[x, width], density] = [extent(span, range), densityOf(span)];
    for (let column = Math.max(0, Math.floor(x)); column <= x + width && column < view.width; column++) {
      const share = (Math.min(x + width, column + 1) - Math.max(x, column)) * density;
      busy[column] += share;
      if (share >= longest[column]) [longest[column], owners[column]] = [share, span];
    }
  }
  owners.forEach((span, column) => {
    const [filled, opacity] = [clamp(Math.round(busy[column] * height), 1, height), span.isMatch ? 1 : 0.25];
    box(pen, span.color, column, y, 1, height - filled, 0.15 * opacity);
    box(pen, span.color, column, y + height - filled, 1, filled, opacity);
  });
}

/** Of the bars within one pixel only the first is drawn. */
function paintBars(pen, list, y, height, range) {
  let painted = -Infinity;
  for (const span of list) {
    const [x, exact] = extent(span, range);
    const width = Math.max(exact, span.failed ? 3 : 1);
    if (x + width < painted + 1) continue;
    painted = x + width;
    box(pen, span.color, x, y, width > 4 ? width - 1 : width, height, span.isMatch ? 1 : 0.25);
  }
}

function paintNames(pen, list, y) {
  for (const span of list) {
    const [x, width] = extent(span);
    if (width < 36) continue;
    const text = span.count > 1 ? counted(span.count, span.track.is_queue ? "command" : "call") : span.kind.name;
    const ink = !span.isMatch ? "faint" : densityOf(span) < 0.7 ? "text" : "ink";
    write(pen, ink, text, Math.max(x, 0) + 5, y + BAR_HEIGHT / 2 + 1, width - 10);
  }
}

/** A mark above the bars, which shows what was searched for however short it is. */
function paintMatches(pen, list, y, range) {
  let painted = -Infinity;
  for (const span of list.filter((it) => it.isMatch)) {
    const [x, width] = extent(span, range);
    if (x + Math.max(width, 2) < painted + 1) continue;
    painted = x + Math.max(width, 2);
    box(pen, "accent", x, y - 2, painted - x, 3);
  }
}

function paintSpans(pen, list, y, height, range = view) {
  const pixel = (range.to - range.from) / view.width;
  const isNear = (first, second) => first && second && second.start - first.end < CLEARANCE * pixel;
  const [crowded, clear] = [[], []];
  list.forEach((span, index) => {
    const isNarrow = span.end - span.start < NARROWEST_BAR * pixel;
    const isCrowded = span.count > 1 || (isNarrow && (isNear(list[index - 1], span) || isNear(span, list[index + 1])));
    (isCrowded ? crowded : clear).push(span);
  });
  paintColumns(pen, crowded, y, height, range);
  paintBars(pen, clear, y, height, range);
  paintBars(pen, crowded.filter((it) => it.failed), y, height, range);
  if (height === BAR_HEIGHT) paintNames(pen, list, y);
  if (matches.length > 0) paintMatches(pen, list, y, range);
}
