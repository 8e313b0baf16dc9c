// The tracks of threads and queues, the arrows between them, and the overview.

const [LABEL_HEIGHT, LANE_HEIGHT] = [24, 24];
/** More arrows than this would hide what they point at. */
const MOST_ARROWS = 60;
/** Below more threads than this, the queues would be out of sight, so they come first. */
const MOST_THREADS_ABOVE = 4;

const queueOrder = tracks.length - queueTracks.length > MOST_THREADS_ABOVE ? -1 : 1;
const rows = [...tracks].sort(
  (a, b) => queueOrder * (a.is_queue - b.is_queue) || a.process - b.process || a.number - b.number || a.lane - b.lane,
);
let tracksHeight = 0;
rows.forEach((track, index) => {
  track.hasLabel = track.name !== rows[index - 1]?.name;
  track.y = tracksHeight + (track.hasLabel ? LABEL_HEIGHT : 0);
  tracksHeight = track.y + LANE_HEIGHT;
});
tracksHeight += 8;

function paintArrow(pen, command, name, opacity) {
  if (!command?.cause) return;
  const near = (time) => clamp(xOf(time), -20 * view.width, 20 * view.width);
  const [x0, y0] = [near(command.causeTime), command.cause.track.y + (queueOrder > 0 ? BAR_HEIGHT : 0)];
  const [x1, y1] = [near(command.start), command.track.y + (queueOrder > 0 ? 0 : BAR_HEIGHT)];
  const down = (pixels) => queueOrder * pixels;
  pen.strokeStyle = pen.fillStyle = color(name);
  pen.globalAlpha = opacity;
  pen.stroke(new Path2D(`M${x0} ${y0}C${x0} ${y0 + down(14)} ${x1} ${y1 - down(22)} ${x1} ${y1 - down(4)}`));
  pen.fill(new Path2D(`M${x1} ${y1}l-3.5 ${down(-6)}h7z`));
  pen.globalAlpha = 1;
}

function paintLabel(pen, track) {
  const y = track.y - 11;
  const name = track.queue ? `${track.name}, busy ${busyShare(track.queue, view)}` : track.name;
  box(pen, "card", 0, y - 8, pen.measureText(`${name} ${track.about}`).width + 18, 16, 0.85);
  write(pen, "faint", track.about, write(pen, "text", name, 8, y) + 16, y);
}

painters.push(function paintTracks() {
  const [canvas, { scrollTop, clientHeight }] = [byId("tracks"), byId("scroller")];
  canvas.style.height = `${clientHeight}px`;
  const pen = surface(canvas);
  const shown = rows.filter(({ y }) => y + LANE_HEIGHT > scrollTop && y - LABEL_HEIGHT < scrollTop + clientHeight);
  shown.forEach((track) => box(pen, "band", 0, track.y - scrollTop, view.width, BAR_HEIGHT));
  paintGrid(pen, clientHeight);
  paintStretch(pen, clientHeight);
  pen.translate(0, -scrollTop);
  shown.forEach((track) => paintSpans(pen, spansWithin(track, view), track.y, BAR_HEIGHT));
  const arrows = shown.filter((track) => track.is_queue).flatMap((track) => spansWithin(track, view));
  if (arrows.length <= Math.min(MOST_ARROWS, view.width / 20)) {
    arrows.filter((it) => it.isMatch).forEach((it) => paintArrow(pen, it, "faint", 0.55));
  }
  shown.filter((it) => it.hasLabel).forEach((track) => paintLabel(pen, track));
  const { selected } = view;
  if (!selected) return;
  pen.lineWidth = 2;
  paintArrow(pen, selected.command ?? selected, "accent", 1);
  const [x, width] = extent(selected);
  pen.strokeStyle = color("text");
  if (width >= 0) pen.strokeRect(x, selected.track.y, Math.max(width, 1), BAR_HEIGHT);
});

/** All spans of the run take long to draw, and no pan or zoom changes them. */
let backdrop = {};

painters.push(function paintOverview() {
  const canvas = byId("overview");
  const pen = surface(canvas);
  if (backdrop.matches === matches && backdrop.palette === palette && backdrop.image.width === canvas.width) {
    pen.putImageData(backdrop.image, 0, 0);
  } else {
    paintSpans(pen, spans.filter((it) => !it.track.is_queue), 4, 9, whole);
    paintSpans(pen, commands, 16, 9, whole);
    backdrop = { matches, palette, image: pen.getImageData(0, 0, canvas.width, canvas.height) };
  }
  paintStretch(pen, 30, whole);
  const [left, right] = [xOf(view.from, whole), xOf(view.to, whole)];
  if (right - left > view.width - 1) return;
  box(pen, "accent", left, 0, right - left, 30, 0.2);
  for (const x of [left - 1, right - 1]) box(pen, "accent", x, 0, 2, 30);
});

/** The span under the pointer or next to it, or else the gap that it is in. */
function targetAt({ offsetX, offsetY }) {
  const y = offsetY + byId("scroller").scrollTop;
  const track = rows.find((it) => y >= it.y && y < it.y + LANE_HEIGHT);
  if (!track) return {};
  const near = spansWithin(track, { from: timeAt(offsetX - 3), to: timeAt(offsetX + 3) });
  const time = timeAt(offsetX);
  const distance = (span) => (span.failed ? -1 : Math.max(span.start - time, time - span.end, 0));
  const span = near.reduce((best, it) => (best && distance(best) <= distance(it) ? best : it), null);
  // A thread's further lanes hold calls within calls, and their gaps mean nothing.
  return span ? { span } : { gap: (track.is_queue || track.lane === 0) && gapAt(track, time) };
}

function scrollToTrack(track) {
  const scroller = byId("scroller");
  const offset = track.y - scroller.scrollTop;
  if (offset < LABEL_HEIGHT || offset > scroller.clientHeight - LANE_HEIGHT) {
    scroller.scrollTop = track.y + LANE_HEIGHT / 2 - scroller.clientHeight / 2;
  }
}

/** For the links that lead here from the rest of the page. */
function goToTimeline() {
  byId("chart").scrollIntoView({ block: "nearest" });
  byId("tracks").focus({ preventScroll: true });
}

function startTimeline() {
  byId("chart").hidden = false;
  byId("extent").style.height = `${tracksHeight}px`;
  byId("scroller").onscroll = repaint;
  new ResizeObserver(repaint).observe(byId("scroller"));
  const legend = {
    object: "create, release", build: "build", enqueue: "enqueue", wait: "wait", other: "other calls",
    failed: "failed", kernel0: "kernel", transfer: "transfer",
  };
  const entries = Object.entries(legend).map(([name, text]) => element("span", {}, swatch(name), text));
  byId("legend").append(...entries, element("span", {}, "Where bars crowd, their height is the share of time that they take."));
}
