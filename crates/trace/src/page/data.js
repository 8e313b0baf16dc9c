// The run's data, and the helpers that all parts of the page share. Times are in nanoseconds.

const byId = (id) => document.getElementById(id);
const [run, rawTracks, curve] = JSON.parse(byId("data").textContent);

/** Strings among the children become text, never markup. */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child != null && child !== false));
  return made;
}

function swatch(color) {
  return element("span", { className: "swatch", style: `background: var(--${color})` });
}

function scaled(value, step, units) {
  let power = 0;
  for (; value >= 999.5 && power < units.length - 1; power++) value /= step;
  const digits = power === 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return `${value.toFixed(digits)} ${units[power]}`;
}

const duration = (time) => scaled(time, 1000, ["ns", "µs", "ms", "s"]);
const size = (bytes) => scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"]);
const bandwidth = (rate) => scaled(rate, 1000, ["B/s", "kB/s", "MB/s", "GB/s"]);
const number = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const sum = (rows, field) => rows.reduce((total, row) => total + (row[field] ?? 0), 0);

/** The index of the first of a sorted list that passes the test, or the list's length. */
function firstThat(list, test) {
  let [low, high] = [0, list.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(list[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

const CALL_COLORS = [
  ["wait", /^cl(Finish|WaitForEvents|Flush)/],
  ["enqueue", /^clEnqueue/],
  ["build", /^cl(Build|Compile|Link)Program/],
  ["object", /^cl(Create|Clone|Retain|Release)|Alloc(INTEL)?$|Free(INTEL)?$/],
  ["other", /^/],
];
const callColors = new Map(
  run.tables.calls.map(({ name }) => [name, CALL_COLORS.find(([, test]) => test.test(name))[0]]),
);
const kernelColors = new Map(run.tables.kernels.map(({ name }, rank) => [name, `kernel${rank % 4}`]));

const tracks = run.labels.map((label, index) => {
  const track = { ...label };
  track.spans = rawTracks[index].map((row) => {
    const [start, length, name, place, detail, failed, count, busy, causeTrack, causeTime] = row;
    const text = run.texts[name];
    const color = label.is_queue ? kernelColors.get(text) ?? "transfer" : callColors.get(text);
    return {
      track, start, end: start + length, name: text, place: run.texts[place], detail: run.texts[detail],
      failed, count, busy, causeTrack, causeTime, color: failed ? "failed" : color,
      cause: null, command: null, isMatch: true,
    };
  });
  return track;
});

const spans = tracks.flatMap((track) => track.spans).sort((a, b) => a.start - b.start);
const commands = spans.filter((span) => span.track.is_queue);
for (const command of commands) {
  const calls = tracks[command.causeTrack]?.spans ?? [];
  const call = calls[firstThat(calls, (span) => span.end > command.causeTime)];
  if (call) [command.cause, call.command] = [call, command];
}
