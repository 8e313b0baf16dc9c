// Threads and queues with their spans, the arrows between them, the overview and the selection.

const [LABEL_HEIGHT, LANE_HEIGHT, BAR_HEIGHT] = [24, 24, 21];
/** More arrows than this would hide what they point at. */
const MOST_ARROWS = 120;

const rows = [...tracks].sort(
  (a, b) => a.process - b.process || a.is_queue - b.is_queue || a.number - b.number || a.lane - b.lane,
);
let tracksHeight = 0;
rows.forEach((track, index) => {
  track.hasLabel = track.name !== rows[index - 1]?.name;
  track.y = tracksHeight + (track.hasLabel ? LABEL_HEIGHT : 0);
  tracksHeight = track.y + LANE_HEIGHT;
});
tracksHeight += 8;

function visible(track, range = view) {
  const first = firstThat(track.spans, (span) => span.end >= range.from);
  return track.spans.slice(first, firstThat(track.spans, (span) => span.start > range.to));
}

/** The left edge and the width, cut to the canvas. */
function extent(span, range = view) {
  const x = Math.max(-2, xOf(span.start, range));
  return [x, Math.max(span.failed ? 3 : 1, Math.min(view.width + 2, xOf(span.end, range)) - x)];
}

/** Of the spans within one pixel only the first is drawn. What was searched for or failed lies on top. */
function paintSpans(pen, list, y, height, range = view) {
  const layers = [(it) => !it.isMatch, (it) => it.isMatch && !it.failed, (it) => it.isMatch && it.failed];
  for (const isInLayer of layers) {
    let painted = -Infinity;
    for (const span of list) {
      if (!isInLayer(span)) continue;
      const [x, width] = extent(span, range);
      if (x + width < painted + 1) continue;
      painted = x + width;
      const density = span.count > 1 ? 0.55 + (0.45 * span.busy) / (span.end - span.start + 1) : 1;
      box(pen, span.color, x, y, width > 4 ? width - 1 : width, height, span.isMatch ? density : 0.2);
      if (height < BAR_HEIGHT || width < 36) continue;
      const text = span.count > 1 ? `${number(span.count)} × ${span.name}, …` : span.name;
      write(pen, span.isMatch ? "ink" : "faint", text, Math.max(x, 0) + 5, y + height / 2 + 1, width - 10);
    }
  }
}

function paintArrow(pen, command, name, opacity) {
  if (!command?.cause) return;
  const clamp = (x) => Math.max(-20 * view.width, Math.min(20 * view.width, x));
  const [x0, y0] = [clamp(xOf(command.causeTime)), command.cause.track.y + BAR_HEIGHT];
  const [x1, y1] = [clamp(xOf(command.start)), command.track.y];
  pen.strokeStyle = pen.fillStyle = color(name);
  pen.globalAlpha = opacity;
  pen.stroke(new Path2D(`M${x0} ${y0}C${x0} ${y0 + 14} ${x1} ${y1 - 22} ${x1} ${y1 - 4}`));
  pen.fill(new Path2D(`M${x1} ${y1}l-3.5 -6h7z`));
  pen.globalAlpha = 1;
}

painters.push(function paintTracks() {
  const [canvas, { scrollTop, clientHeight }] = [byId("tracks"), byId("scroller")];
  canvas.style.height = `${clientHeight}px`;
  const pen = surface(canvas);
  const shown = rows.filter(({ y }) => y + LANE_HEIGHT > scrollTop && y - LABEL_HEIGHT < scrollTop + clientHeight);
  shown.forEach((track) => box(pen, "band", 0, track.y - scrollTop, view.width, BAR_HEIGHT));
  paintGrid(pen, clientHeight);
  pen.translate(0, -scrollTop);
  shown.forEach((track) => paintSpans(pen, visible(track), track.y, BAR_HEIGHT));
  const arrows = shown.filter((track) => track.is_queue).flatMap((track) => visible(track));
  if (arrows.length <= Math.min(MOST_ARROWS, view.width / 10)) {
    arrows.filter((it) => it.isMatch).forEach((it) => paintArrow(pen, it, "faint", 0.55));
  }
  for (const track of shown.filter((it) => it.hasLabel)) {
    const y = track.y - 10;
    box(pen, "card", 0, y - 8, pen.measureText(`${track.name} ${track.about}`).width + 18, 16, 0.85);
    write(pen, "faint", track.about, write(pen, "text", track.name, 8, y) + 16, y);
  }
  const { selected } = view;
  if (!selected) return;
  pen.lineWidth = 2;
  paintArrow(pen, selected.command ?? selected, "accent", 1);
  const [x, width] = extent(selected);
  pen.strokeStyle = color("text");
  pen.strokeRect(x, selected.track.y, width, BAR_HEIGHT);
});

/** All spans of the run take long to draw, and no pan or zoom changes them. */
let backdrop = {};

painters.push(function paintOverview() {
  const canvas = byId("overview");
  const pen = surface(canvas);
  if (backdrop.matches === matches && backdrop.palette === palette && backdrop.image.width === canvas.width) {
    pen.putImageData(backdrop.image, 0, 0);
  } else {
    paintSpans(pen, spans.filter((it) => !it.track.is_queue), 5, 8, whole);
    paintSpans(pen, commands, 15, 8, whole);
    backdrop = { matches, palette, image: pen.getImageData(0, 0, canvas.width, canvas.height) };
  }
  const [left, right] = [xOf(view.from, whole), xOf(view.to, whole)];
  if (right - left > view.width - 1) return;
  box(pen, "accent", left, 0, right - left, 30, 0.2);
  for (const x of [left - 1, right - 1]) box(pen, "accent", x, 0, 2, 30);
});

function spanAt({ offsetX, offsetY }) {
  const y = offsetY + byId("scroller").scrollTop;
  const track = rows.find((it) => y >= it.y && y < it.y + LANE_HEIGHT);
  if (!track) return null;
  const near = visible(track, { from: timeAt(offsetX - 4), to: timeAt(offsetX + 4) });
  const time = timeAt(offsetX);
  const distance = (span) => (span.failed ? -1 : Math.max(span.start - time, time - span.end, 0));
  return near.reduce((best, span) => (best && distance(best) <= distance(span) ? best : span), null);
}

function headline(span) {
  const name = element("span", { className: `name strong ${span.failed ? "error" : ""}` }, span.name);
  const rest = ` ${duration(span.end - span.start)} at ${span.place}`;
  if (span.count === 1) return element("div", {}, name, rest);
  const many = counted(span.count, span.track.is_queue ? "command" : "call");
  const failures = span.failed ? ", not all with success" : "";
  return element("div", {}, `${many} that took ${duration(span.busy)}${failures}; the longest is `, name, ` at ${span.place}`);
}

function select(span) {
  view.selected = span;
  repaint();
  if (!span) {
    const hint = "Click a call or a command for its arguments and its line. Drag to pan. To zoom: Ctrl and wheel, pinch, Shift and drag, or double-click.";
    return byId("selection").replaceChildren(element("span", { className: "faint" }, hint));
  }
  const waited = span.cause ? `, ${duration(Math.max(0, span.start - span.causeTime))} after its call began` : "";
  const where = `On ${span.track.name}, ${(span.start / 1e9).toFixed(6)} s into the run${waited}`;
  const other = span.cause ?? span.command;
  const link = other && element("button", { onclick: () => reveal(other) }, span.cause ? "Its call" : "Its command");
  byId("selection").replaceChildren(
    headline(span),
    element("code", {}, span.count === 1 ? span.detail : ""),
    element("div", { className: "faint" }, where, link),
  );
}

/** Selects a span, and zooms or pans as far as it takes to see it. */
function reveal(span, forceZoom = false) {
  const length = span.end - span.start;
  const half = (view.to - view.from) / 2;
  if (forceZoom || xOf(span.end) - xOf(span.start) < 8) showAround(span.start, span.end, forceZoom ? 0.5 : 6);
  else if (span.start < view.from || span.start + Math.min(length, half) > view.to) show(span.start - half / 2, span.start + half * 1.5);
  const scroller = byId("scroller");
  const offset = span.track.y - scroller.scrollTop;
  if (offset < 0 || offset > scroller.clientHeight - LANE_HEIGHT) scroller.scrollTop = span.track.y - 60;
  select(span);
}

let matches = [];

function highlight(text, test) {
  byId("search").value = text;
  spans.forEach((span) => (span.isMatch = text === "" || test(span)));
  matches = text === "" ? [] : spans.filter((span) => span.isMatch);
  byId("matches").value = text === "" ? "" : `${number(matches.length)} found`;
  byId("previous").disabled = byId("next").disabled = matches.length === 0;
  repaint();
}

function search(text) {
  const [wanted, known] = [text.trim().toLowerCase(), new Map()];
  const has = (it) => known.get(it) ?? known.set(it, it.toLowerCase().includes(wanted)).get(it);
  highlight(text, (span) => has(span.name) || has(span.place) || has(span.detail));
}

function stepThrough(list, step) {
  if (list.length === 0) return;
  const current = list.indexOf(view.selected);
  const index = (current < 0 ? Math.min(step, 0) + list.length : current + step + list.length) % list.length;
  if (list === matches) byId("matches").value = `${number(index + 1)} of ${number(list.length)}`;
  reveal(list[index]);
}

/** For the findings and the tables to point into the timeline. */
function jumpTo(text, test) {
  highlight(text, test);
  select(null);
  stepThrough(matches, 1);
  byId("timeline").scrollIntoView();
}

function startTimeline() {
  byId("timeline").hidden = false;
  byId("extent").style.height = `${tracksHeight}px`;
  byId("scroller").onscroll = repaint;
  const canvas = byId("tracks");
  addGestures(canvas, {
    hover(event) {
      const span = spanAt(event);
      canvas.style.cursor = span ? "pointer" : "grab";
      return span ? [headline(span)] : [];
    },
    click: (event) => select(spanAt(event)),
  });
  canvas.ondblclick = (event) => (view.selected ? reveal(view.selected, true) : zoom(0.4, timeAt(event.offsetX)));
  canvas.onkeydown = (event) => {
    const neighbours = view.selected?.track.spans ?? spans;
    const action = {
      w: () => zoom(0.7), s: () => zoom(1 / 0.7), a: () => pan(-80), d: () => pan(80),
      ArrowLeft: () => stepThrough(neighbours, -1), ArrowRight: () => stepThrough(neighbours, 1),
      Escape: () => select(null),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  };

  const overview = byId("overview");
  overview.onpointerdown = ({ pointerId, offsetX: anchor }) => {
    const half = (view.to - view.from) / 2;
    show(timeAt(anchor, whole) - half, timeAt(anchor, whole) + half);
    overview.setPointerCapture(pointerId);
    overview.onpointermove = ({ offsetX: x }) => {
      if (Math.abs(x - anchor) > 2) show(timeAt(Math.min(x, anchor), whole), timeAt(Math.max(x, anchor), whole));
    };
  };
  overview.onlostpointercapture = () => (overview.onpointermove = null);

  byId("search").oninput = (event) => search(event.target.value);
  byId("search").onkeydown = (event) => void (event.key === "Enter" && stepThrough(matches, event.shiftKey ? -1 : 1));
  byId("previous").onclick = () => stepThrough(matches, -1);
  byId("next").onclick = () => stepThrough(matches, 1);
  byId("zoom-in").onclick = () => zoom(0.5, view.selected?.start);
  byId("zoom-out").onclick = () => zoom(2);
  byId("zoom-all").onclick = () => show(whole.from, whole.to);
  byId("zoom-device").disabled = commands.length === 0;
  byId("zoom-device").onclick = () => {
    const last = commands.reduce((end, it) => Math.max(end, it.end), 0);
    showAround(commands[0].cause?.start ?? commands[0].start, last, 0.03);
  };

  const legend = {
    object: "create, release", build: "build", enqueue: "enqueue", wait: "wait", other: "other calls",
    failed: "failed", kernel0: "kernel", transfer: "transfer",
  };
  byId("legend").append(...Object.entries(legend).map(([name, text]) => element("span", {}, swatch(name), text)));
  search("");
  select(null);
}
