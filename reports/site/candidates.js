"use strict";

const { models, trained_on: trainedOn, rows } = JSON.parse(document.getElementById("data").textContent);
const form = document.getElementById("filters");
const filterNames = [...new FormData(form).keys()];

const asHtml = (text) => Object.assign(document.createElement("span"), { textContent: text }).innerHTML;
const textColumn = (name, display = (row) => asHtml(row[name] ?? "–")) => ({
  name,
  type: "string",
  data: (row, use) => (use === "display" ? display(row) : (row[name] ?? "")),
});
// A number comes as [value, its printed form, its bound].
const numberColumn = (name, pick) => ({
  name,
  type: "num",
  orderSequence: name.endsWith("far_per_year") ? ["asc", "desc"] : ["desc", "asc"],
  data: (row, use) => (use === "display" ? asHtml(pick(row)?.[1] ?? "–") : (pick(row)?.[0] ?? -1)),
});
const columns = [
  textColumn("candidate", (row) => `<a href="${row.link}">${asHtml(row.candidate)}</a>${row.flag ? "‡" : ""}`),
  ...["release", "data", "pipelines"].map((name) => textColumn(name)),
  ...["far_per_year", "p_astro", "combined_far_per_year", "combined_p_astro"].map((name) => numberColumn(name, (row) => row[name])),
  ...models.map((model, i) => numberColumn(`confidence_${model}`, (row) => row.confidence[i])),
  ...["verdict", "review"].map((name) => textColumn(name)),
];

function matches(row, { search, release, pipeline, verdict, confidence }) {
  const text = [row.candidate, row.release, row.data, row.pipelines, row.verdict, row.flag, row.review, row.gps_time];
  const haystack = text.join(" ").toLowerCase();
  return (
    search.toLowerCase().split(/\s+/).every((word) => haystack.includes(word)) &&
    (!release || row.release === release) &&
    (!pipeline || row.pipelines.split(" + ").includes(pipeline)) &&
    (!verdict || row.verdict.split(", ").includes(verdict)) &&
    (!confidence || row.confidence.some((each) => each && each[0] >= Number(confidence)))
  );
}

function csvText(chosen) {
  const record = (row) => ({
    candidate: row.candidate,
    gps_time: row.gps_time,
    release: row.release,
    data: row.data,
    pipelines: row.pipelines,
    far_bound: row.far_per_year[2],
    far_per_year: row.far_per_year[0],
    p_astro_bound: row.p_astro?.[2],
    p_astro: row.p_astro?.[0],
    ...Object.fromEntries(models.map((model, i) => [`confidence_${model}`, row.confidence[i]?.[0]])),
    verdict: row.verdict,
    flag: row.flag,
    review: row.review,
    trained_on: trainedOn,
    combined_far_per_year: row.combined_far_per_year?.[0],
    combined_p_astro: row.combined_p_astro?.[0],
    combined_far_bound: row.combined_far_per_year?.[2],
    combined_p_astro_bound: row.combined_p_astro?.[2],
  });
  // The apostrophe keeps a spreadsheet from running text as a formula.
  const cell = (value) =>
    typeof value === "string" ? `"${value.replace(/^(?=[=+\-@\t\r])/, "'").replaceAll('"', '""')}"` : (value ?? "");
  const lines = [Object.keys(record(rows[0])), ...chosen.map((row) => Object.values(record(row)))];
  return lines.map((line) => `${line.map(cell).join(",")}\n`).join("");
}

dataTablesModule.then(({ jQuery }) => {
  const table = new jQuery.fn.dataTable("#candidates", {
    data: rows,
    columns,
    order: [],
    pageLength: 50,
    orderMulti: false,
    autoWidth: false,
    layout: { topStart: "info", topEnd: null, bottomStart: "paging", bottomEnd: null },
    language: { entries: { _: "candidates", 1: "candidate" } },
  });

  function applyFilters() {
    const filters = Object.fromEntries(new FormData(form));
    table.search.fixed("filters", (_, row) => matches(row, filters)).draw();
  }

  function readAddress() {
    const state = new URLSearchParams(location.hash.slice(1));
    for (const name of filterNames) form.elements[name].value = state.get(name) ?? "";
    const sorted = columns.findIndex((column) => column.name === state.get("sort"));
    table.order(sorted < 0 ? [] : [[sorted, state.get("order") === "desc" ? "desc" : "asc"]]);
    applyFilters();
    table.page(Math.min(Math.max(Number(state.get("page")) || 1, 1), table.page.info().pages || 1) - 1).draw("page");
  }

  function writeAddress() {
    const state = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
    const [[sorted, direction] = []] = table.order();
    if (direction) {
      state.set("sort", columns[sorted].name);
      state.set("order", direction);
    }
    if (table.page()) state.set("page", table.page() + 1);
    history.replaceState(null, "", `#${state}`);
  }

  readAddress();
  table.on("draw", writeAddress);
  addEventListener("hashchange", () => location.hash === "#content" || readAddress());
  // Paper has no next page to turn to, so it gets every row that the filters leave.
  addEventListener("beforeprint", () => {
    const { length, page } = table.page.info();
    table.page.len(-1).draw();
    addEventListener("afterprint", () => table.page.len(length).page(page).draw(false), { once: true });
  });
  form.addEventListener("input", applyFilters);
  form.addEventListener("submit", (event) => event.preventDefault());
  document.getElementById("download").addEventListener("click", () => {
    const text = csvText(table.rows({ search: "applied" }).data().toArray());
    const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
    Object.assign(document.createElement("a"), { href, download: "candidates.csv" }).click();
  });
});
