// Draws rows into the table. Whatever came from a user goes in as text, never as markup.
"use strict";

const table = document.getElementById("candidates");
const NUMERIC_KINDS = ["number", "far", "beside"];
const LIST_TONES = new Map([["up-ranked", "up"], ["down-ranked", "down"], ["flagged", "flagged"], ["secure", "secure"]]);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

const MEMBER_MARK = "★";
const memberMark = () => element("span", { className: "member", role: "img", title: "In the catalogue" }, MEMBER_MARK);
const badge = (tone, text) => element("span", { className: `badge ${tone}` }, text);

function nameCell(_, row) {
  const [flag, others] = [valueOf("flag", row), valueOf("other_names", row)];
  return element(
    "th",
    { scope: "row" },
    element("a", { href: valueOf("link", row) }, valueOf("candidate", row)),
    valueOf("in_catalogue", row) && memberMark(),
    flag && element("sup", { title: flag }, "‡"),
    others && element("small", {}, `also ${others}`),
    valueOf("review", row) === "rejected" && element("div", {}, badge("rejected", "rejected")),
    valueOf("superevent_status", row) && element("div", {}, badge("rejected", "retracted")),
  );
}

function verdictCell(name, row) {
  const lists = tags.verdict.values[row].filter((each) => LIST_TONES.has(each));
  return element("td", {}, ...(lists.length ? lists.map((each) => badge(LIST_TONES.get(each), each)) : [valueOf(name, row)]));
}

function figureCell(name, row) {
  const { texts, tones, marks, otherwise } = columns[name];
  if (!texts[row]) return element("td", { className: "empty" }, otherwise ? valueOf(otherwise, row) : "–");
  return element("td", { className: tones?.[row] ?? "" }, texts[row], marks?.[row] && element("sup", {}, marks[row]));
}

const textCell = (name, row) => element("td", { className: valueOf(name, row) ? "" : "empty" }, valueOf(name, row) ?? "–");
// A line may break between two pipelines, and not at the hyphen within one.
const pipelinesCell = (_, row) =>
  element("td", {}, ...tags.pipeline.values[row].flatMap((each, place) => [place && ", ", element("span", {}, each)]));
const CELLS = { name: nameCell, verdict: verdictCell, text: textCell, pipelines: pipelinesCell };

/** Shows the headings of this view under their groups' titles, and returns how to make each cell of a row. */
function drawHeadings(showsEach) {
  const titles = [];
  const makers = [];
  for (const heading of headings) {
    const { column, kind, group, only } = heading.dataset;
    heading.hidden = only === (showsEach ? "summary" : "each");
    if (column === position.sort) heading.setAttribute("aria-sort", position.isDescending ? "descending" : "ascending");
    else heading.removeAttribute("aria-sort");
    if (heading.hidden) continue;
    // The names have a cell of their own above them, which stays in view as they do.
    const isFirst = titles.length < 2 || titles.at(-1).textContent !== group;
    if (isFirst) titles.push(group ? element("th", { scope: "colgroup" }, group) : element("td", {}));
    else titles.at(-1).colSpan += 1;
    const classes = [NUMERIC_KINDS.includes(kind) ? "number" : kind, ...(isFirst && titles.length > 1 ? ["first"] : [])];
    heading.className = classes.join(" ");
    makers.push((row) => {
      const cell = (CELLS[kind] ?? figureCell)(column, row);
      cell.classList.add(...classes);
      return cell;
    });
  }
  document.getElementById("groups").replaceChildren(...titles);
  return makers;
}

/** `classesOf` gives a row's classes. */
function drawTable(rows, classesOf, showsEach) {
  const makers = drawHeadings(showsEach);
  const body = document.createDocumentFragment();
  for (const row of rows) body.append(element("tr", { className: classesOf(row) }, ...makers.map((make) => make(row))));
  table.tBodies[0].replaceChildren(body);
}
