// How long queues and devices were busy, and the gaps between their commands.

const MOST_DEVICES_LISTED = 8;

/** Commands that overlap count once. A block's time is taken to be spread evenly over it. */
function workloadOf(lanes) {
  const all = lanes.flatMap((track) => track.spans);
  const edges = all.flatMap((it) => [[it.start, densityOf(it)], [it.end, -densityOf(it)]]).sort((a, b) => a[0] - b[0]);
  const steps = [{ time: 0, busy: 0, level: 0 }];
  const busyUntil = (time, step) => step.busy + clamp(step.level, 0, 1) * (time - step.time);
  for (const [time, change] of edges) {
    steps.push({ time, busy: busyUntil(time, steps.at(-1)), level: steps.at(-1).level + change });
  }
  const busyAt = (time) => busyUntil(time, steps[Math.max(0, firstThat(steps, (it) => it.time > time) - 1)]);
  const isInBlock = (time) => lanes.some((lane) => spansWithin(lane, { from: time, to: time }).some((it) => it.count > 1 && it.start < time && time < it.end));
  const mayOverlap = lanes.length > 1 && all.some((it) => it.count > 1);
  return {
    lanes,
    busyWithin: ({ from, to }) => clamp(busyAt(to) - busyAt(from), 0, to - from),
    isEstimate: ({ from, to }) => mayOverlap || isInBlock(from) || isInBlock(to),
  };
}

const queueTracks = tracks.filter((track) => track.is_queue);
const devices = run.timeline.devices.map((device, index) => ({
  ...device, ...workloadOf(queueTracks.filter((it) => it.device === index)),
}));
for (const track of queueTracks) {
  const lanes = queueTracks.filter((it) => it.name === track.name);
  track.queue = lanes[0].queue ?? { ...workloadOf(lanes), undrawn_commands: devices[track.device].undrawn_commands };
}

/** Of a queue or a device. */
function busyShare(worker, range) {
  const qualifier = worker.undrawn_commands > 0 ? "at least " : "";
  const share = worker.busyWithin(range) / (range.to - range.from || 1);
  return `${qualifier}${worker.isEstimate(range) ? "~" : ""}${percent(share)}`;
}

function idleTime(device, range) {
  const missing = device.undrawn_commands;
  if (missing > 0) return `its idle time is not known, since the timeline lacks ${number(missing)} of its commands`;
  return `idle for ${device.isEstimate(range) ? "~" : ""}${duration(range.to - range.from - device.busyWithin(range))}`;
}

/** A line for each device, the busiest first. */
function usage(range, name) {
  const ranked = devices.map((it) => [it, it.busyWithin(range)]).sort((a, b) => b[1] - a[1]);
  const lines = ranked.slice(0, MOST_DEVICES_LISTED).map(([it]) =>
    element("div", {}, styled("strong", `Device busy ${busyShare(it, range)}`), ` of ${name}; ${idleTime(it, range)} `, styled("faint", `on ${it.name}`)));
  const rest = devices.length - lines.length;
  return rest > 0 ? [...lines, element("div", { className: "faint" }, `and ${counted(rest, "more device")}`)] : lines;
}

/** The stretch around this time in which a queue or a thread has nothing. */
function gapAt(track, time) {
  let [before, after] = [null, null];
  for (const lane of track.queue?.lanes ?? [track]) {
    const index = firstThat(lane.spans, (span) => span.end > time);
    const [last, next] = [lane.spans[index - 1], lane.spans[index]];
    if (next?.start <= time) return null;
    if (last && !(before?.end > last.end)) before = last;
    if (next && !(after?.start < next.start)) after = next;
  }
  const state = !track.queue ? "makes no call" : track.queue.undrawn_commands > 0 ? "runs no timed command" : "is idle";
  const neighbour = (word, span) => (span ? [` ${word} `, span.count > 1 ? "a block" : element("code", {}, span.kind.name)] : []);
  const title = [`${track.name} ${state}`, ...neighbour("after", before), ...neighbour("until", after)];
  return { from: Math.max(before?.end ?? 0, whole.from), to: Math.min(after?.start ?? Infinity, whole.to), title };
}
