"use strict";

// Plotly reads labels as markup.
const asText = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const dashed = (span) => ({ type: "line", layer: "below", line: { color: "grey", width: 1, dash: "dash" }, ...span });
const level = (y) => dashed({ xref: "paper", x0: 0, x1: 1, y0: y, y1: y });
const confidenceAxis = () => ({ title: { text: "Confidence" }, range: [-0.04, 1.04], zeroline: false });

const figures = {
  confidence: ({ title, series, thresholds: [pAstro, confidence] }) => ({
    data: series.map((each) => ({
      mode: "markers",
      x: each.p_astro.map(Number),
      y: each.confidence.map(Number),
      text: each.events.map(
        (event, i) => `${asText(event)}<br>${asText(each.name)}<br>confidence ${each.confidence[i]}`,
      ),
      customdata: each.links,
      hoverinfo: "text",
      marker: {
        color: each.colour,
        symbol: each.symbol,
        size: 8,
        line: { color: "black", width: each.significant.map((isSignificant) => (isSignificant ? 1.5 : 0)) },
      },
    })),
    layout: {
      title: { text: asText(title), font: { size: 15 } },
      showlegend: false,
      xaxis: { title: { text: "Maximum <i>p</i><sub>astro</sub>" }, range: [-0.04, 1.04], zeroline: false },
      yaxis: confidenceAxis(),
      shapes: [level(confidence), dashed({ yref: "paper", y0: 0, y1: 1, x0: pAstro, x1: pAstro })],
    },
  }),

  history: ({ steps, series, threshold }) => ({
    data: series.map((each, position) => ({
      name: asText(each.name),
      mode: "lines+markers",
      // Side by side, so that equal scores do not hide each other.
      x: each.steps.map((step) => step + (0.2 * (position + 0.5)) / series.length - 0.1),
      y: each.confidence.map(Number),
      text: each.labels.map((label, i) => `${asText(label)}<br>confidence ${each.confidence[i]}`),
      hoverinfo: "text",
      marker: { color: each.colour, symbol: each.symbol, size: 10 },
    })),
    layout: {
      showlegend: true,
      legend: { orientation: "h", y: 1.02, yanchor: "bottom" },
      xaxis: {
        tickvals: [...steps.keys()],
        ticktext: steps.map(asText),
        range: [-0.5, steps.length - 0.5],
        zeroline: false,
        automargin: true,
      },
      yaxis: { ...confidenceAxis(), title: { text: "Confidence or p_astro" } },
      shapes: [level(threshold)],
    },
  }),
};

for (const element of document.querySelectorAll("[data-plot]")) {
  const { data, layout } = figures[element.dataset.plot](JSON.parse(element.firstElementChild.textContent));
  // Dragging is left to the page, so that a phone can scroll past a plot.
  const common = { margin: { l: 50, r: 10, t: 35, b: 45 }, hovermode: "closest", dragmode: false };
  Plotly.newPlot(element, data, { ...common, ...layout }, { responsive: true, displayModeBar: false });
  element.on("plotly_click", ({ points: [point] }) => point.customdata && location.assign(point.customdata));
}

addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((each) => (each.open = true)));
