
// The page of `cluster` and `stc`. Tables show one page of rows at a time, however many there are.

const { clusters, records } = data;
const UNCLUSTERED = -1, OUTLIER = -1;
const CHART = [590, 230], MOST_BARS = 60, MOST_NUMBERED_BARS = 20, BINS = 40;
const clusterName = (cluster) => clusters.name[cluster] ?? "-";
const className = (number) => (number === OUTLIER ? "-" : (data.classes[number] ?? ""));
const allClusters = range(clusters.name.length);
const members = range(records.id.length).sort(
  (a, b) => (records.cluster[a] >>> 0) - (records.cluster[b] >>> 0) || records.score[b] - records.score[a],
);
const unclustered = members.length - clusters.size.reduce((sum, size) => sum + size, 0);

function chosenCluster() {
  const name = view().get("cluster");
  if (name === "-") return UNCLUSTERED;
  return clusters.name.includes(name) ? clusters.name.indexOf(name) : null;
}
// Links name only what they change, since the rest of the view may have moved on since they were drawn.
function link(make, changes, ...children) {
  const anchor = make("a", { href: address(changes) }, children);
  anchor.addEventListener("click", () => anchor.setAttribute("href", address(changes)));
  return anchor;
}
const clusterLink = (cluster) => link(html, { cluster: clusterName(cluster), class: "" }, clusterName(cluster));

function searchBox(key, placeholder) {
  const box = html("input", { type: "search", placeholder, "aria-label": placeholder });
  box.addEventListener("input", () => location.replace(address({ [key]: box.value })));
  onView(() => document.activeElement !== box && (box.value = view().get(key) ?? ""));
  return box;
}

function finder(key) {
  const typed = (view().get(key) ?? "").trim();
  const pattern = new RegExp(typed.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i");
  return (text) => pattern.test(text ?? "");
}

// Adds a card with a paged table, and returns the function that gives it its items.
function addList(id, title, tools, pageSize, headings, row) {
  let items = [], start = 0;
  const position = faint();
  function pager(sign, label, target) {
    const button = html("button", { "aria-label": label, title: label }, sign);
    button.addEventListener("click", () => draw(target()));
    return button;
  }
  const back = [pager("«", "First page", () => 0), pager("‹", "Previous page", () => start - pageSize)];
  const on = [pager("›", "Next page", () => start + pageSize), pager("»", "Last page", () => items.length - 1)];
  const content = addCard(id, title, [tools, html("div", { class: "pager" }, position, back, on)]);
  function draw(shown) {
    start = shown - (shown % pageSize);
    const stop = Math.min(start + pageSize, items.length);
    position.textContent = stop ? `${whole(start + 1)}–${whole(stop)} of ${whole(items.length)}` : "none";
    for (const button of back) button.disabled = start === 0;
    for (const button of on) button.disabled = stop === items.length;
    content.replaceChildren(table(headings, items.slice(start, stop).map(row)));
  }
  return (found, shown = 0) => {
    items = found;
    draw(shown);
  };
}

function sizeChart(chosen) {
  const sizes = clusters.size.slice(0, MOST_BARS);
  if (!sizes.length) return faint("No clusters were found.");
  const title = sizes.length < allClusters.length ? `the first ${MOST_BARS} clusters` : "cluster";
  const across = linearAxis(0.4, sizes.length + 0.6, title, 1);
  if (sizes.length <= MOST_NUMBERED_BARS) across.ticks = sizes.map((_, cluster) => cluster + 1);
  return chart(CHART, across, linearAxis(0, extent(sizes)[1], "records", 1), (x, y) =>
    sizes.map((size, cluster) => {
      const height = Math.max(y(0) - y(size), 2);
      const shape = { x: x(cluster + 0.6), width: x(0.8) - x(0), y: y(0) - height, height };
      const tip = svg("title", {}, `${clusterName(cluster)}: ${whole(size)}\n${clusters.marks[cluster][0] ?? ""}`);
      const bar = svg("rect", { ...shape, rx: 2, class: cluster === chosen ? "chosen" : "" }, tip);
      return link(svg, { cluster: clusterName(cluster), class: "" }, bar);
    }),
  );
}

function scoreChart(chosen) {
  const inView = (cluster) => chosen === null || cluster === chosen;
  const scores = records.score.filter((score, record) => score !== null && inView(records.cluster[record]));
  if (!scores.length) return faint("Unclustered records have no score.");
  const thresholds = (clusters.threshold ?? []).filter((value, cluster) => value !== null && inView(cluster));
  let [low, high] = extent(scores.concat(thresholds));
  if (high === low) [low, high] = [low - 0.5, high + 0.5];
  const width = (high - low) / BINS, counts = new Array(BINS).fill(0);
  for (const score of scores) counts[Math.min(Math.floor((score - low) / width), BINS - 1)]++;
  const title = chosen === null ? "score" : `score in cluster ${clusterName(chosen)}`;
  const across = linearAxis(low - width, high + width, title);
  return chart(CHART, across, linearAxis(0, extent(counts)[1], "records", 1), (x, y, box) => [
    counts.map((count, bin) => {
      const from = low + bin * width, height = count && Math.max(y(0) - y(count), 1);
      const tip = svg("title", {}, `${brief(from)} to ${brief(from + width)}: ${whole(count)}`);
      return svg("rect", { x: x(from), width: x(from + width) - x(from) - 1, y: y(0) - height, height }, tip);
    }),
    thresholds.length > 0 && thresholdMarks([...new Set(extent(thresholds))], x, box),
  ]);
}

function thresholdMarks(values, x, box) {
  const label = `${values.length > 1 ? "thresholds" : "threshold"} ${values.map(brief).join(" to ")}`;
  return svg(
    "g",
    { class: "threshold" },
    values.map((value) => svg("line", { x1: x(value), x2: x(value), y1: box.top - 6, y2: box.bottom })),
    svg("text", { x: Math.min(x(values[0]) + 5, box.right - 150), y: box.top - 8 }, label),
  );
}

function clusterRow(cluster) {
  return html(
    "tr",
    { class: cluster === chosenCluster() ? "chosen" : "" },
    numberCell(clusterLink(cluster)),
    numberCell(whole(clusters.size[cluster])),
    html("td", {}, track(0, clusters.size[cluster] / members.length)),
    html("td", {}, clusters.marks[cluster].map((mark) => html("span", { class: "chip" }, mark))),
  );
}

function excerpt(record) {
  const letters = [...records.excerpt[record]], skipped = records.skipped[record];
  const bounds = data.letters && records.segment?.map((ends) => Math.max(ends[record] - skipped, 0));
  const [start, stop] = bounds || [0, 0];
  const part = (from, to) => letters.slice(from, to).join("").replace(/\n\s*\n/g, "\n");
  return html(
    "div",
    { class: `text ${data.letters ?? ""}`, tabindex: 0 },
    skipped > 0 && faint("…"),
    part(0, start),
    stop > start && html("mark", {}, part(start, stop)),
    part(stop),
    skipped + letters.length < records.length[record] && faint("…"),
  );
}

function segmentCell(record) {
  const [start, stop] = records.segment.map((ends) => ends[record]), length = records.length[record];
  if (stop <= start) return numberCell();
  return numberCell(`${start + 1}–${stop}`, data.letters && track(start / length, Math.min(stop / length, 1)));
}

function memberRow(record) {
  const source = records.source?.names[records.source.of[record]], id = records.id[record];
  const name = (text, kind = "") => html("span", { class: `name ${kind}` }, text);
  return html(
    "tr",
    {},
    html("td", {}, name(id), source && source !== id ? name(source, "faint") : null),
    numberCell(clusterLink(records.cluster[record])),
    data.classes && html("td", {}, name(className(records.class[record]))),
    numberCell(fixed(records.score[record], 2)),
    records.segment && segmentCell(record),
    html("td", {}, records.title[record], excerpt(record)),
  );
}

function foundMembers() {
  const cluster = chosenCluster(), wanted = view().get("class"), finds = finder("search");
  const columns = [records.id, records.title, records.excerpt];
  return members.filter((record) => {
    const label = data.classes && className(records.class[record]);
    if ((cluster !== null && records.cluster[record] !== cluster) || (wanted && label !== wanted)) return false;
    return columns.some((column) => finds(column[record])) || finds(label);
  });
}

function filters() {
  const chips = html("span", {});
  onView(() => {
    const set = ["cluster", "class"].filter((key) => view().get(key));
    const chip = (key) => link(html, { [key]: "" }, html("span", { class: "chip" }, `${key} ${view().get(key)} ×`));
    chips.replaceChildren(...set.map(chip));
  });
  return chips;
}

function addConfusion({ rows, columns, counts, leftOut }) {
  const names = [...columns.map(clusterName), "others", "-"];
  const shown = range(names.length).filter((column) => counts.some((row) => row[column]));
  const body = rows.map((number, row) => {
    const total = counts[row].reduce((sum, count) => sum + count);
    const cells = shown.map((column) => {
      const count = counts[row][column], cluster = column === columns.length ? "" : names[column];
      const cell = html("td", {}, count > 0 && link(html, { cluster, class: className(number) }, whole(count)));
      cell.style.setProperty("--share", `${count && 8 + (47 * count) / total}%`);
      return cell;
    });
    return html("tr", {}, html("th", {}, html("span", { class: "name" }, className(number))), cells);
  });
  const note = leftOut ? `The largest classes; ${whole(leftOut)} more are not shown. ` : "";
  const tools = faint(`${note}“-” is an outlier, or unclustered.`);
  const content = addCard("confusion", "Classes against clusters", tools, "confusion");
  content.addEventListener("click", ({ target }) => {
    if (target.closest("a")) document.getElementById("members").scrollIntoView();
  });
  content.append(table([[""], ...shown.map((column) => [names[column]])], body));
}

addHeader("Clusters", [
  ["records", whole(members.length)],
  ["clusters", whole(allClusters.length)],
  ["unclustered", unclustered ? link(html, { cluster: "-", class: "" }, whole(unclustered)) : "0"],
  ...Object.entries(data.quality ?? {}).map(([measure, value]) => [measure, fixed(value)]),
]);
const sizeCard = addCard("sizes", "Cluster sizes", [], "half");
const scoreCard = addCard("scores", "Scores", [], "half");
const showClusters = addList(
  "clusters", "Clusters", searchBox("marks", "Search what marks them"), 12,
  [["cluster", "number"], ["records", "number"], ["share"], ["what marks it", "wide"]],
  clusterRow,
);
if (data.confusion) addConfusion(data.confusion);
const showMembers = addList(
  "members", "Members", [filters(), searchBox("search", "Search ids, labels and excerpts")], 25,
  [
    ["id"], ["cluster", "number"], data.classes && ["class"], ["score", "number"],
    records.segment && ["best segment", "number"], ["record", "wide"],
  ],
  memberRow,
);
onView(() => {
  const chosen = chosenCluster(), finds = finder("marks");
  const found = allClusters.filter((cluster) => finds("") || clusters.marks[cluster].some(finds));
  sizeCard.replaceChildren(sizeChart(chosen));
  scoreCard.replaceChildren(scoreChart(chosen), faint(data.rule));
  showClusters(found, Math.max(found.indexOf(chosen), 0));
  showMembers(foundMembers());
});
