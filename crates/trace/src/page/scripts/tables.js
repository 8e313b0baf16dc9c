// The tables: each sorts by any column, and a name leads to the timeline.

const FIRST_ROWS = 12;

/** A column has a title, the field that it sorts by, and a function that gives a row's cell. */
function table(id, list, columns, sortedBy) {
  if (list.length === 0) return;
  const [body, more] = [element("tbody"), element("button", { className: "more" })];
  let [order, limit] = [{ field: sortedBy, sign: -1 }, FIRST_ROWS];
  columns = columns.filter(Boolean);
  const heads = columns.map(([title, field], index) => {
    const onclick = () => {
      order = { field, sign: order.field === field ? -order.sign : index === 0 ? 1 : -1 };
      fill();
    };
    return element("th", { scope: "col" }, element("button", { onclick }, title));
  });
  function fill() {
    const key = (row) => row[order.field] ?? -1;
    const sorted = [...list].sort((a, b) => order.sign * ((key(a) > key(b)) - (key(a) < key(b))));
    const cells = (row) => columns.map(([, field, cell]) => element("td", {}, row[field] == null ? "–" : cell(row[field], row)));
    body.replaceChildren(...sorted.slice(0, limit).map((row) => element("tr", {}, ...cells(row))));
    const direction = order.sign > 0 ? "ascending" : "descending";
    heads.forEach((head, index) => (head.ariaSort = columns[index][1] === order.field ? direction : null));
    [more.hidden, more.textContent] = [limit >= list.length, `Show more (${number(list.length - limit)} left)`];
  }
  more.onclick = () => {
    limit += 500;
    fill();
  };
  fill();
  const whole = element("table", {}, element("thead", {}, element("tr", {}, ...heads)), body);
  byId(id).append(element("div", { className: "card table" }, whole, more));
  byId(id).hidden = false;
}

/** The test is for the kinds of span that the name stands for. */
function nameCell(color, name, about, test) {
  const link = element("button", { className: "name", onclick: () => showFirstMatch(name, test) }, name);
  return element("div", { className: "named" }, swatch(color), element("div", {}, link, about && element("small", { className: "faint" }, about)));
}

const bar = (share) => element("span", { className: "bar", style: `--share: ${share * 100}%` });
const shareCell = (share) => element("span", {}, percent(share), bar(share));
const sizeCell = (bytes) => element("span", { title: `${bytes} bytes` }, size(bytes));

function timeTable(id, noun, plural, colorOf) {
  const [list, any] = [run.tables[id], (test) => run.tables[id].some(test)];
  const [all, hasDevices] = [sum(list, "total"), any((row) => row.device !== list[0].device)];
  list.forEach((row) => (row.share = row.total == null || all === 0 ? null : row.total / all));
  const failures = (count) => element("span", { className: count > 0 ? "error strong" : "faint" }, number(count));
  table(id, list, [
    [noun, "name", (name, row) => nameCell(colorOf(name), name, hasDevices && row.device, (kind) => kind.name === name)],
    ["Total", "total", (total, row) => (row.estimated > 0 ? "~" : "") + duration(total)],
    ["Share", "share", shareCell],
    [plural, "count", number],
    any((row) => row.failed > 0) && ["Failed", "failed", failures],
    any((row) => row.timed < row.count) && ["Timed", "timed", number],
    any((row) => row.bytes != null) && ["Bytes", "bytes", sizeCell],
    any((row) => row.bytes != null) && ["Bandwidth", "bytes_per_second", bandwidth],
    ["Mean", "mean", duration],
    ["Min", "min", duration],
    ["Max", "max", duration],
  ], "total");
}

function startTables() {
  timeTable("kernels", "Kernel", "Launches", (name) => kernelColors.get(name));
  timeTable("transfers", "Transfer", "Count", () => "transfer");
  timeTable("calls", "Call", "Calls", (name) => callColors.get(name));
}
