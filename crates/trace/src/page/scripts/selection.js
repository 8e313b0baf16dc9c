// The panel under the timeline: what is selected or measured, or else how busy the devices are.

const MOST_MEMBERS_LISTED = 20;

const nounOf = (span) => (span.track.is_queue ? "command" : "call");

function headline(span) {
  if (span.count > 1) {
    const failures = span.failed ? ", not all with success" : "";
    return [styled("strong", `A block of ${counted(span.count, nounOf(span))}`), ` that took ${duration(span.busy)} of its ${duration(span.end - span.start)}${failures}`];
  }
  return [styled(`name strong ${span.failed ? "error" : ""}`, span.kind.name), ` ${duration(span.end - span.start)} at ${span.kind.place}`];
}

const stretchHeadline = ({ from, to, title }) => [styled("strong", duration(to - from)), ...(title ? [": ", ...title] : [])];

function column(id, title, lines) {
  const list = element("ul", { id }, ...lines.map((line) => element("li", {}, ...[line].flat())));
  return lines.length > 0 && element("div", {}, element("h3", {}, title), list);
}

function columnsOfOne(span) {
  const [words, ...values] = wordsOf(span).split("\n");
  const callers = span.kind.stack.map((it) => (it.function ? [it.place, styled("faint", ` in ${it.function}`)] : it.place));
  return [
    column("arguments", "Kernel arguments", values),
    column("words", span.track.is_queue ? "Command" : "Call", [words || "The page has no room for its arguments."]),
    column("callers", "Called from", callers),
  ];
}

function columnsOfBlock(span) {
  const members = [...span.members].sort((a, b) => b.count - a.count);
  const lines = members.slice(0, MOST_MEMBERS_LISTED).map((it) => [
    styled("strong", `${number(it.count)} × ${it.kind.name}`), ` at ${it.kind.place} `, styled("faint", wordsOf(it).replaceAll("\n", ", ")),
  ]);
  const rest = sum(members.slice(MOST_MEMBERS_LISTED), "count");
  const options = `--from ${seconds(Math.max(0, span.start - 1000))} --to ${seconds(span.end + 1000)}`;
  return [
    column("members", "It holds", rest > 0 ? [...lines, `and ${number(rest)} more`] : lines),
    column("options", "For a page with each of them", [options]),
  ];
}

function whereabouts(span) {
  const parts = [`On ${span.track.name}, ${seconds(span.start)} s into the run`];
  if (span.causeTime != null) parts.push(`${duration(Math.max(0, span.start - span.causeTime))} after its call began`);
  const gap = span.track.is_queue && gapAt(span.track, span.start - 0.5);
  if (gap && gap.from > whole.from && span.track.queue.undrawn_commands === 0) parts.push(`after ${duration(gap.to - gap.from)} of idle time`);
  return parts.join(", ");
}

function fillPanel(...children) {
  const parts = children.filter(Boolean);
  byId("selection").replaceChildren(...parts);
  byId("usage").hidden = parts.length > 0;
  byId("panel").classList.toggle("filled", parts.length > 0);
  byId("panel").scrollTop = 0;
  repaint();
}

/** Without a span, the remark stands alone. */
function select(span, remark) {
  [view.selected, view.stretch] = [span, null];
  const remarks = remark && element("div", { id: "remark" }, ...remark);
  if (!span) return fillPanel(remarks);
  const other = span.cause ?? span.command;
  const follow = () => {
    reveal(other);
    byId("tracks").focus({ preventScroll: true });
  };
  const link = other && button(other.count > 1 ? "The block with its call" : `Its ${nounOf(other)}`, follow);
  fillPanel(
    remarks,
    element("div", { id: "headline" }, ...headline(span), link),
    element("div", { id: "whereabouts", className: "faint" }, whereabouts(span)),
    element("div", { className: "columns" }, ...(span.count > 1 ? columnsOfBlock(span) : columnsOfOne(span))),
  );
}

function measure(stretch) {
  [view.selected, view.stretch] = [null, stretch];
  fillPanel(
    element("div", { id: "headline" }, ...stretchHeadline(stretch), button("Zoom to it", zoomToChoice)),
    element("div", { id: "whereabouts", className: "faint" }, `From ${seconds(stretch.from)} s to ${seconds(stretch.to)} s`),
    ...usage(stretch, "it"),
  );
}

function zoomToChoice() {
  const times = chosenTimes();
  if (times) showAround(...times, view.selected ? 0.5 : 0.08);
}

/** Selects a span, and zooms or pans as far as it takes to see it. */
function reveal(span, remark) {
  const half = (view.to - view.from) / 2;
  const isInView = span.start >= view.from && Math.min(span.end, span.start + half) <= view.to;
  if (xOf(span.end) - xOf(span.start) < 8) showAround(span.start, span.end, 6);
  else if (!isInView) show(span.start - half / 2, span.start + half * 1.5);
  select(span, remark);
  scrollToTrack(span.track);
}

function showStretch(stretch) {
  highlight("");
  measure(stretch);
  zoomToChoice();
  goToTimeline();
}

painters.push(function showUsage() {
  if (byId("usage").hidden) return;
  const hint = "Click a call or a command for its arguments and callers, or a gap for its length.";
  byId("usage").replaceChildren(...usage(view, `the ${duration(view.to - view.from)} in view`), element("div", { className: "faint" }, hint));
});
