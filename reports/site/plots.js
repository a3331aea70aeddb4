// Draws the overview's plots, and that of an event's history.
"use strict";

const RANGE = [-0.04, 1.04];
const MARGIN = { l: 48, r: 6, t: 8, b: 42, autoexpand: false };
/** A click further than this from any mark opens nothing. */
const REACH_PX = 8;

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const fontFamily = getComputedStyle(document.body).fontFamily;
// Plotly reads labels as markup.
const asText = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const P_ASTRO = "<i>p</i><sub>astro</sub>";

const axis = (text) => ({
  title: { text, standoff: 6 },
  range: RANGE,
  nticks: 7,
  zeroline: false,
  gridcolor: colour("panel"),
  linecolor: colour("rule"),
  mirror: true,
});
const rule = (span, dash = "dash") => ({ type: "line", line: { color: colour("ink"), width: 1, dash }, ...span });
const level = (y, dash) => rule({ xref: "paper", x0: 0, x1: 1, y0: y, y1: y }, dash);
const upright = (x) => rule({ yref: "paper", y0: 0, y1: 1, x0: x, x1: x });
const tint = (name, area) => ({ type: "rect", layer: "below", line: { width: 0 }, fillcolor: colour(name), opacity: 0.08, ...area });

const description = (mark) => [mark.name, mark.list, ...mark.figures].filter(Boolean);
const trace = ({ colour: fill, symbol }, marks, marker = {}) => ({
  mode: "markers",
  x: marks.map((mark) => mark.x),
  y: marks.map((mark) => mark.y),
  text: marks.map((mark) => description(mark).map(asText).join("<br>")),
  customdata: marks.map((mark) => mark.link),
  hoverinfo: "text",
  marker: { color: fill, symbol, size: 7, ...marker },
});
const scattered = (series) =>
  series.map((each) =>
    trace(each, each.marks, { line: { color: colour("ink"), width: each.marks.map((mark) => (mark.outlined ? 1 : 0)) } }),
  );

/** By kind, a plot's `data` and `layout`. One that names its marks also gives the `cross` of its thresholds. */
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
    },
    cross: [pAstro, confidence],
  }),

  combined: (element, { series, threshold, secure }) => ({
    data: scattered(series),
    layout: {
      xaxis: axis(`Best ${P_ASTRO}`),
      yaxis: axis(`Combined ${P_ASTRO}`),
      shapes: [level(threshold), upright(threshold), ...(secure ? [level(secure, "dot")] : [])],
    },
    cross: [threshold, threshold],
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
  const figure = () => figures[element.dataset.plot](element, content);
  const { layout: whole, cross } = figure();
  const name = () => cross && drawNames(element, content.series, cross, zoom);
  const zoom = new Zoom(element, [whole.xaxis.range, whole.yaxis.range], name);
  let drawnFor;
  const draw = () => {
    const state = [element.clientWidth, element.clientHeight, colour("ink")].join();
    if (state === drawnFor) return;
    drawnFor = state;
    const { data, layout } = figure();
    const common = {
      width: element.clientWidth,
      height: element.clientHeight,
      margin: { ...MARGIN },
      font: { family: fontFamily, size: 11, color: colour("muted") },
      paper_bgcolor: "rgba(0,0,0,0)",
      plot_bgcolor: "rgba(0,0,0,0)",
      showlegend: false,
      hovermode: "closest",
      hoverdistance: REACH_PX,
      hoverlabel: { bgcolor: colour("paper"), bordercolor: colour("muted"), font: { family: fontFamily, color: colour("ink") } },
    };
    const config = { displayModeBar: false, showTips: false, showAxisDragHandles: false, doubleClick: false };
    Plotly.react(element, data, zoom.applied({ ...common, ...layout }), config);
    name();
  };
  draw();
  zoom.listen();
  // Plotly takes a swipe that scrolls the page for a click on the mark where it began.
  let isScrolling = false;
  element.addEventListener("pointerdown", () => (isScrolling = false));
  element.addEventListener("pointercancel", () => (isScrolling = true));
  element.on("plotly_click", ({ points: [point] }) => !isScrolling && point.customdata && location.assign(point.customdata));
  // The names' places depend on the size, and the colours on the theme. Paper changes both.
  new ResizeObserver(draw).observe(element);
  for (const query of ["print", "(prefers-color-scheme: dark)"]) matchMedia(query).addEventListener("change", draw);
}

addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((each) => (each.open = true)));
