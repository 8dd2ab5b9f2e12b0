// In a narrow window, an open finding covers the lists.
const narrow = matchMedia("(max-width: 1050px)");
const form = byId("filters");
let shown = null, listedFor = null;

function openFinding(f, event) {
  go({ id: f.id }, { replace: event?.repeat || (isDraft && !narrow.matches) });
}

function siteCell(f) {
  const where = dotted(f.input, f.line);
  return [f.place, where.length > 0 && html("div", { class: "dim" }, where)];
}

const findingsTable = new Table(byId("findings"), [
  { title: "verdict", value: (f) => f.order, cell: (f) => [verdictBadge(f), html("div", { class: "marks dim" }, marks(f).join(", "))] },
  { title: "pass", class: "pass", value: (f) => f.pass },
  { title: "site", class: "name", value: (f) => f.place, cell: siteCell },
  !report.severalFiles && { title: "step", class: "number", value: (f) => f.step },
  !report.costs && { title: "misplaced", class: "number", value: (f) => f.misplaced, cell: (f) => compact(f.misplaced) },
  report.costs && { title: "effect", value: (f) => f.effect },
  report.costs && { title: "shipped", class: "number", value: (f) => f.shipped, cell: (f) => compact(f.shipped) },
].filter(Boolean), {
  isCurrent: (f) => f === shown,
  onMove: openFinding,
  onClick: openFinding,
  onEnter: (f) => {
    openFinding(f);
    byId("detail").focus();
  },
});

function chipText(name, value) {
  const f = TABS[name]?.label && report.findings.find((other) => other[name] === value);
  return f ? TABS[name].label(f) : `${name === "from" ? "inherited from" : name} ${value}`;
}

function renderFilters() {
  for (const control of form.querySelectorAll("[name]")) {
    const value = view.filters[control.name] ?? "";
    if (control.type === "checkbox") control.checked = Boolean(value);
    else if (control.value !== value) control.value = value;
  }
  const chosen = Object.entries(view.filters).filter(([name]) => !form.elements[name] || form.elements[name].hidden);
  byId("chips").replaceChildren(...chosen.map(([name, value]) =>
    button(`${chipText(name, value)} ✕`, () => setFilters({ [name]: "" }), { class: "chip", title: "Remove this filter" })));
}

function renderList() {
  const filters = addressOf({ filters: view.filters });
  if (filters === listedFor) return;
  listedFor = filters;
  findingsTable.show(matching(view.filters));
  const waived = view.filters.show ? 0 : matching({ ...view.filters, show: "waived" }).filter((f) => f.effect !== "code").length;
  byId("shown").textContent = `${count(findingsTable.rows.length)} of ${count(report.findings.length)}`;
  byId("folded").replaceChildren(waived ? link(`${count(waived)} waived`, { filters: { ...view.filters, show: "waived" } }) : "");
}

function whyNoFinding() {
  if (view.id) return `This report has no finding ${view.id}. The address may be from another check.`;
  return report.findings.length ? "No finding matches the filters." : "No step put a site off.";
}

function render() {
  const wasOpen = document.body.classList.contains("open");
  document.body.classList.toggle("open", Boolean(view.id));
  renderFilters();
  renderList();
  shown = view.id ? report.byID.get(view.id) : findingsTable.rows[0];
  findingsTable.reveal(findingsTable.rows.indexOf(shown));
  findingsTable.mark();
  renderOverview(shown);
  showDetail(shown ?? whyNoFinding());
  if (narrow.matches && !wasOpen) showSite(); // it may have been drawn while it was hidden
}

function backToList() {
  const at = findingsTable.rows.indexOf(shown);
  if (narrow.matches) go({ id: "" });
  findingsTable.reveal(Math.max(0, at))?.focus();
}

function shortcut(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const at = findingsTable.rows.indexOf(shown);
  if (event.target === byId("search") && (event.key === "Enter" || event.key === "ArrowDown")) findingsTable.move(at);
  else if (event.target.matches("input[type=search], select")) return;
  else if (event.key === "Escape") backToList();
  else if (event.key === "j") findingsTable.move(at + 1, event);
  else if (event.key === "k") findingsTable.move(at - 1, event);
  else if (event.key === "/") byId("search").focus();
  else return;
  event.preventDefault();
}

// Each menu offers what the findings have, and is hidden if that leaves no choice.
function startFilters() {
  const offer = (name, options, least) => {
    form.elements[name].append(...options.map(([value, title]) => html("option", { value }, title)));
    form.elements[name].hidden = options.length < least;
  };
  const found = (table) => Object.entries(table).filter(([, row]) => report.findings.some(row.has)).map(([value, row]) => [value, row.title]);
  const distinct = (valuesOf) => [...new Set(report.findings.flatMap(valuesOf))].filter(Boolean).sort().map((value) => [value, value]);
  const hasWaived = report.findings.some((f) => f.waived);
  if (hasWaived && !report.costs) form.elements.show.options[0].textContent = "All but waived";
  offer("show", found(SHOW).filter(([value]) => value !== "all" || hasWaived), 0);
  offer("effect", distinct((f) => f.effect), 1);
  offer("kind", distinct((f) => f.kind), 2);
  offer("site", distinct((f) => f.site), 2);
  offer("evidence", found(EVIDENCE), 2);
  offer("rule", distinct(rulesOf), 1);
  form.oninput = ({ target }) => setFilters({ [target.name]: target.type === "checkbox" && !target.checked ? "" : target.value }, { replace: isDraft });
  form.onsubmit = (event) => event.preventDefault();
  byId("clear").onclick = () => go({ id: "", filters: {} }, { draft: true });
}

function startTheme() {
  const root = document.documentElement, key = "weighbridge-theme";
  const withStorage = (use) => {
    try {
      return use(localStorage);
    } catch {
      return null; // the browser may deny it to a file
    }
  };
  const kept = withStorage((storage) => storage.getItem(key));
  if (kept) root.dataset.theme = kept;
  byId("theme").onclick = () => {
    const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    root.dataset.theme = isDark ? "light" : "dark";
    withStorage((storage) => storage.setItem(key, root.dataset.theme));
  };
}

startTheme();
startFilters();
startOverview();
byId("back").onclick = backToList;
document.onkeydown = shortcut;
window.onpopstate = followAddress;
render();
