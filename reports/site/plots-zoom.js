// Zooming a plot and moving about in it, by mouse, by touch and by keyboard.
"use strict";

const NARROWEST_SHARE = 1e-6;
/** By key, how far it moves the view along x and y, as shares of the view. */
const MOVES = new Map([["ArrowLeft", [-0.25, 0]], ["ArrowRight", [0.25, 0]], ["ArrowDown", [0, -0.25]], ["ArrowUp", [0, 0.25]]]);

/** The `ranges` of x and y that a plot shows, within the `whole` ones. `onChange` is called when they change. */
class Zoom {
  constructor(element, whole, onChange) {
    Object.assign(this, { element, whole, onChange, ranges: whole });
  }

  get isZoomed() {
    return this.ranges.join() !== this.whole.join();
  }

  /** A finger scrolls the page past a whole plot, and moves a zoomed one. */
  get dragmode() {
    return matchMedia("(pointer: coarse)").matches ? this.isZoomed && "pan" : "zoom";
  }

  /** A layout that shows this view. Plotly writes into the ranges that it is given. */
  applied(layout) {
    const [x, y] = this.ranges.map((range) => [...range]);
    return { ...layout, dragmode: this.dragmode, xaxis: { ...layout.xaxis, range: x }, yaxis: { ...layout.yaxis, range: y } };
  }

  /** Shows the nearest to these ranges that lies within the whole. */
  show(ranges) {
    this.ranges = ranges.map(([low, high], axis) => {
      const [least, most] = this.whole[axis];
      const width = Math.max(high - low, (most - least) * NARROWEST_SHARE);
      const start = Math.min(Math.max(low, least), most - width);
      return width > (most - least) * (1 - NARROWEST_SHARE) ? [least, most] : [start, start + width];
    });
    Plotly.react(this.element, this.element.data, this.applied(this.element.layout));
    this.element.classList.remove("dragged");
    this.onChange();
  }

  /** Scales the view about its middle, and moves it. */
  adjust(scale, move = [0, 0]) {
    this.show(
      this.ranges.map(([low, high], axis) => {
        const [middle, half] = [(low + high) / 2 + move[axis] * (high - low), (scale * (high - low)) / 2];
        return [middle - half, middle + half];
      }),
    );
  }

  /** Adds the buttons, and follows the reader's dragging. The plot must have been drawn. */
  listen() {
    const { element } = this;
    const button = (textContent, ariaLabel, onclick) =>
      Object.assign(document.createElement("button"), { type: "button", textContent, ariaLabel, title: ariaLabel, onclick });
    const buttons = Object.assign(document.createElement("div"), { className: "zoom" });
    buttons.append(
      button("+", "Zoom in. The arrow keys then move the view.", () => this.adjust(1 / 2)),
      button("−", "Zoom out", () => this.adjust(2)),
      button("Reset", "Reset the zoom", () => this.show(this.whole)),
    );
    buttons.addEventListener("keydown", (event) => {
      if (!this.isZoomed || !MOVES.has(event.key) || event.altKey || event.metaKey) return;
      event.preventDefault();
      this.adjust(1, MOVES.get(event.key));
    });
    element.before(buttons);
    element.on("plotly_relayouting", () => element.classList.toggle("dragged", this.dragmode === "pan"));
    element.on("plotly_relayout", () => this.show([element.layout.xaxis.range, element.layout.yaxis.range]));
    element.on("plotly_doubleclick", () => this.show(this.whole));
  }
}
