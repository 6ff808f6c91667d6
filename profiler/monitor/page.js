// Draws the monitor's page from /state. Whatever comes from the store becomes a text node, never markup.
"use strict";

const PERIOD_MS = 2000;
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8c564b", "#777777"];
const PLOT = { left: 78, right: 540, top: 12, bottom: 300 };
const MOST_SIZE_LABELS = 7;

const byId = (id) => document.getElementById(id);
let state = null;

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function scaled(value, base, units) {
  const power = Math.min(Math.max(Math.floor(Math.log(value) / Math.log(base) + 1e-9), 0), units.length - 1);
  return `${Number((value / base ** power).toPrecision(3))} ${units[power]}`;
}

const size = (bytes) => scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"]);
const speed = (bytes) => scaled(bytes, 1000, ["B/s", "kB/s", "MB/s", "GB/s"]);
const duration = (seconds) => scaled(seconds * 1e6, 1000, ["µs", "ms", "s"]);

const text = (...content) => html("td", {}, ...content);
const number = (content) => html("td", { class: "number" }, content);
const bar = (...parts) =>
  text(html("div", { class: "bar" }, ...parts.map((part) => html("div", { style: `width: ${100 * part}%` }))));

function showTable(id, headings, rows, otherwise) {
  if (!rows.length) return byId(id).replaceChildren(html("tr", {}, html("td", { class: "muted" }, otherwise)));

  const head = headings.map((heading, index) => html("th", { class: rows[0][index].className }, heading));
  byId(id).replaceChildren(...[head, ...rows].map((cells) => html("tr", {}, ...cells)));
}

// Maps the powers of `base` that enclose the values onto a stretch of the plot.
function logarithmicAxis(values, base, from, to) {
  const exponent = (value) => Math.log(value) / Math.log(base);
  const least = Math.floor(exponent(Math.min(...values)) + 1e-9);
  const most = Math.max(Math.ceil(exponent(Math.max(...values)) - 1e-9), least + 1);

  return {
    ticks: Array.from({ length: most - least + 1 }, (_, index) => base ** (least + index)),
    place: (value) => from + ((exponent(value) - least) / (most - least)) * (to - from),
  };
}

function drawGrid(x, y) {
  const step = Math.ceil(x.ticks.length / MOST_SIZE_LABELS);
  const columns = x.ticks.filter((_, index) => index % step === 0);

  return [
    ...columns.flatMap((tick) => [
      svg("line", { x1: x.place(tick), x2: x.place(tick), y1: PLOT.top, y2: PLOT.bottom }),
      svg("text", { x: x.place(tick), y: PLOT.bottom + 20, "text-anchor": "middle" }, size(tick)),
    ]),
    ...y.ticks.flatMap((tick) => [
      svg("line", { x1: PLOT.left, x2: PLOT.right, y1: y.place(tick), y2: y.place(tick) }),
      svg("text", { x: PLOT.left - 8, y: y.place(tick) + 4, "text-anchor": "end" }, speed(tick)),
    ]),
  ];
}

// A point grows with the number of writers that it was measured under.
function drawBackend(figures, colour, x, y) {
  const points = figures.map((figure) => `${x.place(figure.size)},${y.place(figure.throughput)}`);
  const circles = figures.map((figure) => {
    const facts = [figure.backend, size(figure.size), speed(figure.throughput), duration(figure.latency)];
    const place = { cx: x.place(figure.size), cy: y.place(figure.throughput) };
    const title = svg("title", {}, `${facts.join(", ")}, writers: ${figure.writers}`);
    return svg("circle", { ...place, r: 3 + Math.log2(Math.max(figure.writers, 1)), fill: colour }, title);
  });

  return [svg("polyline", { points: points.join(" "), fill: "none", stroke: colour, "stroke-width": 1.5 }), ...circles];
}

function showChart() {
  const figures = state.figures.filter((figure) => `${figure.operation} ${figure.ack}` === byId("kind").value);
  const backends = [...new Set(figures.map((figure) => figure.backend))].sort();
  const colour = (backend) => COLOURS[Math.max(state.backends.indexOf(backend), 0) % COLOURS.length];

  byId("legend").replaceChildren(...backends.map((name) => html("span", { style: `color: ${colour(name)}` }, `● ${name}`)));
  if (!figures.length) {
    return byId("chart").replaceChildren(svg("text", { x: PLOT.left, y: 160 }, "No task of this kind has been measured."));
  }

  const x = logarithmicAxis(figures.map((figure) => figure.size), 2, PLOT.left, PLOT.right);
  const y = logarithmicAxis(figures.map((figure) => figure.throughput), 10, PLOT.bottom, PLOT.top);
  const lines = backends.flatMap((name) => drawBackend(figures.filter((each) => each.backend === name), colour(name), x, y));
  byId("chart").replaceChildren(...drawGrid(x, y), ...lines);
}

function showStages() {
  const operation = byId("kind").value.split(" ")[0];
  const stages = state.stages.filter((stage) => stage.operation === operation);
  const total = stages.reduce((sum, stage) => sum + stage.seconds, 0);
  const rows = stages.map((stage) => [
    text(stage.stage),
    number(stage.tasks.toLocaleString()),
    number(duration(stage.seconds / stage.tasks)),
    bar(stage.seconds / total),
  ]);

  showTable("stages", ["stage", `${operation}s`, "mean", "share of the time"], rows, `There has been no ${operation}.`);
}

function showTiers() {
  const rows = (state.tiers ?? []).map((tier) => [
    text(tier.backend),
    number(size(tier.bytes)),
    number(size(tier.copied_bytes)),
    number(tier.capacity ? size(tier.capacity) : "no limit"),
    tier.capacity ? bar((tier.bytes - tier.copied_bytes) / tier.capacity, tier.copied_bytes / tier.capacity) : text(),
  ]);

  showTable("tiers", ["backend", "holds", "in copies", "capacity", "fill"], rows, "None is configured.");
}

function showPeers() {
  const { peers } = state.daemon;
  const rows = peers.map((peer) => [text(peer.id), text(peer.url), text(peer.self ? "this one" : peer.up ? "up" : "silent")]);

  showTable("peers", ["id", "URL", "state"], peers.length > 1 ? rows : [], "The daemon has none.");
}

function showColumns() {
  const line = (row) => `${row.row}: ${row.error ?? row.values.join("  ")}`;
  const rows = state.columns.map((column) => [
    text(column.doid),
    text(column.column),
    text(column.cell),
    number(column.rows.toLocaleString()),
    html("td", { class: "rows" }, column.newest.map(line).join("\n")),
  ]);

  showTable("columns", ["object", "column", "cell", "rows", "the newest rows begin with"], rows, "The store is empty.");
}

const showAlerts = (alerts) => byId("alerts").replaceChildren(...alerts.map((alert) => html("p", {}, alert)));

function show() {
  const { daemon, database, outages } = state;
  const facts = [daemon.store, `version ${daemon.version}`, `sessions: ${daemon.sessions}`, `tasks: ${daemon.tasks.served}`];

  byId("summary").textContent = facts.join(" · ");
  showAlerts([
    ...outages.map((outage) => `${outage.backend} has failed: ${outage.error}`),
    ...(database.error ? [`${database.path}: ${database.error}`] : []),
  ]);
  showChart();
  showStages();
  showTiers();
  showPeers();
  showColumns();
}

async function refresh() {
  try {
    const answer = await (await fetch("state")).json();
    if (answer.error) throw new Error(answer.error);
    state = answer;
    show();
  } catch (error) {
    showAlerts([`The daemon does not report, so this page is out of date: ${error.message}`]);
  }
  setTimeout(refresh, PERIOD_MS);
}

byId("kind").addEventListener("change", () => state && show());
refresh();
