// What the pointer does on a chart.

function tooltip(event, ...lines) {
  const tip = byId("tooltip");
  tip.hidden = lines.length === 0;
  if (tip.hidden) return;
  tip.replaceChildren(...lines);
  tip.style.left = "0";
  const isBelow = event.clientY + 18 + tip.offsetHeight < innerHeight;
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 20))}px`;
  tip.style.top = `${isBelow ? event.clientY + 18 : event.clientY - tip.offsetHeight - 10}px`;
}

/** Drag pans, Shift and drag measures, and Ctrl and wheel or a pinch zooms. */
function addGestures(canvas, { hover, click, alwaysMeasures }) {
  const pointers = new Map();
  let [travel, anchor] = [0, null];
  canvas.onpointerdown = (event) => {
    if (event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, event.offsetX);
    [travel, anchor] = [0, event.shiftKey || alwaysMeasures ? timeAt(event.offsetX) : null];
  };
  canvas.onpointermove = (event) => {
    const [before, x] = [pointers.get(event.pointerId), event.offsetX];
    if (before === undefined) return tooltip(event, ...(hover?.(event) ?? []));
    const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    pointers.set(event.pointerId, x);
    travel += Math.abs(x - before);
    tooltip(event);
    const time = timeAt(clamp(x, 0, view.width));
    if (anchor !== null) measure({ from: Math.min(anchor, time), to: Math.max(anchor, time) });
    else if (other === undefined) pan(before - x);
    else zoom((Math.abs(before - other) + 20) / (Math.abs(x - other) + 20), timeAt(other));
  };
  canvas.onpointerup = canvas.onpointercancel = (event) => {
    if (pointers.delete(event.pointerId) && travel < 4 && event.type === "pointerup") click?.(event);
  };
  canvas.onpointerleave = (event) => tooltip(event);
  const wheel = (event) => {
    if (event.ctrlKey || event.metaKey) zoom(1.01 ** clamp(event.deltaY, -40, 40), timeAt(event.offsetX));
    else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) pan(event.deltaX);
    else return;
    event.preventDefault();
  };
  canvas.addEventListener("wheel", wheel, { passive: false });
}

/** A click moves the view, and a drag chooses it. */
function addOverviewGestures(canvas) {
  canvas.onpointerdown = ({ pointerId, offsetX: anchor }) => {
    const half = (view.to - view.from) / 2;
    show(timeAt(anchor, whole) - half, timeAt(anchor, whole) + half);
    canvas.setPointerCapture(pointerId);
    canvas.onpointermove = ({ offsetX: x }) => {
      if (Math.abs(x - anchor) > 2) show(timeAt(Math.min(x, anchor), whole), timeAt(Math.max(x, anchor), whole));
    };
  };
  canvas.onlostpointercapture = () => (canvas.onpointermove = null);
}
