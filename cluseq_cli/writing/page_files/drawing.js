// What both pages draw with. Strings only ever enter the page as text nodes, never as markup.

const data = JSON.parse(document.getElementById("data").textContent);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return node;
}
const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const whole = (number) => number.toLocaleString("en");
const brief = (number) => number.toLocaleString("en", { maximumSignificantDigits: 3 });
const fixed = (number, digits = 3) => number?.toFixed(digits) ?? "–";
const range = (count) => Array.from({ length: count }, (_, index) => index);
const extent = (numbers) =>
  numbers.reduce(([low, high], x) => [Math.min(low, x), Math.max(high, x)], [Infinity, -Infinity]);
const faint = (...children) => html("span", { class: "faint" }, children);
// A narrow screen has no row of headings, so there a cell shows its own.
const numberCell = (heading, ...children) => html("td", { class: "number", "data-heading": heading }, children);

// The view lives in the address, so that Back works and a view can be linked to.
const view = () => new URLSearchParams(location.hash.slice(1));
function address(changes) {
  const next = view();
  for (const [key, value] of Object.entries(changes)) value === "" ? next.delete(key) : next.set(key, value);
  return `#${next.toString() || "all"}`;
}

// Draws now, and again when one of these keys of the view changes. The key "width" is that of the page.
function onView(keys, draw) {
  let drawn;
  function refresh() {
    const state = JSON.stringify(keys.map((key) => (key === "width" ? document.body.clientWidth : view().get(key))));
    if (state !== drawn) draw();
    drawn = state;
  }
  addEventListener("hashchange", refresh);
  addEventListener("resize", refresh);
  refresh();
}

const widthOf = (element) => Math.max(element.clientWidth, 260); // a hidden page has none

// Leaves out the folders that all paths start with.
function shortPaths(paths) {
  let shared = paths.length > 1 ? (paths[0].match(/^.*[\\/]/)?.[0] ?? "") : "";
  const isShared = () => paths.every((path) => path.startsWith(shared) && path !== shared);
  while (shared && !isShared()) shared = shared.replace(/[^\\/]*[\\/]$/, "");
  return paths.map((path) => path.slice(shared.length));
}

// Makes a picture one stop for Tab. The arrow keys move among its links.
function oneStop(picture) {
  const links = [...picture.querySelectorAll("a")];
  links.forEach((anchor, index) => anchor.setAttribute("tabindex", index ? -1 : 0));
  picture.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
    if (!step || event.altKey) return;
    links[links.indexOf(event.target) + step]?.focus();
    event.preventDefault();
  });
  return picture;
}

function addHeader(kind, figures) {
  const inputs = shortPaths(data.inputs).slice(0, 3).join(", ");
  const title = data.inputs.length > 3 ? `${inputs} and ${whole(data.inputs.length - 3)} more` : inputs;
  document.title = `${title} – cluseq`;
  const list = figures.map(([name, value]) => html("div", {}, html("dt", {}, name), html("dd", {}, value)));
  document.body.append(
    html(
      "header",
      {},
      faint(`${kind} · cluseq ${data.version}`),
      html("h1", { title: data.inputs.join("\n") }, title),
      html("dl", {}, list),
    ),
  );
}

// Adds a card to the page, and returns the element for its content.
function addCard(id, title, tools = [], kind = "") {
  const content = html("div", { class: "scroll" });
  const heading = html("div", { class: "heading" }, html("h2", { tabindex: -1 }, title), tools);
  document.body.append(html("section", { id, class: kind }, heading, content));
  return content;
}

function table(headings, rows) {
  const cells = headings.filter(Boolean).map(([name, kind = ""]) => html("th", { class: kind }, name));
  return html("table", {}, html("thead", {}, html("tr", {}, cells)), html("tbody", {}, rows));
}

function track(from, to) {
  const bar = html("div", {});
  bar.style.marginLeft = `${100 * from}%`;
  bar.style.width = `${100 * (to - from)}%`;
  return html("div", { class: "track" }, bar);
}

function linearAxis(low, high, title, smallestStep = 0) {
  if (high <= low) high = low + 1;
  const power = 10 ** Math.floor(Math.log10((high - low) / 5));
  const step = Math.max([1, 2, 5, 10].find((factor) => (high - low) / (factor * power) <= 6) * power, smallestStep);
  const first = Math.ceil(low / step);
  const ticks = range(Math.floor(high / step + 1e-9) - first + 1).map((index) => (first + index) * step);
  return { title, ticks, share: (x) => (x - low) / (high - low) };
}

function logAxis(low, high, title) {
  const first = Math.floor(Math.log10(low));
  const decades = Math.max(Math.ceil(Math.log10(high)) - first, 1);
  const ticks = range(decades + 1).map((index) => 10 ** (first + index));
  return { title, ticks, share: (x) => (Math.log10(x) - first) / decades };
}

// `draw(x, y, box)` returns the shapes, given the functions that turn values into coordinates.
function chart([width, height], across, up, draw) {
  const box = { left: 58, right: width - 20, top: 22, bottom: height - 40 };
  const x = (value) => box.left + across.share(value) * (box.right - box.left);
  const y = (value) => box.bottom - up.share(value) * (box.bottom - box.top);
  const text = (x, y, anchor, content) => svg("text", { x, y, "text-anchor": anchor }, content);
  const tickText = (tick) => tick.toLocaleString("en", { maximumSignificantDigits: 6 });
  const widest = 8 + 7 * Math.max(...across.ticks.map((tick) => tickText(tick).length));
  const stride = Math.ceil((across.ticks.length * widest) / (box.right - box.left));
  return svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": `${up.title} against ${across.title}` },
    up.ticks.map((tick) => [
      svg("line", { x1: box.left, x2: box.right, y1: y(tick), y2: y(tick) }),
      text(box.left - 8, y(tick) + 4, "end", tickText(tick)),
    ]),
    across.ticks
      .filter((_, index) => index % stride === 0)
      .map((tick) => text(x(tick), box.bottom + 17, "middle", tickText(tick))),
    text(0, 10, "start", up.title),
    text((box.left + box.right) / 2, height - 4, "middle", across.title),
    draw(x, y, box),
  );
}
