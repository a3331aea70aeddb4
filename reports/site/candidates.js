// Ties the list's controls to its rows, its address and the browser's history.
"use strict";

const ROWS_PER_PAGE = 50;
const byId = (id) => document.getElementById(id);
const counted = (count) => count.toLocaleString("en");
const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;

/** What the view leaves: its `rows` in order, and among them those `named` by the search and those left `open`. */
let shown;
/** The field being typed in. Its keystrokes make one step of the history. */
let typingIn = null;

/** Each filter in force, with its test, its words and the controls that hold it. Slips go into `notices`. */
function filtersInForce(named, notices) {
  const filters = [];
  const search = control("search");
  if (search.value.trim()) filters.push({ test: searchTest(search.value, named), words: `“${search.value.trim()}”`, held: [search] });
  for (const select of controls.filter((each) => Object.hasOwn(tags, each.name) && each.value)) {
    const words = `${labelOf(select)}: ${select.selectedOptions[0].text}`;
    filters.push({ test: tagTest(select.name, chosenTags(select.name, select.value)), words, held: [select] });
  }
  for (const { label, of, min, max } of limitGroups) {
    const [low, high] = [min, max].map((field) => limitIn(field, notices));
    if (!low && !high) continue;
    const [{ text, value, dataset }] = of.selectedOptions;
    const names = dataset.over ? JSON.parse(dataset.over) : [value];
    const test = limitTest(names, dataset.pick ?? "max", Number(low || -Infinity), Number(high || Infinity));
    const limits = low && high ? `${low} to ${high}` : low ? `≥ ${low}` : `≤ ${high}`;
    filters.push({ test, words: `${text} ${label} ${limits}`, held: [min, max] });
  }
  return filters;
}

function limitIn(field, notices) {
  const text = field.value.trim();
  const isSlip = Boolean(text) && !NUMBER.test(text);
  field.setAttribute("aria-invalid", isSlip);
  if (isSlip) notices.push(`${field.getAttribute("aria-label")}: “${text}” is not a number, so it is not applied.`);
  return isSlip ? "" : text;
}

function refresh(notices = []) {
  const named = rowsNamed(control("search").value);
  const filters = filtersInForce(named, notices);
  const { passed, undecided } = sift(filters.map((each) => each.test));
  const rows = control("undecided").checked ? passed.concat(undecided) : passed;
  const byColumn = position.sort ? comparison(position.sort, position.isDescending) : () => 0;
  rows.sort((a, b) => named.has(b) - named.has(a) || byColumn(a, b) || a - b);
  shown = { rows, named, open: new Set(undecided), pages: Math.ceil(rows.length / ROWS_PER_PAGE) || 1 };

  if (named.size && !named.has(rows[0])) notices.push(`${valueOf("candidate", [...named][0])} has that name or time, but the filters leave it out.`);
  for (const { names, link } of droppedNamed(control("search").value)) {
    notices.push(element("span", {}, element("a", { href: link }, names[0]), " is no longer a candidate: a revision dropped it."));
  }
  if (position.page > shown.pages) {
    notices.push(`The address asks for page ${position.page}, but this view ends at page ${shown.pages}.`);
    position.page = shown.pages;
  }
  byId("notices").replaceChildren(...notices.map((text) => element("p", {}, text)));
  byId("notices").hidden = !notices.length;
  drawFilters(filters);
  drawUndecided(undecided.length);
  drawRows();
}

function drawFilters(filters) {
  const button = (text, properties, cleared) => {
    const onclick = () => {
      for (const each of cleared) each.value = "";
      change({ page: 1 });
      table.parentElement.focus({ preventScroll: true });
    };
    return element("li", {}, element("button", { type: "button", onclick, ...properties }, text));
  };
  const buttons = filters.map(({ words, held }) => button(words, { title: "Remove this filter" }, held));
  if (filters.length > 1) buttons.push(button("Clear all", { className: "clear" }, filters.flatMap((each) => each.held)));
  byId("applied").replaceChildren(...buttons);
}

function drawUndecided(count) {
  const fate = control("undecided").checked ? "Included, in italics" : "Left out";
  byId("undecided").hidden = !count;
  byId("undecided").firstElementChild.textContent =
    `${fate}: ${counted(count)} for which a missing value or a bound leaves a filter undecided.`;
}

function drawRows(isWhole = false) {
  const { rows, named, open, pages } = shown;
  const start = (position.page - 1) * ROWS_PER_PAGE;
  const drawn = isWhole ? rows : rows.slice(start, start + ROWS_PER_PAGE);
  drawTable(drawn, (row) => `${named.has(row) ? "named" : ""} ${open.has(row) ? "open" : ""}`, control("figures").checked);

  const all = `${counted(everyRow.length)} candidate${everyRow.length === 1 ? "" : "s"}`;
  const part = drawn.length < rows.length && ` Showing ${counted(start + 1)} to ${counted(start + drawn.length)}.`;
  byId("count").replaceChildren(element("b", {}, rows.length < everyRow.length ? `${counted(rows.length)} of ${all}.` : `${all}.`), part || "");
  const members = rows.filter((row) => valueOf("in_catalogue", row));
  byId("members").textContent = members.length ? `${MEMBER_MARK} ${counted(members.length)} in the catalogue` : "";
  byId("pages").hidden = pages === 1;
  byId("pages").querySelector("span").textContent = `Page ${position.page} of ${pages}`;
  for (const button of byId("pages").querySelectorAll("button")) button.disabled = pageAfter(button) === position.page;
}

function pageAfter({ dataset: { turn } }) {
  const { page } = position;
  return { first: 1, previous: Math.max(page - 1, 1), next: Math.min(page + 1, shown.pages), last: shown.pages }[turn];
}

/** Shows a view that the reader has asked for, as a step that Back undoes. */
function change(moved, field = null) {
  Object.assign(position, moved);
  refresh();
  if (address() === (location.hash || "#")) return;
  history[field && field === typingIn ? "replaceState" : "pushState"](null, "", address());
  typingIn = field;
}

function followAddress() {
  typingIn = null;
  refresh(readAddress());
}

for (const each of controls) {
  const isTyped = ["text", "search"].includes(each.type);
  each.addEventListener(isTyped ? "input" : "change", () => change(each.name === "figures" ? {} : { page: 1 }, isTyped ? each : null));
  each.addEventListener("blur", () => (typingIn = null));
}
form.addEventListener("submit", (event) => event.preventDefault());

/** The page of the search's first result. A dropped event that it names comes before rows that only resemble it. */
function firstResult(search) {
  const [first] = shown.rows;
  const [dropped] = shown.named.has(first) ? [] : droppedNamed(search);
  return dropped?.link ?? valueOf("link", first);
}

control("search").addEventListener("keydown", ({ key, isComposing, target: { value } }) => {
  const link = key === "Enter" && !isComposing && value.trim() && firstResult(value);
  if (link) location.assign(link);
});

// A column sorts with its most telling values first, then the other way, and then by time again.
for (const heading of headings) {
  const { column, kind } = heading.dataset;
  const startsDescending = kind !== "far" && NUMERIC_KINDS.includes(kind);
  heading.addEventListener("click", () => {
    if (position.sort !== column) change({ sort: column, isDescending: startsDescending, page: 1 });
    else change({ sort: position.isDescending === startsDescending ? column : null, isDescending: !startsDescending, page: 1 });
  });
}

for (const button of byId("pages").querySelectorAll("button")) {
  button.addEventListener("click", () => {
    change({ page: pageAfter(button) });
    byId("count").scrollIntoView();
    table.parentElement.focus({ preventScroll: true });
  });
}

byId("download").addEventListener("click", () => {
  const href = URL.createObjectURL(new Blob([csvText(shown.rows)], { type: "text/csv" }));
  element("a", { href, download: "candidates.csv" }).click();
});

// A link within the page would put its own fragment in place of the view. It still makes its step of the history.
for (const link of document.querySelectorAll('a[href^="#"]')) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    history.pushState(null, "", location.href);
    byId(link.hash.slice(1)).scrollIntoView();
    byId(link.hash.slice(1)).focus();
  });
}

// Paper has no next page and no scroll bar, so it gets every row, in type small enough for every column.
addEventListener("beforeprint", () => {
  drawRows(true);
  table.style.width = "min-content";
  const ems = table.offsetWidth / parseFloat(getComputedStyle(table).fontSize);
  table.style.cssText = `--ems: ${ems}`;
});
addEventListener("afterprint", () => drawRows());
addEventListener("popstate", followAddress);

form.querySelector("details").open = matchMedia("(min-width: 40rem)").matches;
followAddress();
