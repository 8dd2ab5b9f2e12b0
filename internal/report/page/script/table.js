const PAGE_ROWS = 100;

// Table sorts its rows by any column, draws one page of them, and takes one tab stop.
// onMove is told of a row that the arrows reach, onClick of a click, and onEnter of that key.
class Table {
  constructor(box, columns, handlers = {}) {
    Object.assign(this, { columns, ...handlers, sortBy: null, rows: [], first: 0, body: html("tbody", {}), pager: html("p", { class: "pager" }) });
    this.heads = columns.map((column, i) => html("th", { scope: "col", class: column.class ?? "" }, button(column.title, () => this.sort(i))));
    this.frame = html("div", { class: "scroll" }, html("table", {}, html("thead", {}, html("tr", {}, this.heads)), this.body));
    this.body.onkeydown = (event) => this.key(event);
    box.replaceChildren(this.frame, this.pager);
  }

  // A third click on a heading goes back to the order that the rows came in.
  sort(column) {
    const firstWay = this.columns[column].class === "number" ? -1 : 1;
    if (this.sortBy !== column) [this.sortBy, this.way] = [column, firstWay];
    else if (this.way === firstWay) this.way = -firstWay;
    else this.sortBy = null;
    this.heads.forEach((head) => head.removeAttribute("aria-sort"));
    this.heads[this.sortBy]?.setAttribute("aria-sort", this.way < 0 ? "descending" : "ascending");
    this.show(this.unsorted);
  }

  show(rows) {
    const value = this.columns[this.sortBy]?.value;
    this.unsorted = rows;
    this.rows = value ? rows.toSorted((a, b) => this.way * compare(value(a), value(b))) : rows;
    this.turnTo(0);
  }

  turnTo(first) {
    const page = this.rows.slice(first, first + PAGE_ROWS), end = first + page.length;
    this.first = first;
    this.body.replaceChildren(...page.map((row) => {
      const cells = this.columns.map((column) => html("td", { class: column.class ?? "" }, column.cell ? column.cell(row) : String(column.value(row))));
      return Object.assign(html("tr", {}, cells), { onclick: (event) => this.onClick?.(row, event) });
    }));
    const turn = (text, to) => Object.assign(button(text, () => this.turnTo(to)), { disabled: to < 0 || to >= this.rows.length });
    this.pager.hidden = this.rows.length <= PAGE_ROWS;
    this.pager.replaceChildren(dim(`${count(first + 1)} to ${count(end)} of ${count(this.rows.length)}`), turn("Previous", first - PAGE_ROWS), turn("Next", end));
    this.frame.scrollTop = 0;
    this.mark();
  }

  mark() {
    const current = this.rows.slice(this.first, this.first + PAGE_ROWS).findIndex((row) => this.isCurrent?.(row));
    [...this.body.rows].forEach((line, i) => {
      line.tabIndex = i === Math.max(0, current) ? 0 : -1;
      line.setAttribute("aria-current", i === current);
    });
  }

  // reveal returns the element of a row, having brought it into the frame.
  reveal(index) {
    if (index < 0 || index >= this.rows.length) return null;
    const first = index - (index % PAGE_ROWS);
    if (first !== this.first) this.turnTo(first);
    const line = this.body.rows[index - first], inner = line.getBoundingClientRect(), outer = this.frame.getBoundingClientRect();
    if (inner.top < outer.top + this.heads[0].offsetHeight || inner.bottom > outer.bottom) centre(this.frame, line);
    return line;
  }

  move(index, event) {
    if (this.rows.length === 0) return;
    index = Math.max(0, Math.min(index, this.rows.length - 1));
    this.onMove?.(this.rows[index], event);
    this.reveal(index)?.focus({ preventScroll: true });
  }

  key(event) {
    const at = this.first + event.target.sectionRowIndex;
    const to = { ArrowDown: at + 1, ArrowUp: at - 1, PageDown: at + 20, PageUp: at - 20, Home: 0, End: Infinity }[event.key];
    if (to !== undefined) this.move(to, event);
    else if (event.key === "Enter" || event.key === " ") this.onEnter?.(this.rows[at], event);
    else return;
    event.preventDefault();
  }
}
