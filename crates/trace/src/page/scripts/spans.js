// The calls and commands on their tracks. A span is one of them, or a block of many.

/** In a kind's shape, it stands for a number that each span has of its own. */
const HOLE = "\u0001";
/** A call may be drawn this much later than it began, to keep it clear of the one before. */
const NUDGE = 100;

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

const kinds = run.timeline.kinds.map(([name, stack, shape, failed]) => {
  const { names, stacks, shapes } = run.timeline;
  const place = stacks[stack][0]?.place ?? "an unknown place";
  return { name: names[name], stack: stacks[stack], place, shape: shapes[shape], failed };
});

function spanOf(track, [start, length, index, ...rest]) {
  const [kind, isBlock] = [kinds[index], Array.isArray(rest[0])];
  const members = isBlock ? rest[0].map(([it, count]) => ({ kind: kinds[it], count })) : [{ kind, count: 1 }];
  const failed = members.some((it) => it.kind.failed);
  const color = track.is_queue ? kernelColors.get(kind.name) ?? "transfer" : callColors.get(kind.name);
  const [numbers, causeTrack, causeTime] = isBlock ? [] : rest;
  return {
    track, start, end: start + length, kind, members, count: sum(members, "count"), busy: isBlock ? rest[1] : length,
    numbers, failed, color: failed ? "failed" : color, causeTrack, causeTime, cause: null, command: null, isMatch: true,
  };
}

const tracks = run.timeline.labels.map((label, index) => {
  const track = { ...label };
  track.spans = rawTracks[index].map((row) => spanOf(track, row));
  return track;
});
const spans = tracks.flatMap((track) => track.spans).sort((a, b) => a.start - b.start);
const commands = spans.filter((span) => span.track.is_queue);

// The page of a stretch may have a command without its call.
for (const command of commands) {
  const { causeTime } = command;
  const calls = tracks[command.causeTrack]?.spans ?? [];
  const first = firstThat(calls, (span) => span.end > causeTime);
  const isItsCall = (it) => it.count === 1 && it.kind.stack === command.kind.stack && Math.abs(it.start - causeTime) < NUDGE;
  const near = calls.slice(first, first + 2);
  command.cause = near.find(isItsCall) ?? near.find((it) => it.count > 1 && it.start <= causeTime) ?? null;
  if (command.cause?.count === 1) command.cause.command = command;
}

/** The call or the command in words, and then each of a kernel's arguments on a line. */
function wordsOf({ kind, numbers }) {
  const own = numbers?.split(" ") ?? [];
  let next = 0;
  return kind.shape.replaceAll(HOLE, () => own[next++] ?? "…");
}

function spansWithin(track, { from, to }) {
  const first = firstThat(track.spans, (span) => span.end >= from);
  return track.spans.slice(first, firstThat(track.spans, (span) => span.start > to));
}

/** Of a block, its members' share of its time. */
const densityOf = (span) => (span.end > span.start ? Math.min(1, span.busy / (span.end - span.start)) : 1);
