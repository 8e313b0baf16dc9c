// The head of the page: the program, its figures and the summary. Each figure says what it is of.

function factsOfRun() {
  const worst = ["error", "warning"].find((severity) => run[`${severity}s`] > 0);
  const findings = worst ? counted(run[`${worst}s`], worst) : "no errors";
  return [
    ["Findings", run.cut ? "unknown" : findings, worst ?? "note"],
    ["Exit status", run.status != null && String(run.status), run.status === 0 ? "" : "error"],
    [run.cut ? "Time until the cut" : "Run time", run.duration != null && duration(run.duration)],
    ["Without clwhy's own work", run.own_time != null && duration(run.profile.duration)],
    // Only its end says how many calls a whole trace has.
    ["OpenCL calls", !(run.cut && isExcerpt) && number(run.calls)],
    ["Peak memory", run.peak > 0 && size(run.peak)],
  ];
}

function factsOfTimeline() {
  const timeOf = (list) =>
    list.some((row) => row.timed > 0) && (sum(list, "estimated") > 0 ? "~" : "") + duration(sum(list, "total"));
  return [
    ["OpenCL calls", isExcerpt && number(sum(run.tables.calls, "count"))],
    ["In kernels", timeOf(run.tables.kernels)],
    ["In transfers", timeOf(run.tables.transfers)],
  ];
}

function factList(facts) {
  const known = facts.filter(([, value]) => value);
  return element("dl", {}, ...known.map(([title, value, className = ""]) =>
    element("div", {}, element("dt", {}, title), element("dd", { className }, value))));
}

function showExcerptFacts() {
  const stretch = `${seconds(run.from)} s to ${seconds(run.to)} s`;
  byId("facts").append(
    element("h3", {}, "The whole run"), factList(factsOfRun()),
    element("h3", {}, `This page's stretch, from ${stretch}`), factList([["Length", duration(run.to - run.from)], ...factsOfTimeline()]),
  );
  for (const heading of document.querySelectorAll("main h2")) {
    const isOfRun = ["findings", "advice", "profile"].includes(heading.parentElement.id);
    heading.append(styled("scope", isOfRun ? " of the whole run" : ` from ${stretch}`));
  }
  byId("notes").append(notice("a call or a command that reaches into the stretch counts in full in its figures and tables"));
}

function showHead() {
  if (run.command) {
    document.title = `${run.command.slice(0, 100)} – clwhy`;
    byId("command").textContent = run.command;
  }
  byId("version").textContent = run.version;
  if (isExcerpt) showExcerptFacts();
  else byId("facts").append(factList([...factsOfRun(), ...factsOfTimeline()]));
  [byId("cut").textContent, byId("cut").hidden] = [run.cut, !run.cut];
  // That of a cut trace would say that there are no errors.
  if (!run.cut) byId("findings").append(element("div", { id: "summary", className: "card" }, terminalText(run.summary)));
}
