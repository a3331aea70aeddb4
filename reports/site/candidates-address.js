// The view lives in the form, and the address repeats it. An address may be older than the site, so what it asks for
// and cannot have is said.
"use strict";

const form = document.getElementById("filters");
const controls = [...form.elements].filter((control) => control.name);
const control = (name) => controls.find((each) => each.name === name);
const limitGroups = [...form.querySelectorAll("[data-limits]")].map(({ dataset: { limits, label } }) => ({
  name: limits,
  label,
  of: control(`${limits}_of`),
  min: control(`${limits}_min`),
  max: control(`${limits}_max`),
}));
const headings = [...document.querySelectorAll("#headings th")];
/** What the form does not hold. */
const position = { sort: null, isDescending: false, page: 1 };

/** Choices and columns as earlier sites spelt them. */
const FORMER_CHOICES = new Map([["verdict=agree", ["signal by both", "noise by both"]]]);
const FORMER_COLUMNS = new Map([
  ["release", ["release_name"]],
  ["data", ["run"]],
  ["far_per_year", ["best_far_per_year"]],
  ["p_astro", ["max_p_astro", "best_p_astro"]],
]);

const offers = (select, value) => [...select.options].some((option) => option.value === value);
const chosenTags = (name, value) => FORMER_CHOICES.get(`${name}=${value}`) ?? [value];
const labelOf = (select) => select.labels[0].firstChild.textContent.trim();

function address() {
  const state = new URLSearchParams([...new FormData(form)].filter(([, value]) => value.trim()));
  for (const { of, min, max } of limitGroups) if (!state.has(min.name) && !state.has(max.name)) state.delete(of.name);
  if (position.sort) {
    state.set("sort", position.sort);
    state.set("order", position.isDescending ? "desc" : "asc");
  }
  if (position.page > 1) state.set("page", position.page);
  return `#${state}`;
}

/** Sets the view, and returns a sentence for each thing that is not as the address asked. */
function readAddress() {
  const hash = location.hash.slice(1);
  const state = new URLSearchParams(document.getElementById(hash) ? "" : hash);
  const notices = [];
  const say = (text) => notices.push(text);
  for (const option of form.querySelectorAll("option.absent")) option.remove();
  form.reset();
  Object.assign(position, { sort: null, isDescending: state.get("order") === "desc", page: 1 });
  readFormerConfidence(state);
  for (const { label, of, min, max } of limitGroups) {
    if (!state.has(of.name) || offers(of, state.get(of.name))) continue;
    say(`This site has no “${state.get(of.name)}”, so the address's limits on ${label} are not applied.`);
    for (const each of [of, min, max]) state.delete(each.name);
  }
  const seen = new Set();
  for (const [name, value] of state) {
    if (value && (seen.has(name) || !apply(name, value, say))) say(`The address asks for “${name}=${value}”, which this site cannot apply.`);
    if (!value && !control(name)) say(`The address has “${name}”, which this site cannot apply.`);
    if (value) seen.add(name);
  }
  return notices;
}

/** `confidence=0.5` once meant that any model reaches it. */
function readFormerConfidence(state) {
  const of = control("confidence_of");
  if (!of || !state.get("confidence") || state.has("confidence_of")) return;
  state.set("confidence_of", of.options[of.length - 1].value);
  state.set("confidence_min", state.get("confidence"));
  state.delete("confidence");
}

/** Whether it could be applied. */
function apply(name, value, say) {
  const target = control(name);
  if (name === "order") return ["asc", "desc"].includes(value);
  if (name === "page") return /^[1-9]\d*$/.test(value) && (position.page = Number(value));
  if (name === "sort") {
    const isShown = (column) => headings.some((each) => each.dataset.column === column);
    return (position.sort = [value, ...(FORMER_COLUMNS.get(value) ?? [])].find(isShown) ?? null);
  }
  if (!target) return false;
  if (target.type === "checkbox") return (target.checked = value === target.value);
  if (Object.hasOwn(tags, name) && !offers(target, value)) target.value = nearestChoice(target, value, say);
  else target.value = value;
  return true;
}

/** For a choice that the site does not offer: the same release's revision, or else the choice itself, added. */
function nearestChoice(select, value, say) {
  const split = (label) => label.match(/^(.*?)(?:@(\d+))?$/s).slice(1);
  if (select.name === "release") {
    const [release, asked] = split(value);
    const held = [...select.options].map((option) => split(option.value)).filter(([name, number]) => number && name === release);
    const newest = Math.max(...held.map(([, number]) => number));
    if (held.length && asked) say(`The address was made for revision ${asked} of ${release}. These rows are from revision ${newest}, so they may differ.`);
    else if (held.length > 1) say(`This site holds several revisions of ${release}. These rows are from revision ${newest}.`);
    if (held.length) return `${release}@${newest}`;
  }
  const meant = chosenTags(select.name, value);
  const words = meant.join(" or ");
  select.add(Object.assign(new Option(words, value), { className: "absent" }));
  say(words === value ? `The address asks for “${labelOf(select)}: ${value}”, which no candidate on this site has.` : `“${value}” is now called ${words}.`);
  return value;
}
