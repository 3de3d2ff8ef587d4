// The page of `compare`.

const { methods } = data;
const measures = Object.keys(methods[0]?.quality ?? {});
const SHORTEST = 0.001,
  RADIUS = 6,
  LABEL_HEIGHT = 12,
  LETTER_WIDTH = 7;
const secondsOf = (method) => Math.max(method.seconds, SHORTEST);
const [quickest, slowest] = extent(methods.map(secondsOf));

const colourOf = (method) => `oklch(62% 0.17 ${255 + (360 * methods.indexOf(method)) / methods.length})`;
const distanceTo = (area, { cx, cy }) =>
  Math.hypot(Math.max(area.left - cx, cx - area.right, 0), Math.max(area.top - cy, cy - area.bottom, 0));
const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

// Takes the nearest place around a dot that is free, and no nearer to another dot than to its own.
function labelArea(name, dot, dots, taken, box) {
  const width = LETTER_WIDTH * name.length;
  const around = [
    [1, 0],
    [-1, 0],
    [0, -1],
    [0, 1],
    [1, -1],
    [-1, -1],
    [1, 1],
    [-1, 1],
  ];
  const places = range(10).flatMap((ring) =>
    around.map(([across, down]) => {
      const gap = RADIUS + 4 + ring * LABEL_HEIGHT;
      const left = dot.cx + across * (gap + width / 2) - width / 2;
      const top = dot.cy + down * (gap + LABEL_HEIGHT / 2) - LABEL_HEIGHT / 2;
      return { left, top, right: left + width, bottom: top + LABEL_HEIGHT };
    }),
  );
  const fits = (area) =>
    area.left >= box.left && area.right <= box.right + 20 && area.top >= 0 && area.bottom <= box.bottom;
  const isClear = (area) => dots.every((other) => distanceTo(area, other) > RADIUS + 1);
  const isOwn = (area) => dots.every((other) => distanceTo(area, other) >= distanceTo(area, dot));
  const free = places.filter((area) => fits(area) && isClear(area) && !taken.some((other) => overlap(area, other)));
  return free.find(isOwn) ?? free[0] ?? places[0];
}

function qualityChart(measure, width) {
  const shown = methods.filter((method) => method.quality[measure] !== null);
  shown.sort((a, b) => b.quality[measure] - a.quality[measure]);
  const up = linearAxis(Math.min(0, ...shown.map((method) => method.quality[measure])), 1.08, measure);
  return chart([width, 400], logAxis(quickest, slowest, "seconds"), up, (x, y, box) => {
    const dots = shown.map((method) => ({ cx: x(secondsOf(method)), cy: y(method.quality[measure]) })),
      taken = [];
    return shown.map((method, index) => {
      const dot = dots[index],
        area = labelArea(method.method, dot, dots, taken, box);
      taken.push(area);
      const x2 = Math.min(Math.max(dot.cx, area.left), area.right),
        y2 = Math.min(Math.max(dot.cy, area.top), area.bottom);
      const tip = svg("title", {}, `${method.method}: ${fixed(method.quality[measure])}, ${brief(method.seconds)} s`);
      const anchor = area.left > dot.cx ? "start" : area.right < dot.cx ? "end" : "middle";
      const across = { start: area.left + 2, end: area.right - 2, middle: dot.cx }[anchor];
      const group = svg(
        "g",
        { class: "method" },
        svg("line", { x1: dot.cx, y1: dot.cy, x2, y2 }),
        svg("circle", { ...dot, r: RADIUS }, tip),
        svg("text", { x: across, y: area.bottom - 2, "text-anchor": anchor, class: "label" }, method.method),
      );
      group.style.color = colourOf(method);
      return group;
    });
  });
}

function addQualityChart() {
  const choice = html(
    "select",
    { "aria-label": "Measure" },
    measures.map((name) => html("option", {}, name)),
  );
  choice.addEventListener("change", () => (location.hash = address({ measure: choice.value })));
  const content = addCard("quality", "Quality against time", [faint("Up and to the left is better."), choice]);
  onView(["measure", "width"], () => {
    choice.value = [view().get("measure"), "ari", measures[0]].find((name) => measures.includes(name));
    content.replaceChildren(qualityChart(choice.value, widthOf(content)));
  });
}

function methodRow(method) {
  const qualityCell = (measure) => {
    const value = method.quality[measure];
    const isBest = value !== null && methods.every((other) => value >= (other.quality[measure] ?? value));
    return numberCell(measure, isBest ? html("b", {}, fixed(value)) : fixed(value));
  };
  return html(
    "tr",
    {},
    html("td", { class: "wide" }, method.method, method.told && html("div", { class: "faint" }, `told ${method.told}`)),
    numberCell("clusters", whole(method.clusters)),
    measures.map(qualityCell),
    numberCell("seconds", fixed(method.seconds)),
    html("td", {}, track(0, secondsOf(method) / slowest)),
  );
}

const compared =
  data.drawnFrom > data.records
    ? `a sample of ${whole(data.records)} of ${whole(data.drawnFrom)}`
    : whole(data.records);
addHeader("Comparison", [
  ["methods", whole(methods.length)],
  ["records", compared],
]);
if (measures.length) addQualityChart();
const headings = [["method"], ...["clusters", ...measures, "seconds"].map((name) => [name, "number"]), [""]];
const note = !measures.length && faint("Give --labels to see quality too.");
addCard("methods", "Methods", note, "list").append(table(headings, methods.map(methodRow)));
