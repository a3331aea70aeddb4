// The names in a plot. They are the page's own links, laid over it, since Plotly makes no link to a file.
"use strict";

const NAME_SIZE_PX = 10;
/** More names than this hide the marks, and take long to place. */
const MOST_NAMED = 40;

/** Where a name's near end may lie, in pixels from its mark, the closest first. On side 0 it is centred. */
const SPOTS = [[0, 0], ...[0, 7, 16, 28, 44, 64, 90].flatMap((dx) => [[1, dx], [-1, dx]])]
  .flatMap(([side, dx]) => Array.from({ length: 91 }, (_, n) => ({ side, dx, dy: 4 * (n - 45) })))
  .sort((a, b) => Math.hypot(a.dx, a.dy) - Math.hypot(b.dx, b.dy));
/** A box has its middle, and half its width and height. */
const overlap = (a, b) => Math.abs(a.x - b.x) < a.w + b.w && Math.abs(a.y - b.y) < a.h + b.h;

/** A box and a leader for each wanted point, at the nearest spot that is clear of the points, the cross and the others. */
function placeNames(wanted, points, cross, { width, height }) {
  const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font: `${NAME_SIZE_PX}px ${fontFamily}` });
  const [boxes, leaders, placed] = [[], [], []];
  // Thousands of noise marks fall on a few pixels.
  const obstacles = [...new Map(points.map((each) => [`${each.x >> 2},${each.y >> 2}`, each])).values()];
  obstacles.push({ ...cross, w: 1, h: Infinity }, { ...cross, w: Infinity, h: 1 });

  for (const { mark, x, y } of wanted) {
    const [w, h] = [ruler.measureText(mark.name).width / 2 + 1, NAME_SIZE_PX / 2 + 1];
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
    const box = boxAt(spot);
    const end = spot.side ? [x + spot.side * spot.dx, box.y] : [x, box.y - Math.sign(spot.dy) * h];
    boxes.push(box);
    leaders.push(...leader(spot));
    placed.push({ mark, box, leader: `M${x},${y} L${end}` });
  }
  return placed;
}

function nameLink({ mark, box: { x, y, w, h } }) {
  const link = document.createElement("a");
  link.style.cssText = `left: ${x - w}px; top: ${y - h}px; width: ${2 * w}px; font-size: ${NAME_SIZE_PX}px; line-height: ${2 * h}px`;
  const tone = mark.list?.replace("-ranked", "") ?? "";
  return Object.assign(link, { href: mark.link, textContent: mark.name, title: description(mark).join("\n"), className: tone });
}

/** Names the listed marks in view and, once zooming has left few enough, the others too. */
function drawNames(element, series, thresholds, { ranges, isZoomed }) {
  const size = { width: element.clientWidth - MARGIN.l - MARGIN.r, height: element.clientHeight - MARGIN.t - MARGIN.b };
  const share = (value, [low, high]) => (value - low) / (high - low);
  const inPixels = (x, y) => ({ x: share(x, ranges[0]) * size.width, y: (1 - share(y, ranges[1])) * size.height });
  const cross = inPixels(...thresholds);
  const points = series
    .flatMap((each) => each.marks)
    .map((mark) => ({ mark, ...inPixels(mark.x, mark.y), w: 4, h: 4 }))
    .filter(({ x, y }) => x >= 0 && x <= size.width && y >= 0 && y <= size.height);
  const listed = points.filter(({ mark }) => mark.list).sort((a, b) => Math.abs(b.y - cross.y) - Math.abs(a.y - cross.y));
  const others = isZoomed && points.length <= MOST_NAMED ? points.filter(({ mark }) => !mark.list) : [];
  const placed = placeNames([...listed.slice(0, MOST_NAMED), ...others], points, cross, size);

  const layer = Object.assign(document.createElement("div"), { className: "names", innerHTML: "<svg aria-hidden='true'><path/></svg>" });
  layer.style.cssText = `left: ${MARGIN.l}px; top: ${MARGIN.t}px; width: ${size.width}px; height: ${size.height}px`;
  layer.querySelector("path").setAttribute("d", placed.map((each) => each.leader).join(" "));
  layer.append(...placed.map(nameLink));
  element.querySelector(".names")?.remove();
  element.append(layer);

  const nNamed = placed.filter(({ mark }) => mark.list).length;
  Object.assign(element.nextElementSibling, {
    hidden: nNamed === listed.length,
    textContent: `There is room to name ${nNamed} of the ${listed.length} listed candidates in view.`,
  });
}
