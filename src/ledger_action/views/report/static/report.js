// The table of runs. Its filters live in the address, so a view can be linked to and Back returns to it.
// Text reaches the page only as text nodes; the Content-Security-Policy refuses any other way.
"use strict";

const PAGE_SIZE = 25;

const byId = (id) => document.getElementById(id);
const form = byId("filters");
const fold = (text) => text.toLowerCase().replaceAll("_", " ");
const number = (amount) => amount.toLocaleString("en");

const runs = JSON.parse(byId("rows").textContent).map(
  ([page, name, state, standing, connector, attempts, failures, updated, otherWords]) => ({
    page, name, state, standing, connector, attempts, failures, updated, otherWords,
  }),
);
// Made on the first search, so that a large table opens at once.
const wordsOf = (run) => (run.words ??= fold(`${run.name} ${run.state} ${run.connector} ${run.otherWords}`));
let page = 1;

function matching() {
  const { q, show, state, connector } = Object.fromEntries(new FormData(form));
  const terms = q.split(/\s+/).filter(Boolean).map(fold);
  return runs.filter(
    (run) =>
      (!show || run.standing === show) &&
      (!state || run.state === state) &&
      (!connector || run.connector === connector) &&
      terms.every((term) => wordsOf(run).includes(term)),
  );
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function rowOf(run) {
  const state = element("span", { className: `state ${run.standing}` }, fold(run.state));
  const flag = run.standing === "attention" ? [element("span", { className: "tag stalled" }, "Attention")] : [];
  return element(
    "tr",
    {},
    element("th", { scope: "row" }, element("a", { href: `runs/${run.page}.html` }, run.name)),
    element("td", {}, state, ...flag),
    element("td", { className: "connector" }, run.connector),
    element("td", { className: "count" }, number(run.attempts)),
    element("td", { className: run.failures ? "count failure" : "count muted" }, number(run.failures)),
    element("td", { className: "when" }, run.updated.slice(0, 16).replace("T", " ")),
  );
}

function render() {
  const found = matching();
  const lastPage = Math.max(1, Math.ceil(found.length / PAGE_SIZE));
  page = Math.min(Math.max(page, 1), lastPage);
  const first = (page - 1) * PAGE_SIZE;
  const shown = found.slice(first, first + PAGE_SIZE);
  document.querySelector(".runs tbody").replaceChildren(...shown.map(rowOf));
  byId("no-match").hidden = found.length > 0;
  byId("shown").textContent = found.length
    ? `${number(first + 1)}–${number(first + shown.length)} of ${number(found.length)}`
    : `0 of ${number(runs.length)}`;
  // A disabled button would drop the keyboard's focus.
  byId("previous").setAttribute("aria-disabled", page === 1);
  byId("next").setAttribute("aria-disabled", page === lastPage);
}

function goTo(wanted) {
  page = wanted;
  render();
  const view = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  if (page > 1) view.set("page", page);
  history.replaceState(null, "", `#${view.toString() || "runs"}`);
}

function followAddress() {
  const view = new URLSearchParams(location.hash.slice(1));
  for (const field of form.elements) {
    field.value = view.get(field.name) ?? "";
    if (field.selectedIndex < 0) field.value = "";
  }
  page = Number.parseInt(view.get("page"), 10) || 1;
  render();
  if (location.hash.includes("=") || view.has("runs")) {
    byId("runs").focus({ preventScroll: true });
    byId("runs").scrollIntoView();
  }
}

form.addEventListener("input", () => goTo(1));
form.addEventListener("submit", (event) => event.preventDefault());
byId("previous").addEventListener("click", () => goTo(page - 1));
byId("next").addEventListener("click", () => goTo(page + 1));
byId("clear").addEventListener("click", () => {
  form.reset();
  form.elements.q.focus();
  goTo(1);
});
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.ctrlKey && !event.metaKey && !form.contains(event.target)) {
    event.preventDefault();
    form.elements.q.focus();
  }
});
window.addEventListener("hashchange", followAddress);

byId("browser").hidden = false;
followAddress();
