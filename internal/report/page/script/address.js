// All that the reader has chosen is in the address: #ID?by=file&show=bugs. So it can be shared, and Back restores it.

function readAddress() {
  const [, id, query] = location.hash.match(/^#?([^?]*)\??(.*)$/s);
  const parameters = new URLSearchParams(query);
  const filters = Object.fromEntries([...parameters].filter(([name, value]) => Object.hasOwn(FILTERS, name) && value));
  return { id, by: parameters.get("by") ?? "", filters };
}

function addressOf({ id = "", by = "", filters = {} }) {
  const query = new URLSearchParams(Object.entries({ by, ...filters }).filter(([, value]) => value)).toString();
  return `#${id}${query && `?${query}`}`;
}

let view = readAddress();
// A draft is an entry of the history that only led to the next: a search, or a filter before a finding is opened.
let isDraft = false;

function go(change, { replace = false, draft = false } = {}) {
  const filters = Object.fromEntries(Object.entries(change.filters ?? view.filters).filter(([, value]) => value));
  const next = { ...view, ...change, filters };
  if (addressOf(next) === addressOf(view)) return;
  [view, isDraft] = [next, draft];
  try {
    history[replace ? "replaceState" : "pushState"](null, "", addressOf(view));
  } catch {
    // Some browsers limit how fast the history may change. The page still follows.
  }
  render();
}

const setFilters = (some, options) => go({ id: "", filters: { ...view.filters, ...some } }, { draft: true, ...options });
const toggleFilter = (name, value, options) => setFilters({ [name]: view.filters[name] === value ? "" : value }, options);

function followAddress() {
  [view, isDraft] = [readAddress(), false];
  render();
}
