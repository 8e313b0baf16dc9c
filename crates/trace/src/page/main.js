// The head of the page and the findings, and the start of all else.

const OPEN_FINDINGS = 3;

function showFacts() {
  const count = (severity) => run.findings.filter((it) => it.severity === severity).length;
  const worst = ["error", "warning"].find((severity) => count(severity) > 0);
  const { kernels, transfers } = run.tables;
  const timeOf = (list) =>
    list.some((row) => row.timed > 0) && (sum(list, "estimated") > 0 ? "~" : "") + duration(sum(list, "total"));
  const facts = [
    ["Findings", run.cut ? "unknown" : worst ? counted(count(worst), worst) : "no errors", worst ?? "note"],
    ["Exit status", run.status != null && String(run.status), run.status === 0 ? "" : "error"],
    ["Run time", run.duration != null && duration(run.duration)],
    ["OpenCL calls", number(run.calls)],
    ["In kernels", timeOf(kernels)],
    ["In transfers", timeOf(transfers)],
    ["Peak memory", peak.total > 0 && size(peak.total)],
  ];
  for (const [title, value, className = ""] of facts.filter(([, value]) => value)) {
    byId("facts").append(element("div", {}, element("dt", {}, title), element("dd", { className }, value)));
  }
  if (run.command) {
    document.title = `${run.command.slice(0, 100)} – clwhy`;
    byId("command").textContent = run.command;
  }
  [byId("cut").textContent, byId("cut").hidden] = [run.cut, !run.cut];
}

/** Source lines scroll, so that their marks stay under them. Notes and help wrap. */
function sourceBlock(pieces) {
  const lines = [element("div")];
  for (const [className, text] of pieces) {
    text.split("\n").forEach((part, index) => {
      if (index > 0) lines.push(element("div"));
      lines.at(-1).append(element("span", { className }, part));
    });
  }
  lines.forEach((line) => line.classList.toggle("prose", /^\s*= /.test(line.textContent)));
  return element("pre", {}, ...lines);
}

function findingCard({ severity, rule, call, message, count, place, body }, index) {
  const isThere = (span) => span.name === call && span.place === place;
  const there = spans.filter(isThere);
  const test = there.some((span) => span.failed) ? (span) => isThere(span) && span.failed : isThere;
  const link = there.length > 0 && element("button", { onclick: () => jumpTo(place, test) }, "Show in the timeline");
  const about = [place, count > 1 && `${number(count)} times`].filter(Boolean).join(", ");
  const summary = element(
    "summary", {},
    element("span", { className: "name strong" }, `${severity}[${rule}]`),
    element("span", { className: "sentence" }, call ? ` ${call} ${message} ` : ` ${message} `),
    element("span", { className: "faint" }, about),
  );
  const open = index < OPEN_FINDINGS && severity !== "note";
  const content = element("div", { className: "body" }, body.length > 0 && sourceBlock(body), link);
  return element("details", { className: `card finding ${severity}`, open }, summary, content);
}

/** What stands between backticks is a command. */
function notice(note) {
  const parts = note.split("`").map((part, index) => (index % 2 ? element("code", {}, part) : part));
  return element("p", { className: "notice faint" }, ...parts, ".");
}

function showFindings() {
  const hidden = run.suppressed > 0 ? `${counted(run.suppressed, "finding")} suppressed.` : "";
  const remark = `${run.findings.length === 0 ? "None. " : ""}${hidden}`;
  byId("findings").append(...run.findings.map(findingCard));
  if (remark) byId("findings").append(element("p", { className: "faint" }, remark));
}

showFacts();
showFindings();
if (spans.length > 0) startTimeline();
startMemory();
startTables();
byId(spans.length > 0 ? "notes" : "findings").append(...run.notes.map(notice));
new ResizeObserver(repaint).observe(byId("scroller"));
matchMedia("(prefers-color-scheme: dark)").onchange = () => {
  palette = new Map();
  repaint();
};
paintNow();
