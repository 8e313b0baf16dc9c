// The run's data, and the helpers that all parts of the page share. Times are in nanoseconds.

const byId = (id) => document.getElementById(id);
const [run, rawTracks, curve] = JSON.parse(byId("data").textContent);
/** `--from` or `--to` has left a part of the run out. */
const isExcerpt = run.from > 0 || run.to < run.duration;

/** Strings among the children become text, never markup. */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child != null && child !== false));
  return made;
}

const styled = (className, ...children) => element("span", { className }, ...children);
const button = (text, onclick) => element("button", { onclick }, text);

/** One of clwhy's sentences, in which code stands between backticks. */
function prose(text) {
  return text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? element("code", {}, part) : part));
}

const notice = (text) => element("p", { className: "notice faint" }, ...prose(text), ".");

function swatch(color) {
  return element("span", { className: "swatch", style: `background: var(--${color})` });
}

function scaled(value, units) {
  let power = 0;
  for (; value >= 999.5 && power < units.length - 1; power++) value /= 1000;
  const digits = power === 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return `${value.toFixed(digits)} ${units[power]}`;
}

const duration = (time) => scaled(time, ["ns", "µs", "ms", "s"]);
const bandwidth = (rate) => scaled(rate, ["B/s", "kB/s", "MB/s", "GB/s"]);
const number = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const seconds = (time) => (time / 1e9).toFixed(6);
const percent = (share) => (share > 0 && share < 0.0005 ? "<0.1%" : `${(share * 100).toFixed(1)}%`);
const sum = (rows, field) => rows.reduce((total, row) => total + (row[field] ?? 0), 0);

const tenths = new Intl.NumberFormat("en", {
  minimumFractionDigits: 1, maximumFractionDigits: 1, roundingMode: "halfEven", useGrouping: false,
});

/** Rounded as in the terminal. */
function size(bytes) {
  let [value, power] = [bytes, 0];
  for (; value >= 1023.95; power++) value /= 1024;
  return power === 0 ? counted(bytes, "byte") : `${tenths.format(value)} ${"KMGTPE"[power - 1]}iB`;
}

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
