const MAX_ARMS = 12;

// link keeps the overview's tab when it is followed here, and is an ordinary address when it is copied.
function link(text, { id = "", filters = {} }) {
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go({ id, filters });
  };
  return Object.assign(html("a", { href: addressOf({ id, filters }) }, text), { onclick });
}

const verdictBadge = (f, text = f.verdict) =>
  html("span", { class: f.bug ? "bug" : "" }, html("span", { "aria-hidden": true }, VERDICTS[f.verdict]?.sign, " "), text);
const marks = (f) => [f.isNew && "new", f.claimedCold && "claimed cold", f.confirmed && "confirmed", f.formula && "formula", f.twin && "twin", f.waived && "waived"].filter(Boolean);

let wanted;

// showDetail draws a finding or, if it is given a string, says that.
async function showDetail(f) {
  if (f === wanted) return;
  wanted = f;
  const box = byId("finding"), isMessage = typeof f === "string";
  const detail = !isMessage && await loadDetail(f);
  if (wanted !== f) return;
  const parts = isMessage ? html("p", { class: "note", role: "alert" }, f) :
    [headline, cost, armsTable, derivation, formula, twin, relatives, difference, pictures, commands, rules].map((part) => part(f, detail));
  box.replaceChildren();
  fill(box, {}, [parts]);
  byId("detail").dataset.id = f.id ?? "";
  showSite();
}

function showSite() {
  const pane = byId("detail"), line = pane.querySelector(".diff .site");
  pane.scrollTop = 0;
  for (const block of pane.querySelectorAll(".cfg .focus")) centre(block.closest(".scroll"), block);
  if (!line) return;
  // In a low window only the top of the difference shows, so the line goes to the middle of that.
  const frame = line.parentElement;
  frame.style.paddingBottom = "";
  const box = frame.getBoundingClientRect();
  const showing = Math.min(box.height, Math.max(2 * line.offsetHeight, pane.getBoundingClientRect().bottom - box.top));
  frame.style.paddingBottom = `${box.height - showing + 4}px`;
  centre(frame, line, showing);
}

function headline(f, { text }) {
  const claim = { missing: "no claim" }[f.kind] ?? `${/^[aeiou]/.test(f.kind) ? "an" : "a"} ${f.kind} claim`;
  const who = f.step ? `${f.pass} (step ${f.step})` : "The input", isBehavior = f.verdict === "behavior";
  const site = `the ${{ block: "frequency", trips: "estimated trip count", targets: "profile of targets", sizes: "profile of sizes" }[f.site] ?? f.site} ${f.site === "entry" ? "of" : "at"} ${f.place}`;
  return [
    html("h2", {}, isBehavior ? `${who} changed the program's behaviour` : `${who} ${f.step ? "left" : "has"} ${claim} on ${site}`),
    html("p", { class: "dim" }, dotted(
      link(`finding ${f.id}`, { id: f.id }),
      f.input && link(f.input, { filters: { file: f.input } }),
      f.line && link(f.line, { filters: { line: f.line } }),
      !isBehavior && `${count(f.misplaced)} misplaced`,
      f.symbol !== f.func && html("code", {}, f.symbol))),
    text && html("p", {}, html("code", {}, f.site !== "entry" && dim(`%${f.block}: `), text)),
  ];
}

const cost = (_, { effect, advice }) => advice && html("p", { id: "cost", class: "note" }, effect && `In the build, ${effect}.\n`, `To do: ${advice}`);

function sharesOf(values) {
  const total = sum(values);
  return values.map((n) => (total ? n / total : 1 / values.length));
}

// armTable lists the arms with the largest shares. A site with one arm has a count, and no share.
function armTable(arms, columns) {
  const all = arms.map((_, i) => i);
  const weight = all.map((i) => sum(columns.map((c) => c.shares?.[i] ?? 0)));
  const listed = all.toSorted((a, b) => weight[b] - weight[a]).slice(0, MAX_ARMS).sort((a, b) => a - b);
  return html("div", { class: "arms" }, html("table", {},
    html("tr", {}, html("th", { scope: "col" }, "arm"), columns.map((c) => html("th", { scope: "col", class: c.class }, c.title))),
    listed.map((i) => html("tr", {}, html("td", {}, arms[i]), columns.map((c) => html("td", { class: c.class }, c.cell(i)))))),
  all.length > listed.length && html("p", { class: "dim" }, `and ${plural(all.length - listed.length, "more arm")}`));
}

const countColumn = (title, values) => values && { title, class: "number", cell: (i) => count(values[i]) };

function shareColumn(title, values) {
  if (!values || values.length === 1) return countColumn(title, values);
  const shares = sharesOf(values);
  const bar = (share) => html("span", { class: "bar", "aria-hidden": true }, html("span", { style: `width:${100 * share}%` }));
  return { title, class: "number", shares, cell: (i) => [percent(shares[i]), bar(shares[i])] };
}

function armsTable(f, { arms = [], claimed, measured, derived, bounds }) {
  const areCounts = arms.length === 1 || f.site === "targets" || f.site === "sizes";
  const bound = areCounts ? compact : percent, column = areCounts ? countColumn : shareColumn;
  const columns = [
    column("claimed", claimed), column("measured", measured), !areCounts && countColumn("count", measured), column("derived", derived),
    !derived && bounds && { title: "bounds", class: "number", cell: (i) => bounds[i] && `${bound(bounds[i].low)} to ${bound(bounds[i].high)}` },
  ].filter(Boolean);
  return columns.length > 0 && armTable(arms, columns);
}

function derivation(f, { derived, because, crosses }) {
  const verdict = f.verdict + (derived && derived.length <= MAX_ARMS ? ` as ${derived.join(":")}` : "");
  const meaning = f.step ? VERDICTS[f.verdict]?.meaning : "No pass is to blame.";
  return [
    html("p", {}, verdictBadge(f, verdict), because && `: ${because}`),
    html("p", { class: "dim" }, meaning, f.confirmed ? " An execution confirmed it." : ""),
    crosses && html("p", { class: "note" }, `Moreover, ${crosses}.`),
    f.waived && html("p", { class: "note" }, `Waived: ${f.waived}.`),
  ];
}

const formula = (_, { arms, formula: weights }) => weights && html("div", { id: "formula" },
  html("h3", {}, "Formula", dim(" the right weights for any profile, from the counts before the step")),
  armTable(arms, [{ title: "weight", class: "text", cell: (i) => html("code", {}, weights[i]) }]));

const twin = (f, { arms, twins = [] }) => f.twin && html("div", { id: "twin" },
  html("h3", {}, "Twin", dim(" two runs with one profile before the step, which no one claim fits")),
  twins.length > 0 && armTable(arms, twins.flatMap((counts, i) => [shareColumn(`run ${i + 1}`, counts), arms.length > 1 && countColumn("count", counts)]).filter(Boolean)));

function relatives(f) {
  const earlier = report.byID.get(f.from), later = report.findings.filter((other) => other.from === f.id).length;
  const kin = report.findings.filter((other) => other.cause === f.cause && Boolean(other.waived) === Boolean(f.waived));
  const example = kin.find((other) => other.isExample), filters = { cause: f.cause, show: f.waived && "waived" };
  return [
    earlier && html("p", { id: "earlier" }, "It comes from ", link(`finding ${earlier.id}`, { id: earlier.id }), `: ${earlier.pass} (step ${earlier.step}) at ${earlier.place}.`),
    later > 0 && html("p", { id: "later" }, link(plural(later, "later finding"), { filters: { from: f.id, show: "all" } }), later === 1 ? " inherits from it." : " inherit from it."),
    f.cause && html("p", { id: "cause" }, html("strong", {}, "Cause "), dotted(
      f.causeText, link(plural(kin.length, "finding"), { filters }),
      kin.length > 1 && example && (example === f ? "this is the smallest example" : link("smallest example", { id: example.id, filters })))),
  ];
}

function difference(f, { diff, line, changed, before }) {
  if (!diff) return null;
  const remark = f.step === 0 ? "" : !before ? " the step made this function" : changed ? "" : " the step did not change this function";
  const lines = diff.map((text, i) => {
    if (text[0] === "@") return html("span", { class: "gap" }, `⋯ ${text.slice(1)}`);
    if (f.step === 0) text = ` ${text.slice(1)}`;
    const [code, claim] = text.split("\t");
    const kind = { "+": "added", "-": "removed" }[text[0]] ?? "";
    return html("span", { class: `${kind} ${i === line ? "site" : ""}` }, code, claim && ["  ", html("span", { class: "claim" }, claim)]);
  });
  const frame = html("pre", { class: "diff scroll", tabindex: 0, role: "group", "aria-label": "IR difference" }, lines);
  const jump = button("Go to the site", () => {
    centre(frame, lines[line]);
    frame.scrollIntoView({ block: "nearest" });
  }, { id: "jump" });
  return [html("h3", {}, jump, f.step ? "IR difference" : "IR", dim(remark)), frame];
}

function pictures(f, { before, after, blocks, limit }) {
  if (!after) return limit === 0 && html("p", { class: "note" }, "This finding's IR and pictures were left out to keep the page small. Check its file or function alone to see them.");
  const picture = (title, markup, size) => {
    const frame = html("div", { class: "scroll", tabindex: 0, role: "group", "aria-label": title });
    frame.innerHTML = markup;
    return html("div", {}, html("h3", {}, title, dim(size > limit ? ` near the site, of ${count(size)} blocks` : "")), frame);
  };
  return html("div", { class: "pictures" }, f.step > 0 && before && picture("Before", before, blocks[0]), picture(f.step ? "After" : "Input", after, blocks[1]));
}

function copiable(id, title, text) {
  const line = html("pre", {}, text);
  const copy = button("Copy", async () => {
    getSelection().selectAllChildren(line);
    try {
      await navigator.clipboard.writeText(text);
      copy.textContent = "Copied";
    } catch {
      copy.textContent = "Selected";
    }
  }, { "aria-live": "polite" });
  return [html("h3", {}, title), html("div", { id, class: "command" }, line, copy)];
}

const commands = (_, { command, pipeline }) => [
  command && copiable("reduce", "Reduce it", command),
  pipeline && copiable("replay", "The step, as flags of opt", pipeline),
];

const rules = (f) => f.rules && [
  html("h3", {}, "Rules", dim(" that its bounds rest on")),
  html("p", { id: "rules" }, dotted(rulesOf(f).map((name) => link(name, { filters: { rule: name } })))),
];
