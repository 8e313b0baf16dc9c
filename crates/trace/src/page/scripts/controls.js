// The timeline's buttons, keys and clicks.

const stepAlongTrack = (step) => stepThrough(view.selected?.track.spans ?? spans, step);
const showWhole = () => show(whole.from, whole.to);

function clear() {
  highlight("");
  select(null);
}

/** What each group of keys is for, and each key's label, names and action. */
const KEYS = [
  ["zoom", ["+", ["+", "=", "w"], () => zoom(0.6)], ["−", ["-", "s"], () => zoom(1 / 0.6)]],
  ["pan", ["A", ["a"], () => pan(-80)], ["D", ["d"], () => pan(80)]],
  ["step", ["←", ["arrowleft"], () => stepAlongTrack(-1)], ["→", ["arrowright"], () => stepAlongTrack(1)]],
  ["fit selection", ["F", ["f"], zoomToChoice]],
  ["all", ["0", ["0"], showWhole]],
  ["find", ["/", ["/"], () => byId("search").select()]],
  ["clear", ["Esc", ["escape"], clear]],
];
const GESTURES = [["Ctrl", "+ wheel zooms"], ["Shift", "+ drag measures"]];

/** Keys work wherever the focus is, as long as the timeline is in the window. */
function onKey(event) {
  const { top, bottom } = byId("chart").getBoundingClientRect();
  if (event.target === byId("search") || event.ctrlKey || event.metaKey || event.altKey || bottom < 0 || top > innerHeight) return;
  const key = KEYS.flatMap(([, ...keys]) => keys).find(([, names]) => names.includes(event.key.toLowerCase()));
  if (!key) return;
  event.preventDefault();
  key[2]();
}

function onSearchKey(event) {
  if (event.key === "Enter") stepThrough(matches, event.shiftKey ? -1 : 1);
  if (event.key !== "Escape") return;
  event.preventDefault();
  byId("tracks").focus({ preventScroll: true });
}

function showDeviceWork() {
  const last = commands.reduce((end, it) => Math.max(end, it.end), 0);
  showAround(commands[0].start, last, 0.03);
  scrollToTrack(commands[0].track);
}

function addTrackGestures(canvas) {
  addGestures(canvas, {
    hover(event) {
      const { span, gap } = targetAt(event);
      canvas.style.cursor = span ? "pointer" : "grab";
      return span ? headline(span) : gap ? stretchHeadline(gap) : [];
    },
    click(event) {
      const { span, gap } = targetAt(event);
      if (gap) measure(gap);
      else select(span ?? null);
      showPosition();
    },
  });
  canvas.ondblclick = (event) => (view.selected ? zoomToChoice() : zoom(0.4, timeAt(event.offsetX)));
}

function startControls() {
  addTrackGestures(byId("tracks"));
  addGestures(byId("axis"), { alwaysMeasures: true });
  addOverviewGestures(byId("overview"));
  addEventListener("keydown", onKey);
  byId("search").oninput = (event) => search(event.target.value);
  byId("search").onkeydown = onSearchKey;
  byId("previous").onclick = () => stepThrough(matches, -1);
  byId("next").onclick = () => stepThrough(matches, 1);
  byId("zoom-in").onclick = () => zoom(0.5);
  byId("zoom-out").onclick = () => zoom(2);
  byId("zoom-all").onclick = showWhole;
  byId("zoom-all").textContent = isExcerpt ? "Whole stretch" : "Whole run";
  byId("zoom-device").onclick = showDeviceWork;
  byId("zoom-device").disabled = commands.length === 0;
  const entry = (labels, text) => element("span", {}, ...labels.map((it) => element("kbd", {}, it)), ` ${text}`);
  byId("keys").append(
    ...KEYS.map(([purpose, ...keys]) => entry(keys.map(([label]) => label), purpose)),
    ...GESTURES.map(([label, text]) => entry([label], text)),
  );
  clear();
}
