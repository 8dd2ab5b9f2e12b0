// The overview has one tab for each way into the findings. Each returns a function that brings it up to date.

const orDash = (n) => (n ? count(n) : dim("–"));

// grouping is a tab that tallies the findings by a field, under all filters but its own.
function grouping(field, title, label) {
  return {
    title: `${title[0].toUpperCase()}${title.slice(1)}${title.endsWith("s") ? "es" : "s"}`,
    label,
    applies: report.findings.some((f) => f[field]),
    open(box) {
      const table = new Table(box, [
        { title, class: "name", value: (g) => label(g.worst) },
        { title: "bugs", class: "number", value: (g) => g.bugs, cell: (g) => html("span", { class: g.bugs ? "bug" : "" }, orDash(g.bugs)) },
        { title: "others", class: "number", value: (g) => g.others, cell: (g) => orDash(g.others) },
        report.severalFiles && field !== "file" && { title: "files", class: "number", value: (g) => g.files },
        { title: "misplaced", class: "number", value: (g) => g.misplaced, cell: (g) => compact(g.misplaced) },
      ].filter(Boolean), {
        isCurrent: (g) => g.key === view.filters[field],
        onMove: (g, event) => setFilters({ [field]: g.key }, { replace: event.repeat }),
        onClick: (g) => toggleFilter(field, g.key),
        onEnter: (g) => toggleFilter(field, g.key),
      });
      let shownFor;
      return () => {
        const others = addressOf({ filters: { ...view.filters, [field]: "" } });
        if (others !== shownFor) table.show(groupBy(matching(view.filters, field), field).sort(worstGroupFirst));
        shownFor = others;
        table.reveal(table.rows.findIndex(table.isCurrent));
        table.mark();
      };
    },
  };
}

// listing is a tab with a table that no filter changes.
function listing(title, rows, fields) {
  return {
    title: `${title} (${count(rows.length)})`,
    applies: rows.length > 0,
    open(box) {
      new Table(box, fields.map((field, i) => ({ title: field, class: "text", value: (row) => row[i] }))).show(rows);
      return () => {};
    },
  };
}

// costs is a tab with the executions that are misplaced in a build's shipped code.
function costs(by) {
  const rows = report.costs?.[by] ?? [];
  return {
    title: `Cost by ${by}`,
    applies: rows.length > 0,
    open(box) {
      new Table(box, [
        { title: by, class: "name", value: (row) => row[0] },
        { title: "share", class: "number", value: (row) => row[1], cell: (row) => percent(row[1]) },
        { title: "misplaced", class: "number", value: (row) => row[2], cell: (row) => compact(row[2]) },
      ]).show(rows);
      return () => {};
    },
  };
}

const TABS = {
  "pass-cost": costs("pass"),
  "function-cost": costs("function"),
  "line-cost": costs("line"),
  cause: grouping("cause", "cause", (f) => f.causeText),
  file: grouping("file", "file", (f) => f.file),
  symbol: grouping("symbol", "function", (f) => `@${f.func}`),
  line: grouping("line", "line", (f) => f.line),
  pass: grouping("pass", "pass", (f) => f.pass),
  step: {
    title: "Steps",
    applies: report.steps.length > 1,
    open(box) {
      const chart = new Chart(box);
      return (shown) => chart.pointAt(view.filters.step ? Number(view.filters.step) : shown?.step);
    },
  },
  gone: listing("Gone", report.gone, ["verdict", "pass", "function", "site", "count"]),
  skipped: listing("Skipped", report.skipped, ["file", "reason"]),
  notes: listing("Notes", report.fileNotes.map((note) => [note]), ["note"]),
};

const overview = { name: null, update: null };

function startOverview() {
  const tabs = Object.entries(TABS).filter(([, tab]) => tab.applies);
  byId("overview").hidden = tabs.length === 0;
  byId("tabs").append(...tabs.map(([name, tab]) => button(tab.title, () => go({ by: name }, { replace: true, draft: isDraft }), { id: `by-${name}` })));
}

function renderOverview(shown) {
  const name = TABS[view.by]?.applies ? view.by : Object.keys(TABS).find((other) => TABS[other].applies);
  if (!name) return;
  if (name !== overview.name) Object.assign(overview, { name, update: TABS[name].open(byId("groups")) });
  for (const tab of byId("tabs").children) tab.setAttribute("aria-pressed", tab.id === `by-${name}`);
  overview.update(shown);
}
