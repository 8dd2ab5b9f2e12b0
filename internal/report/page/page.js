"use strict";
// Names come from the user's program, so they only ever become text nodes. The
// one markup that is inserted is the pictures, which the Go side has escaped.

const PAGE_ROWS = 200;
const MAX_ARMS = 12;
// Each verdict has a shape as well as a colour, and they are listed worst first.
const VERDICTS = {
  behavior: { sign: "✖", bug: true, meaning: "The step changed the program's output or exit status." },
  derivable: { sign: "●", bug: true, meaning: "A bug: the right weights follow from the profile before the step." },
  impossible: { sign: "▲", bug: true, meaning: "A bug: the profile before the step rules this claim out." },
  undetermined: { sign: "○", bug: false, meaning: "Probably a fair guess; unknown is acceptable here." },
  inherited: { sign: "↳", bug: false, meaning: "Fix the earlier finding first." },
};

const byId = (id) => document.getElementById(id);
const count = new Intl.NumberFormat("en", { maximumFractionDigits: 1 }).format;
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 }).format;
const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const percent = (share) => `${(100 * share).toFixed(2)}%`;

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) => fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function readIndex() {
  const index = JSON.parse(byId("index").textContent);
  const name = (i) => index.names[i];
  const steps = index.steps.map(([pass, func, off]) => ({ pass: name(pass), func: name(func), off, findings: 0 }));
  steps.unshift({ pass: "input", func: "", off: index.input.off, findings: 0 });
  const findings = index.findings.map(([id, step, pass, func, block, instruction, site, kind, verdict, misplaced, isNew, chunk, at]) => ({
    id, step, misplaced, isNew, chunk, at, pass: name(pass) || "input", func: name(func),
    site: name(site), kind: name(kind), verdict: name(verdict), local: name(instruction) || name(block),
  }));
  for (const f of findings) {
    f.place = (f.func && `@${f.func}`) + (f.local && f.site !== "entry" ? ` %${f.local}` : "");
    f.haystack = `${f.place} ${f.id} ${f.pass}`.toLowerCase();
    if (steps[f.step]) steps[f.step].findings++;
  }
  findings.sort((a, b) => b.misplaced - a.misplaced || a.step - b.step);
  return { steps, findings, removed: index.removed };
}

const report = readIndex();
const state = { step: null, cursor: 0, chosen: null, chunks: new Map() };

// Table sorts its rows by any column, draws them a page at a time, and takes one tab stop.
class Table {
  constructor(node, columns, { sortBy, descending, isCurrent, onMove, onOpen, more }) {
    Object.assign(this, { columns, sortBy, descending, isCurrent, onMove, onOpen, more, rows: [], body: html("tbody", {}) });
    this.heads = columns.map((column, i) => {
      const button = html("button", { type: "button" }, column.title);
      button.onclick = () => {
        this.descending = this.sortBy === i ? !this.descending : Boolean(column.number);
        this.sortBy = i;
        this.show(this.unsorted);
      };
      return html("th", { scope: "col", class: column.number ? "number" : "" }, button);
    });
    node.append(html("thead", {}, html("tr", {}, this.heads)), this.body);
    this.body.onkeydown = (event) => this.key(event);
    if (more) more.onclick = () => this.move(this.body.rows.length);
  }

  show(rows) {
    const value = this.columns[this.sortBy].value;
    const sign = this.descending ? -1 : 1;
    this.unsorted = rows;
    this.rows = rows.toSorted((a, b) => sign * ((value(a) > value(b)) - (value(a) < value(b))));
    this.heads.forEach((head) => head.removeAttribute("aria-sort"));
    this.heads[this.sortBy].setAttribute("aria-sort", this.descending ? "descending" : "ascending");
    this.body.replaceChildren();
    this.body.closest(".scroll").scrollTop = 0;
    this.drawUpTo(0);
  }

  drawUpTo(index) {
    const end = this.more ? Math.min(this.rows.length, index + PAGE_ROWS) : this.rows.length;
    for (let i = this.body.rows.length; i < end; i++) {
      const row = html("tr", { tabindex: -1 }, this.columns.map((column) => {
        const content = (column.cell ?? column.value)(this.rows[i]);
        const attributes = column.wide ? { class: "wide", title: content } : { class: column.number ? "number" : "" };
        return html("td", attributes, content);
      }));
      row.onclick = () => (this.onMove ?? this.onOpen)?.(this.rows[i]);
      this.body.append(row);
    }
    if (this.more) this.more.hidden = this.body.rows.length === this.rows.length;
    this.mark();
  }

  mark() {
    const stop = Math.max(0, this.rows.findIndex((row, i) => i < this.body.rows.length && this.isCurrent?.(row)));
    [...this.body.rows].forEach((row, i) => {
      row.tabIndex = i === stop ? 0 : -1;
      row.setAttribute("aria-current", Boolean(this.isCurrent?.(this.rows[i])));
    });
  }

  move(index) {
    if (this.rows.length === 0) return;
    index = Math.max(0, Math.min(index, this.rows.length - 1));
    if (index >= this.body.rows.length) this.drawUpTo(index);
    this.onMove?.(this.rows[index]);
    this.body.rows[index].focus({ preventScroll: true });
    this.body.rows[index].scrollIntoView({ block: "nearest" });
  }

  key(event) {
    const at = event.target.sectionRowIndex;
    const to = { ArrowDown: at + 1, ArrowUp: at - 1, PageDown: at + 20, PageUp: at - 20, Home: 0, End: Infinity }[event.key];
    if (to !== undefined) this.move(to);
    else if (event.key === "Enter" || event.key === " ") this.onOpen?.(this.rows[at]);
    else return;
    event.preventDefault();
  }
}

const verdictBadge = (verdict, text = verdict) =>
  html("span", { class: VERDICTS[verdict]?.bug ? "bug" : "" }, html("span", { "aria-hidden": true }, VERDICTS[verdict]?.sign, " "), text);

const findingsTable = new Table(byId("findings"), [
  { title: "verdict", value: (f) => Object.keys(VERDICTS).indexOf(f.verdict), cell: (f) => [verdictBadge(f.verdict), f.isNew && html("b", {}, " new")] },
  { title: "pass", value: (f) => f.pass },
  { title: "site", value: (f) => f.place, wide: true },
  { title: "step", value: (f) => f.step, number: true },
  { title: "misplaced", value: (f) => f.misplaced, cell: (f) => compact(f.misplaced), number: true },
], {
  sortBy: 0, descending: false, more: byId("more"), isCurrent: (f) => f === state.chosen, onMove: choose,
  onOpen: (f) => { choose(f); byId("detail").focus(); },
});

const passesTable = new Table(byId("passes"), [
  { title: "pass", value: (p) => p.name, wide: true },
  ...["steps", "findings", ...Object.keys(VERDICTS).filter((v) => v !== "behavior" || report.findings.some((f) => f.verdict === v))].map((title) => (
    { title, value: (p) => p[title] ?? 0, cell: (p) => (p[title] ? count(p[title]) : html("span", { class: "dim" }, "–")), number: true })),
  { title: "misplaced", value: (p) => p.misplaced, cell: (p) => (p.findings ? compact(p.misplaced) : html("span", { class: "dim" }, "–")), number: true },
], {
  sortBy: 2, descending: true, isCurrent: (p) => p.name === byId("pass").value,
  onOpen: (p) => { byId("pass").value = byId("pass").value === p.name ? "" : p.name; filter(); },
});

function tallyPasses() {
  const passes = new Map();
  const of = (name) => passes.get(name) ?? passes.set(name, { name, steps: 0, findings: 0, misplaced: 0 }).get(name);
  for (const step of report.steps.slice(1)) of(step.pass).steps++;
  for (const f of report.findings) {
    const pass = of(f.pass);
    pass.findings++;
    pass.misplaced += f.misplaced;
    pass[f.verdict] = (pass[f.verdict] ?? 0) + 1;
  }
  return [...passes.values()];
}

function filter() {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  const wanted = ["verdict", "kind", "pass"].map((field) => [field, byId(field).value]).filter(([, value]) => value);
  const onlyNew = byId("only-new").checked;
  const shown = report.findings.filter((f) => (state.step === null || f.step === state.step) && (f.isNew || !onlyNew) &&
    wanted.every(([field, value]) => f[field] === value) && words.every((word) => f.haystack.includes(word)));
  byId("shown").textContent = `${count(shown.length)} of ${count(report.findings.length)}` + (state.step === null ? "" : `, at step ${state.step}`);
  findingsTable.show(shown);
  passesTable.mark();
  if (!shown.includes(state.chosen)) choose(findingsTable.rows[0] ?? null);
}

function clearFilters() {
  byId("filters").reset();
  state.step = null;
  filter();
}

function drawChart() {
  const box = byId("chart"), last = Math.max(1, report.steps.length - 1);
  const left = 40, right = box.clientWidth - 8, top = 8, bottom = box.clientHeight - 18;
  const most = report.steps.reduce((n, step) => Math.max(n, step.off), 1);
  const x = (step) => left + ((right - left) * step) / (last + 1);
  const y = (off) => bottom - ((bottom - top) * off) / most;
  const ticks = (end) => {
    const unit = 10 ** Math.max(0, Math.floor(Math.log10(end / 4)));
    const gap = [1, 2, 5, 10].map((n) => n * unit).find((n) => end / n <= 5);
    return Array.from({ length: Math.floor(end / gap) + 1 }, (_, i) => i * gap);
  };
  const curve = report.steps.map((step, i) => (i === 0 ? `M${left} ${y(step.off)}` : step.off === report.steps[i - 1].off ? "" : `H${x(i)}V${y(step.off)}`)).join("") + `H${right}`;
  const cursor = svg("path", { class: "cursor", d: `M0 ${top}V${bottom}` });
  box.replaceChildren(svg("svg", { width: box.clientWidth, height: box.clientHeight, "aria-hidden": true },
    svg("path", { class: "area", d: `${curve}V${bottom}H${left}z` }),
    ticks(most).flatMap((n) => [svg("path", { class: "grid", d: `M${left} ${y(n)}H${right}` }), svg("text", { x: left - 6, y: y(n) + 4, "text-anchor": "end" }, compact(n))]),
    ticks(last).map((n) => svg("text", { x: x(n + 0.5), y: bottom + 14, "text-anchor": "middle" }, n ? compact(n) : "input")),
    svg("path", { class: "curve", d: curve }), cursor));
  state.placeCursor = () => cursor.setAttribute("transform", `translate(${x(state.cursor + 0.5)})`);
  // A pixel may hold many steps, so the pointer takes the one with the most findings.
  const stepAt = (px) => Math.max(0, Math.min(report.steps.length - 1, Math.floor(((px - left) / (right - left)) * (last + 1))));
  box.onpointermove = (event) => {
    const px = event.clientX - box.getBoundingClientRect().left;
    let best = stepAt(px);
    for (let i = stepAt(px - 2); i <= stepAt(px + 2); i++) if (report.steps[i].findings > report.steps[best].findings) best = i;
    pointAt(best);
  };
  pointAt(state.cursor);
}

function pointAt(index) {
  const step = report.steps[index];
  if (!step) return;
  const text = `Step ${index}, ${step.pass}${step.func && ` on @${step.func}`}: ${plural(step.off, "site")} off, ${plural(step.findings, "finding")}`;
  state.cursor = index;
  state.placeCursor();
  fill(byId("chart"), { "aria-valuenow": index, "aria-valuetext": text }, []);
  byId("reading").textContent = text;
}

function filterByStep() {
  state.step = state.step === state.cursor ? null : state.cursor;
  filter();
}

function chartKey(event) {
  const to = {
    ArrowRight: () => report.steps.findIndex((step, i) => i > state.cursor && step.findings),
    ArrowLeft: () => report.steps.findLastIndex((step, i) => i < state.cursor && step.findings),
    Home: () => 0,
    End: () => report.steps.length - 1,
  }[event.key];
  if (to) pointAt(to());
  else if (event.key === "Enter" || event.key === " ") filterByStep();
  else return;
  event.preventDefault();
}

function loadChunk(n) {
  if (!state.chunks.has(n)) {
    const bytes = Uint8Array.from(atob(byId("chunks").content.children[n].textContent), (c) => c.charCodeAt(0));
    state.chunks.set(n, new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json());
  }
  return state.chunks.get(n);
}

async function choose(f) {
  const box = byId("detail");
  state.chosen = f;
  findingsTable.mark();
  if (!f) {
    delete box.dataset.id;
    box.replaceChildren(html("p", { class: "dim" }, report.findings.length ? "No finding matches the filters." : "No step put a site off."));
    return;
  }
  pointAt(f.step);
  const detail = (await loadChunk(f.chunk))[f.at];
  if (state.chosen !== f) return;
  history.replaceState(null, "", `#${encodeURIComponent(f.id)}`);
  box.replaceChildren();
  fill(box, { "data-id": f.id }, [headline, armsTable, derivation, command, pictures, difference, replay].map((part) => part(f, detail)));
  for (const block of box.querySelectorAll(".cfg .focus")) {
    const frame = block.closest(".scroll"), outer = frame.getBoundingClientRect(), inner = block.getBoundingClientRect();
    frame.scrollBy(inner.x + inner.width / 2 - outer.x - outer.width / 2, inner.y - outer.y - outer.height / 3);
  }
}

function headline(f, { text, source }) {
  const what = { wrong: "a wrong claim", missing: "no claim", unknown: "an unknown claim" }[f.kind];
  const who = f.step ? `${f.pass} (step ${f.step})` : "The input";
  return [
    html("h2", {}, what ? `${who} ${f.step ? "left" : "has"} ${what} on the ${f.site} ${f.site === "entry" ? "of" : "at"} ${f.place}` : `${who} changed the program's behaviour`),
    html("p", { class: "dim" }, [`finding ${f.id}`, source && `${source.file}:${source.line}`, what && `${count(f.misplaced)} misplaced`].filter(Boolean).join(" · ")),
    text && html("p", {}, html("code", {}, text)),
  ];
}

function armsTable(f, { arms = [], claimed, measured, derived, bounds }) {
  const isEntry = f.site === "entry";
  const shares = (values) => { const total = sum(values); return values.map((n) => (total ? n / total : 1 / values.length)); };
  const bar = (share) => html("span", { class: "bar", "aria-hidden": true }, html("span", { style: `width:${100 * share}%` }));
  const column = (title, values, cell) => values && { title, shares: shares(values), values, cell };
  const shareCell = (c, i) => (isEntry ? count(c.values[i]) : [percent(c.shares[i]), bar(c.shares[i])]);
  const bound = (n) => (isEntry ? compact(n) : percent(n));
  const columns = [
    column("claimed", claimed, shareCell),
    column("measured", measured, shareCell),
    !isEntry && column("count", measured, (c, i) => count(c.values[i])),
    column("derived", derived, (c, i) => (isEntry ? count(c.values[i]) : percent(c.shares[i]))),
    !derived && bounds && { title: "bounds", cell: (_, i) => (bounds[i] ? `${bound(bounds[i].low)} to ${bound(bounds[i].high)}` : "") },
  ].filter(Boolean);
  const all = (measured ?? claimed ?? derived ?? []).map((_, i) => i);
  if (all.length === 0) return null;
  const weight = (i) => sum(columns.map((c) => c.shares?.[i] ?? 0));
  const listed = all.toSorted((a, b) => weight(b) - weight(a)).slice(0, MAX_ARMS).sort((a, b) => a - b);
  return html("div", { class: "arms" }, html("table", {},
    html("tr", {}, html("th", { scope: "col" }, "arm"), columns.map((c) => html("th", { scope: "col", class: "number" }, c.title))),
    listed.map((i) => html("tr", {}, html("td", {}, arms[i] || (isEntry ? "entries" : i)), columns.map((c) => html("td", { class: "number" }, c.cell(c, i)))))),
  all.length > listed.length && html("p", { class: "dim" }, `and ${plural(all.length - listed.length, "smaller arm")}`));
}

const derivation = (f, { derived, because }) => [
  html("p", {}, verdictBadge(f.verdict, f.verdict + (derived && derived.length <= MAX_ARMS ? ` as ${derived.join(":")}` : "")), because && `: ${because}`),
  html("p", { class: "dim" }, VERDICTS[f.verdict]?.meaning),
];

function command(_, { command: text }) {
  if (!text) return null;
  const line = html("pre", {}, text), button = html("button", { type: "button", "aria-live": "polite" }, "Copy");
  button.onclick = async () => {
    getSelection().selectAllChildren(line);
    try {
      await navigator.clipboard.writeText(text);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Selected";
    }
  };
  return [html("h3", {}, "Reduce it"), html("div", { class: "command" }, line, button)];
}

function pictures(f, { before, after, blocks, limit }) {
  if (!after) return limit === 0 && html("p", { class: "note" }, "This finding's pictures were left out to keep the page small. The reduce command draws them.");
  const picture = (title, markup, size) => {
    const frame = html("div", { class: "scroll", tabindex: 0, role: "group", "aria-label": title });
    frame.innerHTML = markup;
    return html("div", {}, html("h3", {}, title, html("span", { class: "dim" }, size > limit ? ` near the site, of ${count(size)} blocks` : "")), frame);
  };
  return html("div", { class: "pictures" }, f.step > 0 && before && picture("Before", before, blocks[0]), picture(f.step ? "After" : "Input", after, blocks[1]));
}

function difference(f, { diff, line, changed, before }) {
  if (!diff) return null;
  const remark = f.step === 0 ? "" : !before ? " the step made this function" : changed ? "" : " the step did not change this function";
  const lines = diff.map((text, i) => {
    if (text[0] === "@") return html("span", { class: "gap" }, `⋯ ${text.slice(1)}`);
    if (f.step === 0) text = ` ${text.slice(1)}`;
    return html("span", { class: `${{ "+": "added", "-": "removed" }[text[0]] ?? ""} ${i === line ? "site" : ""}` }, text);
  });
  return [
    html("h3", {}, f.step ? "IR difference" : "IR", html("span", { class: "dim" }, remark)),
    html("pre", { class: "diff scroll", tabindex: 0, role: "group", "aria-label": "IR difference" }, html("code", {}, lines)),
  ];
}

const replay = (_, { pipeline }) => pipeline && [html("h3", {}, "The step's pipeline"), html("div", { class: "command" }, html("pre", {}, pipeline))];

function shortcut(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const typing = event.target.matches("input[type=search], select");
  const at = findingsTable.rows.indexOf(state.chosen);
  if (event.target === byId("search") && (event.key === "Enter" || event.key === "ArrowDown")) findingsTable.move(at);
  else if (typing) return;
  else if (event.key === "Escape") findingsTable.move(at);
  else if (event.key === "j") findingsTable.move(at + 1);
  else if (event.key === "k") findingsTable.move(at - 1);
  else if (event.key === "/") byId("search").focus();
  else return;
  event.preventDefault();
}

function followLink(id) {
  const linked = report.findings.find((f) => `#${encodeURIComponent(f.id)}` === id);
  if (!linked) return;
  clearFilters();
  findingsTable.move(findingsTable.rows.indexOf(linked));
}

function start() {
  const link = location.hash, passes = tallyPasses();
  const offer = (field, all, values) => byId(field).append(html("option", { value: "" }, all), ...values.map((value) => html("option", { value }, value)));
  offer("verdict", "All verdicts", Object.keys(VERDICTS));
  offer("kind", "All kinds", ["wrong", "missing", "unknown", "behavior"]);
  offer("pass", "All passes", passes.map((p) => p.name).sort());
  passesTable.show(passes);
  if (report.removed?.length) {
    byId("gone").hidden = false;
    const columns = ["verdict", "pass", "function", "site", "count"].map((title) => ({ title, value: (e) => e[title], wide: title === "function", number: title === "count" }));
    new Table(byId("removed"), columns, { sortBy: 1, descending: false }).show(report.removed);
  }
  byId("filters").oninput = filter;
  byId("filters").onsubmit = (event) => event.preventDefault();
  byId("clear").onclick = clearFilters;
  byId("chart").onclick = filterByStep;
  byId("chart").onkeydown = chartKey;
  byId("theme").onclick = () => {
    const theme = document.documentElement.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
    document.documentElement.dataset.theme = theme === "dark" ? "light" : "dark";
  };
  document.onkeydown = shortcut;
  window.onhashchange = () => followLink(location.hash);
  drawChart();
  new ResizeObserver(drawChart).observe(byId("chart"));
  filter();
  followLink(link);
}

start();
