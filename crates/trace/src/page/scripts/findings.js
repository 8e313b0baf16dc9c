// The cards of findings and of advice, and their links into the timeline.

const OPEN_CARDS = 3;

/** The terminal's text. Source lines scroll, so that their marks stay under them. Notes and help wrap. */
function terminalText(pieces) {
  const lines = [[]];
  for (const [className, text] of pieces) {
    text.split("\n").forEach((part, index) => {
      if (index > 0) lines.push([]);
      lines.at(-1).push([className, part]);
    });
  }
  return element("pre", {}, ...lines.map((parts) => {
    const text = parts.map(([, part]) => part).join("");
    const isSource = /^\s*\d+ \|/.test(text);
    const children = parts.map(([className, part]) => styled(className, ...(isSource ? [part] : prose(part))));
    return element("div", { className: /^\s*= /.test(text) ? "prose" : "" }, ...children);
  }));
}

const labelOf = ({ severity, rule }) => styled(`name strong ${severity}`, `${severity}[${rule}]`);

/** A trace keeps fewer callers than a finding does. */
function isFromLineOf({ call, stack }, kind) {
  const agrees = (frame, depth) => depth >= stack.length || frame.place === stack[depth];
  return kind.name === call && stack.length > 0 && kind.stack.length > 0 && kind.stack.every(agrees);
}

function showVeryCall(finding, span) {
  const isItsOwn = finding.call == null || span.kind.name === finding.call;
  const verb = finding.count > 1 ? "was first found" : "was found";
  const origin = isItsOwn ? "" : ` It is about ${finding.call} at ${finding.stack[0] ?? "an unknown place"}.`;
  highlight("");
  reveal(span, [labelOf(finding), ` ${verb} at this call.${origin}`]);
  goToTimeline();
}

/** Selects none of them, since any may be the one. */
function showCandidates(finding, test) {
  const reason = !finding.is_marked ? "The trace does not say at which call it was found"
    : isExcerpt ? "The call at which it was found is outside this stretch, or in a block"
    : "The call at which it was found is not drawn by itself";
  highlight(finding.stack[0], test);
  showAround(matches[0].start, matches.reduce((end, it) => Math.max(end, it.end), 0), 0.2);
  select(null, [labelOf(finding), ` ${reason}. Marked are the calls from its line that it may be about: ${tally}.`]);
  scrollToTrack(matches[0].track);
  goToTimeline();
}

function linkToCall(finding) {
  if (finding.found) {
    const [track, index] = finding.found;
    return button("Show in the timeline", () => showVeryCall(finding, tracks[track].spans[index]));
  }
  const isOfItsKernel = ({ shape }) => !finding.kernel || !/kernel#/.test(shape) || shape.includes(`"${finding.kernel}"`);
  const fromItsLine = kinds.filter((kind) => isFromLineOf(finding, kind) && isOfItsKernel(kind));
  const failed = fromItsLine.filter((kind) => kind.failed);
  const candidates = new Set(finding.was_refused || (finding.ended_the_run && failed.length > 0) ? failed : fromItsLine);
  if (candidates.size > 0) return button("Show the calls from its line", () => showCandidates(finding, (it) => candidates.has(it)));
  return isExcerpt && finding.call != null && styled("faint", "This stretch has no such call.");
}

function linkToStretch(advice) {
  const { from, to } = advice.saving;
  const times = `from ${seconds(from)} s to ${seconds(to)} s`;
  if (spans.length === 0 || from > whole.to || to < whole.from) {
    return styled("faint", `It is about the run ${times}${isExcerpt ? ", which is outside this stretch" : ""}.`);
  }
  const isCut = isExcerpt && (from < whole.from || to > whole.to);
  const title = [`${isCut ? "this page's part of " : ""}the stretch that `, element("code", {}, advice.rule), " is about"];
  const stretch = { from: Math.max(from, whole.from), to: Math.min(to, whole.to), title };
  return element("div", {}, button("Show the stretch", () => showStretch(stretch)), styled("faint", ` ${times}`));
}

function card(finding, label, link, open) {
  const { severity, call, message, count, stack, saving, body } = finding;
  const about = [stack[0], count > 1 && `${number(count)} times`, saving && finding.rule].filter(Boolean).join(", ");
  const sentence = styled("sentence", ...prose(call ? ` ${call} ${message} ` : ` ${message} `));
  const summary = element("summary", {}, label, sentence, styled("faint", about));
  const content = element("div", { className: "body" }, body.length > 0 && terminalText(body), link);
  return element("details", { className: `card finding ${saving ? "advice" : severity}`, open }, summary, content);
}

function savingOf({ saving: { time } }) {
  const length = run.profile?.duration ?? run.duration;
  const share = length > 0 ? ` (${percent(time / length)} of the run)` : "";
  return styled("saving strong", `Saves about ${duration(time)}${share}`);
}

function showFindings() {
  const [advice, findings] = [true, false].map((wanted) => run.findings.filter((it) => Boolean(it.saving) === wanted));
  const cards = findings.map((it, index) => card(it, labelOf(it), linkToCall(it), index < OPEN_CARDS && it.severity !== "note"));
  byId("findings").append(...cards);
  if (cards.length === 0) byId("findings").append(element("p", { className: "faint" }, "None."));
  byId("advice").append(...advice.map((it, index) => card(it, savingOf(it), linkToStretch(it), index < OPEN_CARDS)));
  byId("advice").hidden = advice.length === 0;
  if (run.profile) byId("profile").append(element("div", { className: "card" }, terminalText(run.profile.text)));
  byId("profile").hidden = !run.profile;
}
