// Each verdict has a shape as well as a colour.
const VERDICTS = {
  behavior: { sign: "✖", meaning: "The step changed the program's output or exit status." },
  derivable: { sign: "●", meaning: "The right weights follow from the profile before the step." },
  impossible: { sign: "▲", meaning: "The profile before the step rules this claim out." },
  undetermined: { sign: "○", meaning: "Probably a fair guess; unknown is acceptable here." },
  inherited: { sign: "↳", meaning: "Fix the earlier finding first." },
};

// readIndex returns the findings worst first. See index.go for what it reads.
function readIndex() {
  const index = JSON.parse(byId("index").textContent);
  const findings = Array.from({ length: index.count }, (_, order) => ({ order }));
  for (const [field, values] of Object.entries(index.numbers)) values.forEach((value, i) => { findings[i][field] = value; });
  for (const [field, values] of Object.entries(index.texts)) values.forEach((value, i) => { findings[i][field] = index.names[value]; });
  const steps = index.steps.map(([pass, func, off]) => ({ pass: index.names[pass], func: index.names[func], off, findings: 0 }));
  for (const f of findings) {
    const local = f.site !== "entry" && (f.instruction?.startsWith("#") ? `${f.block} ${f.instruction}` : f.instruction || f.block);
    f.place = [f.func && `@${f.func}`, local && `%${local}`].filter(Boolean).join(" ");
    f.line = f.sourceFile && `${f.sourceFile}:${f.sourceLine}`;
    f.file = f.input || f.sourceFile;
    if (steps[f.step]) steps[f.step].findings++;
  }
  return { ...index, steps, findings, byID: new Map(findings.map((f) => [f.id, f])) };
}

const report = readIndex();

// A source line ends in a colon, so that a search for a.c:14 does not find a.c:140.
const searchText = (f) => (f.searchText ??= [
  f.id, f.cause, f.causeText, f.verdict, f.site, `@${f.func} @${f.symbol} %${f.block} %${f.instruction}`, f.input, `${f.line}:${f.sourceColumn}:`,
].join(" ").toLowerCase());

const SHOW = {
  bugs: { title: "Bugs", has: (f) => f.bug },
  ...Object.fromEntries(Object.keys(VERDICTS).map((verdict) => [verdict, { title: verdict, has: (f) => f.verdict === verdict && !f.waived }])),
  waived: { title: "waived", has: (f) => f.waived },
  all: { title: "All, waived too", has: () => true },
};

const EVIDENCE = {
  confirmed: { title: "confirmed", has: (f) => f.confirmed },
  unconfirmed: { title: "not confirmed", has: (f) => !f.confirmed },
  formula: { title: "with a formula", has: (f) => f.formula },
  twin: { title: "with a twin", has: (f) => f.twin },
};

const rulesOf = (f) => (f.rules ? f.rules.split(" ") : []);
const equals = (field) => (value) => (f) => f[field] === value;

// Each filter turns its value in the page's address into a test of a finding.
const FILTERS = {
  q: (text) => {
    const words = text.toLowerCase().split(/\s+/).map((word) => (/:\d+$/.test(word) ? `${word}:` : word));
    return (f) => words.every((word) => searchText(f).includes(word));
  },
  show: (value) => SHOW[value]?.has ?? (() => false),
  evidence: (value) => EVIDENCE[value]?.has ?? (() => false),
  rule: (name) => (f) => rulesOf(f).includes(name),
  new: () => (f) => f.isNew,
  step: (value) => (f) => f.step === Number(value),
  effect: equals("effect"), kind: equals("kind"), site: equals("site"), pass: equals("pass"), cause: equals("cause"),
  file: equals("file"), symbol: equals("symbol"), line: equals("line"), from: equals("from"),
};

// matching applies all filters but one. Waived findings come only when they are asked for, or change a build's code.
function matching(filters, except) {
  const tests = Object.entries(filters).filter(([name]) => name !== except).map(([name, value]) => FILTERS[name](value));
  if (!filters.show) tests.push((f) => !f.waived || f.effect === "code");
  return report.findings.filter((f) => tests.every((test) => test(f)));
}

// groupBy tallies findings by a field. A group's misplaced executions are those of its bugs, if it has any.
function groupBy(findings, field) {
  return [...Map.groupBy(findings.filter((f) => f[field]), (f) => f[field])].map(([key, all]) => {
    const bugs = all.filter((f) => f.bug), telling = bugs.length ? bugs : all;
    return {
      key, worst: all[0], bugs: bugs.length, others: all.length - bugs.length,
      files: new Set(telling.map((f) => f.file)).size, misplaced: sum(telling.map((f) => f.misplaced)),
    };
  });
}

// The counts of different tests have no common scale, so there a fault is as bad as it is widespread.
function worstGroupFirst(a, b) {
  if (report.costs) return a.worst.order - b.worst.order;
  const spread = report.bySpread ? b.files - a.files || b.bugs - a.bugs : 0;
  return a.worst.rank - b.worst.rank || spread || b.misplaced - a.misplaced;
}

const openChunks = new Map();

async function loadDetail(f) {
  if (!openChunks.has(f.chunk)) {
    const bytes = Uint8Array.from(atob(byId("chunks").content.children[f.chunk].textContent), (c) => c.charCodeAt(0));
    openChunks.set(f.chunk, new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json());
  }
  return (await openChunks.get(f.chunk))[f.at];
}
