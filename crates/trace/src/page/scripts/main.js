// Puts the page together.

const hasTrace = run.duration != null;
showHead();
showFindings();
byId("timeline").hidden = !hasTrace;
if (spans.length > 0) {
  startTimeline();
  startControls();
} else {
  byId("notes").prepend(notice(`no call or command falls in ${isExcerpt ? "this stretch" : "the trace"}`));
}
startMemory();
startTables();
byId(hasTrace ? "notes" : "findings").append(...run.notes.map(notice));
matchMedia("(prefers-color-scheme: dark)").onchange = () => {
  palette = new Map();
  repaint();
};
paintNow();
