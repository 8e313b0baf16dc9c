// Finds calls and commands, and counts them in blocks too.

/** The spans that are, or hold, what was searched for. */
let matches = [];
let tally = "";

/**
 * `test` is for a kind, and may answer "numbers" if it depends on those. Then `testWords` decides
 * for a span that stands alone. A block lacks the numbers, so its members count as unsure.
 */
function highlight(text, test, testWords) {
  const found = { call: 0, command: 0, unsure: 0 };
  const verdicts = new Map(kinds.map((kind) => [kind, text !== "" && test(kind)]));
  for (const span of spans) {
    span.isMatch = text === "";
    for (const { kind, count } of span.members) {
      let verdict = verdicts.get(kind);
      if (verdict === "numbers" && span.count === 1) verdict = testWords(wordsOf(span));
      if (verdict) found[verdict === true ? nounOf(span) : "unsure"] += count;
      span.isMatch ||= verdict === true;
    }
  }
  matches = text === "" ? [] : spans.filter((span) => span.isMatch);
  tally = text === "" ? "" : tallyOf(found);
  byId("search").value = text;
  byId("matches").value = tally;
  byId("previous").disabled = byId("next").disabled = matches.length === 0;
  repaint();
}

function tallyOf(found) {
  const command = devices.some((it) => it.undrawn_commands > 0) ? "timed command" : "command";
  const parts = [[found.call, "call"], [found.command, command]].filter(([count]) => count > 0).map((it) => counted(...it));
  const unsure = found.unsure > 0 ? `; ${number(found.unsure)} more in blocks may match` : "";
  const partial = run.timeline.is_searchable ? "" : "; the page lacks some (see below)";
  return `${parts.join(", ") || "none found"}${unsure}${partial}`;
}

/** A whole number at either end stays whole, so that `buffer#3` does not find `buffer#31`. */
function patternOf(text, orHole) {
  const tokens = text.split(/([\w.]+)/).map((token) => {
    const escaped = token.replace(/[^\w\s]/g, "\\$&");
    return orHole && /^(?=.*\d)[\da-fx.]+$/i.test(token) ? `(?:${escaped}|${HOLE})` : escaped;
  });
  const [before, after] = [/^\d+\b/.test(text) ? "(?<!\\d)" : "", /\b\d+$/.test(text) ? "(?!\\d)" : ""];
  return new RegExp(before + tokens.join("") + after, "i");
}

function search(text) {
  if (text.trim() === "") return highlight("");
  const [exact, loose] = [false, true].map((orHole) => patternOf(text.trim(), orHole));
  const has = (it) => exact.test(it ?? "");
  const isSure = ({ name, shape, stack }) => has(name) || has(shape) || stack.some((it) => has(it.place) || has(it.function));
  highlight(text, (kind) => isSure(kind) || (loose.test(kind.shape) && "numbers"), has);
}

/** Without a selection in the list, it goes on from the one outside it, or from the view. */
function stepThrough(list, step) {
  if (list.length === 0) return;
  const current = list.indexOf(view.selected);
  const time = view.selected?.start ?? (step > 0 ? view.from : view.to);
  const wanted = current < 0 ? firstThat(list, (it) => it.start >= time) + Math.min(step, 0) : current + step;
  reveal(list[list === matches ? (wanted + list.length) % list.length : clamp(wanted, 0, list.length - 1)]);
  showPosition();
}

function showPosition() {
  const index = matches.indexOf(view.selected);
  const isCountable = index >= 0 && matches.every((it) => it.count === 1);
  byId("matches").value = isCountable ? `${tally} (${number(index + 1)} of ${number(matches.length)})` : tally;
}

function showFirstMatch(text, test) {
  highlight(text, test);
  if (matches.length > 0) reveal(matches[0]);
  else select(null, ["The timeline has none of these."]);
  showPosition();
  goToTimeline();
}
