
// The page of `compare`.

const { methods } = data;
const measures = Object.keys(methods[0]?.quality ?? {});
const SHORTEST = 0.001, LABEL_HEIGHT = 15, LABEL_WIDTH = 120;
const secondsOf = (method) => Math.max(method.seconds, SHORTEST);
const [quickest, slowest] = extent(methods.map(secondsOf));

function qualityChart(measure) {
  const shown = methods.filter((method) => method.quality[measure] !== null);
  shown.sort((a, b) => b.quality[measure] - a.quality[measure]);
  const up = linearAxis(Math.min(0, ...shown.map((method) => method.quality[measure])), 1, measure);
  const labels = [];
  return chart([1200, 400], logAxis(quickest, slowest, "seconds"), up, (x, y, box) =>
    shown.map((method) => {
      const point = { cx: x(secondsOf(method)), cy: y(method.quality[measure]) };
      const onLeft = point.cx > box.right - LABEL_WIDTH;
      const label = { x: point.cx + (onLeft ? -11 : 11), y: point.cy + 4, "text-anchor": onLeft ? "end" : "start" };
      for (const above of labels) {
        if (Math.abs(above.x - label.x) < LABEL_WIDTH) label.y = Math.max(label.y, above.y + LABEL_HEIGHT);
      }
      labels.push(label);
      const tip = svg("title", {}, `${method.method}: ${fixed(method.quality[measure])}, ${brief(method.seconds)} s`);
      return [
        svg("line", { x1: point.cx, y1: point.cy, x2: label.x, y2: label.y - 4 }),
        svg("circle", { ...point, r: 6 }, tip),
        svg("text", { ...label, class: "label" }, method.method),
      ];
    }),
  );
}

function addQualityChart() {
  const choice = html("select", { "aria-label": "Measure" }, measures.map((name) => html("option", {}, name)));
  choice.addEventListener("change", () => (location.hash = address({ measure: choice.value })));
  const content = addCard("quality", "Quality against time", [faint("Up and to the left is better."), choice]);
  onView(() => {
    choice.value = [view().get("measure"), "ari", measures[0]].find((name) => measures.includes(name));
    content.replaceChildren(qualityChart(choice.value));
  });
}

function methodRow(method) {
  const qualityCell = (measure) => {
    const value = method.quality[measure];
    const isBest = value !== null && methods.every((other) => value >= (other.quality[measure] ?? value));
    return numberCell(isBest ? html("b", {}, fixed(value)) : fixed(value));
  };
  return html(
    "tr",
    {},
    html("td", {}, method.method, method.told && html("div", { class: "faint" }, `told ${method.told}`)),
    numberCell(whole(method.clusters)),
    measures.map(qualityCell),
    numberCell(fixed(method.seconds)),
    html("td", {}, track(0, secondsOf(method) / slowest)),
  );
}

addHeader("Comparison", [["methods", whole(methods.length)]]);
if (measures.length) addQualityChart();
const headings = [["method"], ...["clusters", ...measures, "seconds"].map((name) => [name, "number"]), [""]];
const note = !measures.length && faint("Give --labels to see quality too.");
addCard("methods", "Methods", note).append(table(headings, methods.map(methodRow)));
