// Chart draws the sites that are off after each step. Choosing a step filters the findings.
class Chart {
  constructor(box) {
    this.cursor = Number(view.filters.step) || 0;
    this.plot = html("div", {
      id: "chart", tabindex: 0, role: "slider", "aria-label": "Sites off after each step", "aria-valuemin": 0, "aria-valuemax": report.steps.length - 1,
    });
    this.reading = html("p", { id: "reading", class: "dim" });
    this.plot.onclick = () => this.choose();
    this.plot.onkeydown = (event) => this.key(event);
    box.replaceChildren(this.plot, this.reading);
    this.draw();
    new ResizeObserver(() => this.plot.isConnected && this.draw()).observe(this.plot);
  }

  draw() {
    const box = this.plot, steps = report.steps, last = Math.max(1, steps.length - 1);
    const left = 40, right = box.clientWidth - 8, top = 8, bottom = box.clientHeight - 18;
    const most = steps.reduce((n, step) => Math.max(n, step.off), 1);
    const x = (step) => left + ((right - left) * step) / (last + 1);
    const y = (off) => bottom - ((bottom - top) * off) / most;
    const ticks = (end) => {
      const unit = 10 ** Math.max(0, Math.floor(Math.log10(end / 4)));
      const gap = [1, 2, 5, 10].map((n) => n * unit).find((n) => end / n <= 5);
      return Array.from({ length: Math.floor(end / gap) + 1 }, (_, i) => i * gap);
    };
    const rises = steps.map((step, i) => (i > 0 && step.off !== steps[i - 1].off ? `H${x(i)}V${y(step.off)}` : ""));
    const curve = `M${left} ${y(steps[0].off)}${rises.join("")}H${right}`;
    const cursor = svg("path", { class: "cursor", d: `M0 ${top}V${bottom}` });
    box.replaceChildren(svg("svg", { width: box.clientWidth, height: box.clientHeight, "aria-hidden": true },
      svg("path", { class: "area", d: `${curve}V${bottom}H${left}z` }),
      ticks(most).map((n) => [svg("path", { class: "grid", d: `M${left} ${y(n)}H${right}` }), svg("text", { x: left - 6, y: y(n) + 4, "text-anchor": "end" }, compact(n))]),
      ticks(last).map((n) => svg("text", { x: x(n + 0.5), y: bottom + 14, "text-anchor": "middle" }, n ? compact(n) : "input")),
      svg("path", { class: "curve", d: curve }), cursor));
    this.placeCursor = () => cursor.setAttribute("transform", `translate(${x(this.cursor + 0.5)})`);
    // A pixel may hold many steps, so the pointer takes the one with the most findings.
    const stepAt = (px) => Math.max(0, Math.min(steps.length - 1, Math.floor(((px - left) / (right - left)) * (last + 1))));
    box.onpointermove = (event) => {
      const px = event.clientX - box.getBoundingClientRect().left;
      let best = stepAt(px);
      for (let i = stepAt(px - 2); i <= stepAt(px + 2); i++) if (steps[i].findings > steps[best].findings) best = i;
      this.pointAt(best);
    };
    this.pointAt(this.cursor);
  }

  pointAt(index) {
    const step = report.steps[index];
    if (!step) return;
    const text = `Step ${index}, ${step.pass}${step.func && ` on @${step.func}`}: ${plural(step.off, "site")} off, ${plural(step.findings, "finding")}`;
    this.cursor = index;
    this.placeCursor();
    fill(this.plot, { "aria-valuenow": index, "aria-valuetext": text }, []);
    this.reading.textContent = text;
  }

  choose() {
    toggleFilter("step", String(this.cursor));
  }

  key(event) {
    const to = {
      ArrowRight: () => report.steps.findIndex((step, i) => i > this.cursor && step.findings),
      ArrowLeft: () => report.steps.findLastIndex((step, i) => i < this.cursor && step.findings),
      Home: () => 0,
      End: () => report.steps.length - 1,
    }[event.key];
    if (to) this.pointAt(to());
    else if (event.key === "Enter" || event.key === " ") this.choose();
    else return;
    event.preventDefault();
  }
}
