// The nested levels, as rows of blocks: below each block lie its parts, and a click widens it to the page.

const NARROWEST = 7,
  READABLE = 85,
  REST_SHARE = 0.16; // pixels, pixels, and a share of the row

// Parts records by their cluster at a level, largest first and the unclustered last.
function partsOf(group) {
  const depth = group.path.length,
    column = records[data.levels[depth].level],
    parts = new Map();
  for (const record of group.records) {
    if (!parts.has(column[record])) parts.set(column[record], []);
    parts.get(column[record]).push(record);
  }
  const { id, name } = data.levels[depth],
    isLoose = (part) => part.path.at(-1) === "-";
  return [...parts]
    .sort(([a], [b]) => a - b)
    .map(([cluster, inside]) => ({ path: [...group.path, id[cluster] ?? "-"], name: name[cluster], records: inside }))
    .sort((a, b) => isLoose(a) - isLoose(b) || b.records.length - a.records.length);
}

const sizeOf = (groups) => groups.reduce((sum, group) => sum + group.records.length, 0);
const descend = (path, skip = "") => ({ ...NO_CHOICE, within: path.join("/"), skip });

function block(changes, card, [left, width], hue, title, detail) {
  const anchor = link(html, changes, card, html("b", {}, title), html("span", {}, detail));
  filled(anchor, { class: hue === null ? "block rest" : "block", title: `${title}\n${detail}` }, []);
  anchor.style.cssText = `left: ${100 * left}%; width: ${100 * width}%; --hue: ${hue}`;
  return anchor;
}

function groupBlock(group, span, hue) {
  const id = group.path.at(-1);
  const title = id === "-" ? "unclustered" : group.name || `cluster ${id}`;
  const detail = `${whole(group.records.length)} records${id === "-" ? "" : ` · no. ${id}`}`;
  return block(descend(group.path), "levels", span, id === "-" ? null : hue, title, detail);
}

function levelPicture(pixels) {
  const rows = data.levels.map(() => []),
    path = view().get("within")?.split("/") ?? [];
  const hueOf = (group) => 255 + 47 * (parseInt(group.path.at(-1)) - 1);

  function drawBelow(group, [left, width], hue) {
    if (group.path.length === rows.length) return;
    const parts = partsOf(group),
      scale = width / group.records.length,
      row = rows[group.path.length];
    const wide = parts.filter((part) => part.records.length * scale * pixels >= NARROWEST);
    for (const part of wide) {
      const span = [left, part.records.length * scale];
      row.push(groupBlock(part, span, hue));
      drawBelow(part, span, hue);
      left += span[1];
    }
    const restWidth = width - sizeOf(wide) * scale,
      title = `${whole(parts.length - wide.length)} more`;
    if (wide.length < parts.length)
      row.push(block(descend(group.path), "levels", [left, restWidth], null, title, "small ones"));
  }

  // The groups on the way down fill their rows. The last level has no parts, so it is shown among its fellows.
  let open = { path: [], records: members };
  for (const id of path.slice(0, rows.length - 1)) {
    const inner = partsOf(open).find((part) => part.path.at(-1) === id);
    if (!inner) break;
    rows[open.path.length].push(groupBlock(inner, [0, 1], hueOf(inner)));
    open = inner;
  }
  const all = partsOf(open),
    row = rows[open.path.length],
    most = Math.max(Math.floor(pixels / READABLE), 3);
  const chosen = all.findIndex((part) => part.path.join("/") === path.join("/"));
  const skip = Math.min(
    Math.max(chosen < 0 ? parseInt(view().get("skip")) || 0 : chosen - (chosen % most), 0),
    all.length - 1,
  );
  const shown = all.slice(skip, skip + most),
    later = all.length - skip - shown.length;
  let left = skip && REST_SHARE;
  const room = 1 - left - (later && REST_SHARE),
    least = Math.min(NARROWEST / pixels, room / shown.length);
  if (skip)
    row.push(
      block(descend(open.path, Math.max(skip - most, 0)), "levels", [0, left], null, `‹ ${whole(skip)}`, "larger"),
    );
  for (const part of shown) {
    const span = [left, least + ((room - least * shown.length) * part.records.length) / sizeOf(shown)];
    row.push(groupBlock(part, span, hueOf(part)));
    row.at(-1).classList.toggle("chosen", part === all[chosen]);
    drawBelow(part, span, hueOf(part));
    left += span[1];
  }
  if (later)
    row.push(block(descend(open.path, skip + most), "levels", [left, REST_SHARE], null, `${whole(later)} ›`, "more"));
  const lines = rows.map((blocks, depth) =>
    html("div", { class: "level" }, faint(data.levels[depth].level), html("div", {}, blocks)),
  );
  return oneStop(html("div", {}, lines));
}

function addLevels() {
  const up = html("span", {});
  const content = addCard("levels", "Levels", [faint("Choose a block to see its parts, and its members below."), up]);
  onView(["within", "skip", "width"], () => {
    const path = view().get("within")?.split("/");
    up.replaceChildren(path ? link(html, descend(path.slice(0, -1)), "levels", "↑ Up") : "");
    content.replaceChildren(levelPicture(widthOf(content) - 56));
  });
}
