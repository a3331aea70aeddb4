// The candidates as columns of values: which rows a view leaves, in what order, and as CSV. A row is its number.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const { columns, tags } = data;
for (const column of [...Object.values(columns), ...Object.values(tags)]) {
  column.values ??= column.codes.map((code) => column.levels[code]);
}
const everyRow = [...columns.candidate.values.keys()];
const valueOf = (name, row) => columns[name].values[row];

function remembered(compute) {
  const known = new Map();
  return (key) => known.get(key) ?? known.set(key, compute(key)).get(key);
}

// A test gives true, false, or null where a bound or a missing value leaves the answer open.
const tagTest = (name, wanted) => (row) => tags[name].values[row]?.some((tag) => wanted.includes(tag)) ?? null;

/** By row, the least and the most that a figure can be, or null. */
const rangesOf = remembered((name) => {
  const { values, bounds } = columns[name];
  const ceiling = name.startsWith("far_") || name.startsWith("combined_far_") ? Infinity : 1;
  return values.map((stored, row) => {
    if (stored === null) return null;
    // A FAR of 2 a year is stored in hertz, and can come back as 2.0000000000000004.
    const value = ceiling === 1 ? stored : Number(stored.toPrecision(14));
    if (bounds[row] === "<") return [0, value * (1 - Number.EPSILON)];
    return bounds[row] === ">" ? [Math.min(value * (1 + Number.EPSILON), ceiling), ceiling] : [value, value];
  });
});

/** Whether the highest or the lowest of some columns, as `pick` says, is within the limits. */
function limitTest(names, pick, min, max) {
  const each = names.map(rangesOf);
  return (row) => {
    const given = each.map((ranges) => ranges[row]).filter(Boolean);
    if (!given.length) return null;
    const [least, most] = [0, 1].map((end) => Math[pick](...given.map((range) => range[end])));
    if (most < min || least > max || min > max) return false;
    return (least >= min && most <= max) || null;
  };
}

const SEARCHED = ["candidate", "other_names", "run", "observing", "pipelines", "verdict", "flag", "review"];
const TIME_MATCH_S = 1;
const folded = (text) => text.toLowerCase().replaceAll("\\_", "_");
const asName = (text) => folded(text).replace(/\s/g, "").replace(/^gw/, "");
const wordsOf = remembered((row) => folded([...SEARCHED.map((name) => valueOf(name, row)), tags.release.values[row]].join(" ")));
const namesOf = remembered((row) => [valueOf("candidate", row), ...(valueOf("other_names", row)?.split("; ") ?? [])].map(asName));

/** The GPS time in a text, which may be copied with what stands round it on an event's page. Else NaN. */
const asTime = (text) => Number(text.match(/^\s*(?:gps\s*)?(\d+(?:\.\d+)?)[\s.,]*$/i)?.[1]);
const isNear = (gpsTime, asked) => Math.abs(gpsTime - asked) <= TIME_MATCH_S;

/** The rows of the event that has exactly this name, or had, or else that of the event nearest to this time. */
function rowsNamed(search) {
  const [name, time] = [asName(search), asTime(search)];
  const named = name ? everyRow.filter((row) => namesOf(row).includes(name)) : [];
  if (named.length) return new Set(named);
  const distance = (row) => Math.abs(valueOf("gps_time", row) - time);
  const near = everyRow.filter((row) => isNear(valueOf("gps_time", row), time));
  return new Set(near.sort((a, b) => distance(a) - distance(b)).slice(0, 1));
}

const droppedNamed = (search) =>
  data.dropped.filter(({ names, gps_time: gpsTime }) => names.map(asName).includes(asName(search)) || isNear(gpsTime, asTime(search)));

function searchTest(search, named) {
  const words = folded(search).split(/\s+/).map((word) => [word, asTime(word)]);
  return (row) => {
    const gpsTime = valueOf("gps_time", row);
    // A time that is still being typed matches by its first digits.
    const matches = ([word, time]) => wordsOf(row).includes(word) || isNear(gpsTime, time) || `${gpsTime}`.startsWith(word);
    return named.has(row) || words.every(matches);
  };
}

/** The rows that pass every test, and those that fail none but are left open by some. */
function sift(tests) {
  const passed = [];
  const undecided = [];
  for (const row of everyRow) {
    const answers = tests.map((test) => test(row));
    if (!answers.includes(false)) (answers.includes(null) ? undecided : passed).push(row);
  }
  return { passed, undecided };
}

const SIDES = { "<": -1, ">": 1 };
const collator = new Intl.Collator("en", { numeric: true });

/** Compares two rows by a column. Empty cells come last in both directions. */
function comparison(name, isDescending) {
  const { values, bounds, otherwise } = columns[name];
  const side = (row) => SIDES[bounds[row]] ?? 0;
  const ascending = bounds ? (a, b) => values[a] - values[b] || side(a) - side(b) : (a, b) => collator.compare(values[a], values[b]);
  const amongEmpty = otherwise ? comparison(otherwise, false) : () => 0;
  return (a, b) => {
    if (values[a] === null || values[b] === null) return (values[a] === null) - (values[b] === null) || amongEmpty(a, b);
    return isDescending ? ascending(b, a) : ascending(a, b);
  };
}

function csvText(rows) {
  const fields = data.csv.flatMap((name) => {
    const { values, bounds, bound_name: boundName, csv_name: csvName = name } = columns[name];
    return boundName ? [[csvName, values], [boundName, bounds]] : [[csvName, values]];
  });
  const cell = (value) => {
    // As in the report's other files.
    if (typeof value === "boolean") return value ? "True" : "False";
    // The apostrophe keeps a spreadsheet from running text as a formula.
    return typeof value === "string" ? `"${value.replace(/^(?=[=+\-@\t\r])/, "'").replaceAll('"', '""')}"` : (value ?? "");
  };
  const lines = [fields.map(([name]) => name), ...rows.map((row) => fields.map(([, values]) => values[row]))];
  return lines.map((line) => `${line.map(cell).join(",")}\n`).join("");
}
