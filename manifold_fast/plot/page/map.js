// Adds search, names, growing points and selections to a plotly map. _page.py packs its data.
// Users' text reaches the page only through textContent, or through plain() and then plotly.

const MOST_LISTED = 200;
const LARGEST_MARKER = 12;
const ARRAYS = { f4: Float32Array, f8: Float64Array, i4: Int32Array };

const byId = (id) => document.getElementById(id);
const map = byId("map");

function bytes(base64) {
  const text = atob(base64);
  const result = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) result[i] = text.charCodeAt(i);
  return result;
}

function unpack(id) {
  const packed = new Blob([bytes(byId(id).textContent)]).stream();
  return new Response(packed.pipeThrough(new DecompressionStream("gzip"))).text();
}

const [library, json] = await Promise.all([unpack("plotly"), unpack("data")]);
document.head.append(Object.assign(document.createElement("script"), { textContent: library }));
const { figure, table, hoverRules } = JSON.parse(json);
const typed = ({ dtype, bdata }) => new ARRAYS[dtype](bytes(bdata).buffer);
const [x, y] = [typed(table.x), typed(table.y)];
const neighbors = table.neighbors && typed(table.neighbors);
const allRows = Array.from(x.keys());
const colourings = table.colourings.map((each) => ({ ...each, cells: typed(each.cells) }));

// A column is a name, and a function from a row to its text.
const hoverColumns = table.columns.map(([name, cells]) => [name, (row) => cells[row]]);
const colourColumns = colourings
  .filter(({ name }) => name !== null && !table.columns.some(([other]) => other === name))
  .map(({ name, names, cells }) => [
    name,
    (row) => (names ? names[cells[row]] : number(cells[row])),
  ]);
const columns = [...hoverColumns, ...colourColumns];
const number = (value) => (Number.isNaN(value) ? "" : String(value));

let selected = null;
let shown = 0;
let growth = 1;

// Text, as in _text.py.

const plain = (text) => text.replace(/[&<>%$]/g, (mark) => `&#${mark.charCodeAt(0)};`);
const line = new RegExp(hoverRules.line, "gu");

function wrapped(text) {
  const lines = text.slice(0, hoverRules.mostCharacters).match(line) ?? [];
  const rest = text.length > hoverRules.mostCharacters ? "…" : "";
  return lines.map(plain).join("<br>") + rest;
}

function hoverText(row) {
  const field = ([name, cell]) =>
    (table.isNamed ? `<b>${plain(name)}</b> ` : "") + wrapped(cell(row));
  return hoverColumns.map(field).join("<br>") || `row ${row}`;
}

// A spreadsheet would run a cell that starts as a formula does. A negative number is harmless.
function csvCell(text) {
  const isFormula =
    /^(\s*[=+\-@＝＋－＠]|[\t\r\n])/.test(text) && !/^-[\d.]+(e[+-]?\d+)?$/.test(text);
  return `"${isFormula ? "'" : ""}${text.replaceAll('"', '""')}"`;
}

// The map.

const hoverTexts = allRows.map(hoverText);

function fill(trace, rows) {
  const pick = (values) => Array.from(rows, (row) => values[row]);
  Object.assign(trace, { customdata: rows, x: pick(x), y: pick(y), text: pick(hoverTexts) });
}

const ours = figure.data.filter((trace) => trace.meta?.colouring !== undefined);
for (const trace of ours) {
  const rows = typed(table.rows[trace.meta.rows]);
  const { cells, names } = colourings[trace.meta.colouring];
  fill(trace, rows);
  if (trace.marker.colorscale) trace.marker.color = Array.from(rows, (row) => cells[row]);
  if (trace.marker.colorscale && names) {
    trace.text = Array.from(rows, (row) => `${hoverTexts[row]}<br>${plain(names[cells[row]])}`);
  }
  Object.assign(trace.meta, { size: trace.marker.size, opacity: trace.opacity });
}
const overlay = { type: "scattergl", showlegend: false };
const edges = { ...overlay, mode: "lines", hoverinfo: "skip", line: { color: "#222", width: 1 } };
const marks = { ...overlay, mode: "markers", hoverinfo: "text" };
const traces = [...figure.data, edges, marks];
const givenAnnotations = (figure.layout.annotations ?? []).filter(({ name }) => name !== "class");

function draw() {
  for (const trace of ours) {
    const { colouring, size, opacity } = trace.meta;
    trace.visible = colouring === shown && (trace.visible || true);
    trace.opacity = selected ? 0.2 : opacity;
    trace.marker.size = Math.max(size, Math.min(size * growth, LARGEST_MARKER));
  }
  const size = Math.max(ours[0].marker.size, 14 / (selected?.length || 1) ** 0.17);
  marks.marker = { size, color: "#d7191c", line: { color: "white", width: size / 8 } };
  for (const trace of traces) trace.selectedpoints = null;
  return Plotly.react(map, traces, { ...map.layout, selections: [], annotations: annotations() });
}

// Larger classes are named first, and a name that would overlap another waits for a closer look.
function annotations() {
  const { xaxis, yaxis } = map._fullLayout;
  const boxes = [];
  const fits = ({ x, y, text }) => {
    const box = { x: xaxis.d2p(x), y: yaxis.d2p(y), reach: 3.3 * text.length + 3 };
    const isClear = (other) =>
      Math.abs(box.x - other.x) > box.reach + other.reach || Math.abs(box.y - other.y) > 18;
    const isSeen = box.x > 0 && box.x < xaxis._length && box.y > 0 && box.y < yaxis._length;
    return isSeen && boxes.length < 60 && boxes.every(isClear) && boxes.push(box);
  };
  const names = byId("names").checked ? colourings[shown].annotations.filter(fits) : [];
  return structuredClone([...givenAnnotations, ...names]);
}

const drawNames = () => Plotly.relayout(map, { annotations: annotations() });

const span = () => Math.abs(map._fullLayout.xaxis.range[1] - map._fullLayout.xaxis.range[0]);

function followZoom() {
  // Sizes change in steps, because each change redraws every point.
  const wanted = 2 ** (Math.round(Math.log2(Math.max(fullSpan / span(), 1))) / 2);
  const redraw = wanted === growth ? drawNames : draw;
  growth = wanted;
  return redraw();
}

// Selections.

function select(rows, description, path = []) {
  selected = rows;
  fill(marks, rows ?? []);
  fill(edges, path);
  const items = (rows ?? []).slice(0, MOST_LISTED).map((row) => {
    const cells = columns.map(([, cell]) => cell(row)).filter(Boolean);
    const textContent = [...cells, `row ${row}`].join(" · ");
    return Object.assign(document.createElement("li"), { textContent, onclick: () => point(row) });
  });
  byId("rows").replaceChildren(...items);
  byId("rows").scrollTop = 0;
  const count = (rows ?? allRows).length;
  const more = rows?.length > MOST_LISTED ? ` The first ${MOST_LISTED} are listed.` : "";
  byId("status").textContent =
    `${count.toLocaleString("en")} ${count === 1 ? "row" : "rows"}${description}.${more}`;
  return draw();
}

function clear() {
  byId("search").value = "";
  return select(null, ". Scroll to zoom. The lasso is in the toolbar");
}

function point(row) {
  const width = neighbors ? neighbors.length / x.length : 0;
  const near = Array.from(neighbors?.subarray(row * width, (row + 1) * width) ?? []).filter(
    (other) => other >= 0,
  );
  const description = neighbors ? `: row ${row}, then its neighbours in the data` : "";
  return select(
    [row, ...near],
    description,
    near.flatMap((other) => [row, other]),
  );
}

let searchable;
function search() {
  const fold = (text) => text.normalize("NFKC").toLowerCase();
  const query = fold(byId("search").value);
  if (!query) return clear();
  const isNumeric = (name) => colourings.some((each) => each.name === name && !each.names);
  const texts = [...hoverColumns, ...colourColumns.filter(([name]) => !isNumeric(name))];
  searchable ??= allRows.map((row) =>
    fold(texts.map(([, cell]) => cell(row)).join("\n") || `row ${row}`),
  );
  return select(
    allRows.filter((row) => searchable[row].includes(query)),
    " found",
  );
}

function save() {
  const all = [
    ["row", String],
    ["x", (row) => String(x[row])],
    ["y", (row) => String(y[row])],
    ...columns,
  ];
  const records = (selected ?? allRows).map((row) => all.map(([, cell]) => cell(row)));
  const lines = [all.map(([name]) => name), ...records].map((cells) => `${cells.map(csvCell)}\r\n`);
  // The byte order mark tells Excel that this is UTF-8.
  const href = URL.createObjectURL(new Blob(["\ufeff", lines.join("")], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: "rows.csv" }).click();
}

function debounced(action) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, 150);
  };
}

const config = {
  scrollZoom: true,
  responsive: true,
  displayModeBar: true,
  displaylogo: false,
  showSendToCloud: false,
};
await Plotly.newPlot(map, traces, figure.layout, config);
const fullSpan = span();
const afterZoom = debounced(followZoom);
function rowsOf({ points }) {
  const own = points.filter(({ data }) => data === marks || ours.includes(data));
  return [...new Set(own.map(({ data, pointIndex }) => data.customdata[pointIndex]))];
}
// A needless redraw would drop the point under the pointer, and with it a click.
const movesAxes = (change) => Object.keys(change).some((key) => /axis|autosize/.test(key));
map.on("plotly_relayout", (change) => movesAxes(change) && afterZoom());
map.on(
  "plotly_selected",
  (event) =>
    (event?.lassoPoints || event?.range) &&
    select(
      rowsOf(event).sort((a, b) => a - b),
      " selected",
    ),
);
map.on("plotly_click", (event) => rowsOf(event).length && point(rowsOf(event)[0]));
byId("search").oninput = debounced(search);
byId("names").onchange = drawNames;
byId("clear").onclick = clear;
byId("save").onclick = save;
const menu = byId("colouring").querySelector("select");
menu.append(...colourings.map(({ name }, number) => new Option(name, number)));
menu.onchange = () => {
  shown = menu.selectedIndex;
  draw();
};
byId("colouring").hidden = colourings.length < 2;
document.title = table.title || document.title;
await clear();
