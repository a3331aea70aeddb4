"use strict";

const RANGE = [-0.04, 1.04];
const MARGIN = { l: 48, r: 6, t: 8, b: 42, autoexpand: false };
const LABEL_SIZE = 10;
/** More names than this hide the marks, and take long to place. */
const MOST_NAMED = 40;

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const fontFamily = getComputedStyle(document.body).fontFamily;
// Plotly reads labels as markup.
const asText = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const P_ASTRO = "<i>p</i><sub>astro</sub>";

const axis = (text) => ({
  title: { text, standoff: 6 },
  range: RANGE,
  dtick: 0.2,
  zeroline: false,
  gridcolor: colour("panel"),
  linecolor: colour("rule"),
  mirror: true,
});
const rule = (span, dash = "dash") => ({ type: "line", line: { color: colour("ink"), width: 1, dash }, ...span });
const level = (y, dash) => rule({ xref: "paper", x0: 0, x1: 1, y0: y, y1: y }, dash);
const upright = (x) => rule({ yref: "paper", y0: 0, y1: 1, x0: x, x1: x });
const tint = (name, area) => ({ type: "rect", layer: "below", line: { width: 0 }, fillcolor: colour(name), opacity: 0.08, ...area });

const trace = ({ colour: fill, symbol }, marks, marker = {}) => ({
  mode: "markers",
  x: marks.map((mark) => mark.x),
  y: marks.map((mark) => mark.y),
  text: marks.map((mark) => [mark.name, mark.list, ...mark.figures].filter(Boolean).map(asText).join("<br>")),
  customdata: marks.map((mark) => mark.link),
  hoverinfo: "text",
  marker: { color: fill, symbol, size: 7, ...marker },
});
const scattered = (series) =>
  series.map((each) =>
    trace(each, each.marks, { line: { color: colour("ink"), width: each.marks.map((mark) => (mark.outlined ? 1 : 0)) } }),
  );

/** Where a label's near end may lie, in pixels from its mark, the closest first. On side 0 it is centred. */
const SPOTS = [[0, 0], ...[0, 7, 16, 28, 44, 64, 90].flatMap((dx) => [[1, dx], [-1, dx]])]
  .flatMap(([side, dx]) => Array.from({ length: 91 }, (_, n) => ({ side, dx, dy: 4 * (n - 45) })))
  .sort((a, b) => Math.hypot(a.dx, a.dy) - Math.hypot(b.dx, b.dy));
const overlap = (a, b) => Math.abs(a.x - b.x) < a.w + b.w && Math.abs(a.y - b.y) < a.h + b.h;

/** A label for each listed mark, at the nearest spot that is clear of the marks, the thresholds and the other labels. */
function labels(element, series, [xThreshold, yThreshold]) {
  const width = element.clientWidth - MARGIN.l - MARGIN.r;
  const height = element.clientHeight - MARGIN.t - MARGIN.b;
  const share = (value) => (value - RANGE[0]) / (RANGE[1] - RANGE[0]);
  const inPixels = (x, y) => ({ x: share(x) * width, y: (1 - share(y)) * height });
  const marks = series.flatMap((each) => each.marks).map((mark) => ({ mark, ...inPixels(mark.x, mark.y), w: 4, h: 4 }));
  const cross = inPixels(xThreshold, yThreshold);
  const listed = marks.filter(({ mark }) => mark.list).sort((a, b) => Math.abs(b.y - cross.y) - Math.abs(a.y - cross.y));
  const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font: `${LABEL_SIZE}px ${fontFamily}` });
  const [boxes, leaders] = [[], []];
  // Thousands of noise marks fall on a few pixels.
  const obstacles = [...new Map(marks.map((each) => [`${each.x >> 2},${each.y >> 2}`, each])).values()];
  obstacles.push({ ...cross, w: 1, h: height }, { ...cross, w: width, h: 1 });

  const annotations = [];
  for (const { mark, x, y } of listed.slice(0, MOST_NAMED)) {
    const [w, h] = [ruler.measureText(mark.name).width / 2 + 1, LABEL_SIZE / 2 + 1];
    const boxAt = ({ side, dx, dy }) => ({ x: x + side * (dx + w), y: y + dy, w, h });
    const leader = ({ side, dx, dy }) => {
      const length = Math.ceil(Math.hypot(dx, dy) / 4);
      return Array.from({ length }, (_, n) => ({ x: x + (side * dx * n) / length, y: y + (dy * n) / length, w: 0, h: 0 }));
    };
    const isClear = (box) =>
      box.x > w && box.x < width - w && box.y > h && box.y < height - h &&
      // A name across the threshold would suggest the other verdict.
      box.y < cross.y === y <= cross.y &&
      !boxes.some((other) => overlap(box, other)) && !obstacles.some((other) => overlap(box, other));
    const isTidy = (spot) => !leader(spot).some((dot) => boxes.some((other) => overlap(dot, other)));
    const isUncrossed = (box) => !leaders.some((dot) => overlap(box, dot));
    const spot =
      SPOTS.find((each) => isClear(boxAt(each)) && isUncrossed(boxAt(each)) && isTidy(each)) ??
      SPOTS.find((each) => isClear(boxAt(each)));
    if (!spot) continue;
    boxes.push(boxAt(spot));
    leaders.push(...leader(spot));
    annotations.push({
      text: asText(mark.name),
      x: mark.x,
      y: mark.y,
      ax: spot.side * spot.dx,
      ay: spot.dy,
      xanchor: ["right", "center", "left"][spot.side + 1],
      font: { size: LABEL_SIZE, color: colour(mark.list.replace("-ranked", "")) },
      borderpad: 0,
      arrowhead: 0,
      arrowwidth: 0.5,
      arrowcolor: colour("muted"),
      standoff: 3,
    });
  }
  Object.assign(element.nextElementSibling, {
    hidden: annotations.length === listed.length,
    textContent: `There is room to name ${annotations.length} of the ${listed.length} listed candidates.`,
  });
  return annotations;
}

const figures = {
  confidence: (element, { series, thresholds: [pAstro, confidence] }) => ({
    data: scattered(series),
    layout: {
      xaxis: axis(`Maximum ${P_ASTRO}`),
      yaxis: axis("Confidence"),
      shapes: [
        tint("up", { x0: RANGE[0], x1: pAstro, y0: confidence, y1: RANGE[1] }),
        tint("down", { x0: pAstro, x1: RANGE[1], y0: RANGE[0], y1: confidence }),
        level(confidence),
        upright(pAstro),
      ],
      annotations: labels(element, series, [pAstro, confidence]),
    },
  }),

  combined: (element, { series, threshold, secure }) => ({
    data: scattered(series),
    layout: {
      xaxis: axis(`Best ${P_ASTRO}`),
      yaxis: axis(`Combined ${P_ASTRO}`),
      shapes: [level(threshold), upright(threshold), ...(secure ? [level(secure, "dot")] : [])],
      annotations: labels(element, series, [threshold, threshold]),
    },
  }),

  history: (element, { steps, series, threshold }) => {
    const isRetracted = (mark) => mark.retracted;
    const tick = ({ name, retracted, retracted_versions: versions, reported }) =>
      [
        retracted ? `${asText(name)}<br>retracted` : reported ? `<b>${asText(name)}<br>this report</b>` : asText(name),
        ...versions.map((version) => `${asText(version)} retracted`),
      ].join("<br>");
    const every = Math.ceil(steps.length / (element.clientWidth / 45));
    const ticked = [...steps.keys()].filter((x) => x % every === 0 || steps[x].reported);
    return {
      data: series.flatMap((each, position) => {
        // Side by side, so that equal scores do not hide each other.
        const shifted = (marks) => marks.map((mark) => ({ ...mark, x: mark.x + (0.2 * (position + 0.5)) / series.length - 0.1 }));
        const standing = trace(each, shifted(each.marks.filter((mark) => !isRetracted(mark))), { size: 9 });
        // The line passes a retracted score by, so that it never ends on one.
        const retracted = trace(each, shifted(each.marks.filter(isRetracted)), { size: 9, symbol: `${each.symbol}-open` });
        const name = asText(each.name);
        return [{ ...standing, name, mode: "lines+markers" }, { ...retracted, name, showlegend: !standing.x.length }];
      }),
      layout: {
        showlegend: true,
        margin: { ...MARGIN, autoexpand: true },
        legend: { orientation: "h", y: 1.02, yanchor: "bottom" },
        xaxis: { ...axis(""), tickvals: ticked, ticktext: ticked.map((x) => tick(steps[x])), range: [-0.5, steps.length - 0.5], showgrid: false, automargin: true },
        yaxis: axis(`Confidence or ${P_ASTRO}`),
        shapes: [
          level(threshold),
          ...steps.flatMap((step, x) => (step.retracted ? [tint("rejected", { yref: "paper", y0: 0, y1: 1, x0: x - 0.5, x1: x + 0.5 })] : [])),
        ],
      },
    };
  },
};

for (const element of document.querySelectorAll("[data-plot]")) {
  const content = JSON.parse(element.firstElementChild.textContent);
  let drawnFor;
  const draw = () => {
    const state = [element.clientWidth, element.clientHeight, colour("ink")].join();
    if (state === drawnFor) return;
    drawnFor = state;
    const { data, layout } = figures[element.dataset.plot](element, content);
    const common = {
      width: element.clientWidth,
      height: element.clientHeight,
      margin: { ...MARGIN },
      font: { family: fontFamily, size: 11, color: colour("muted") },
      paper_bgcolor: "rgba(0,0,0,0)",
      plot_bgcolor: "rgba(0,0,0,0)",
      showlegend: false,
      hovermode: "closest",
      hoverlabel: { bgcolor: colour("paper"), bordercolor: colour("muted"), font: { family: fontFamily, color: colour("ink") } },
      // Dragging is left to the page, so that a phone can scroll past a plot.
      dragmode: false,
    };
    Plotly.react(element, data, { ...common, ...layout }, { displayModeBar: false });
  };
  draw();
  element.on("plotly_click", ({ points: [point] }) => point.customdata && location.assign(point.customdata));
  // The labels' places depend on the size, and the colours on the theme. Paper changes both.
  new ResizeObserver(draw).observe(element);
  for (const query of ["print", "(prefers-color-scheme: dark)"]) matchMedia(query).addEventListener("change", draw);
}

addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((each) => (each.open = true)));
