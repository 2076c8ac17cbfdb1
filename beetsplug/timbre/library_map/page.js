// The page around the plot. A track is its row in the columns of `tracks`.

const GENRE_COLOURS = [
  "#5aa9ff", "#ff9142", "#4fd18b", "#ff5d73", "#b48cff", "#ffe066",
  "#3fe0e0", "#ff9ee0", "#b5e550", "#c49a6c", "#7276ff", "#e9c9b8",
];
const NOVELTY_STEPS = [
  { from: 0, name: "Familiar", colour: "#3d5fa8" },
  { from: 0.5, name: "0.50 and up", colour: "#8a63c4" },
  { from: 0.75, name: "0.75 and up", colour: "#dd6497" },
  { from: 0.9, name: "0.90 and up", colour: "#ff9955" },
  { from: 0.95, name: "Most novel", colour: "#ffec70" },
];
const GREY = "#8892a4";
const DARK_GREY = "#566074";
const MAX_LISTED = 100;

const byId = (id) => document.getElementById(id);
const tracks = JSON.parse(byId("data").textContent);
const allRows = tracks.id.map((_, row) => row);
const flagged = { name: "Flagged", rows: tracks.flagged, members: new Set(tracks.flagged) };
const plot = new TrackPlot(byId("plot"), tracks.x, tracks.y);

const colourings = {
  genre: classify(
    [
      ...tracks.genres.slice(0, GENRE_COLOURS.length).map((name, n) => ({ name, colour: GENRE_COLOURS[n] })),
      { name: "Other genres", colour: GREY },
      { name: "No genre", colour: DARK_GREY },
    ],
    (row, groups) => groups.at(tracks.genre[row] < GENRE_COLOURS.length ? tracks.genre[row] : -2),
  ),
  novelty: classify([...NOVELTY_STEPS, { name: "Not scored", colour: DARK_GREY }], (row, groups) =>
    tracks.novelty[row] === null
      ? groups.at(-1)
      : (groups.findLast((step) => step.from <= tracks.novelty[row]) ?? groups[0]),
  ),
};
const state = {
  colouring: tracks.genres.length ? colourings.genre : colourings.novelty,
  only: null, // The legend's entry that is singled out.
  words: [],
  chosen: null,
};

// The groups that have tracks, each with its rows, and the group of each row.
function classify(kinds, choose) {
  const groups = kinds.map((kind) => ({ ...kind, rows: [] }));
  const groupOf = allRows.map((row) => choose(row, groups));
  groupOf.forEach((group, row) => group.rows.push(row));
  return { groups: groups.filter((group) => group.rows.length), groupOf };
}

// Strings among the children become text nodes, so tags are never read as HTML.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const count = (n) => `${n.toLocaleString("en")} track${n === 1 ? "" : "s"}`;
const artistOf = (row) => tracks.artist[row] || "Unknown artist";
const genreOf = (row) => tracks.genres[tracks.genre[row]] ?? "";
const caption = (row) => [element("b", {}, tracks.title[row]), element("small", {}, artistOf(row))];
const dot = (colour) =>
  element("i", colour ? { className: "dot", style: `background: ${colour}` } : { className: "dot flag" });

const searchTexts = [];
function matches(row) {
  searchTexts[row] ??= fold([tracks.artist[row], tracks.title[row], tracks.album[row], genreOf(row)].join(" "));
  return state.words.every((word) => searchTexts[row].includes(word));
}

function listTracks(list, rows) {
  const entry = (row) =>
    element("button", { onclick: () => choose(row) }, dot(state.colouring.groupOf[row].colour), ...caption(row));
  list.replaceChildren(...rows.map((row) => element("li", {}, entry(row))));
}

function showLegend() {
  const entries = [...state.colouring.groups, ...(flagged.rows.length ? [flagged] : [])];
  byId("legend").replaceChildren(
    ...entries.map((group) =>
      element(
        "button",
        {
          ariaPressed: group === state.only,
          onclick: () => update({ only: group === state.only ? null : group, chosen: null }),
        },
        dot(group.colour),
        element("span", {}, group.name),
        element("small", {}, group.rows.length.toLocaleString("en")),
      ),
    ),
  );
  for (const button of byId("colouring").children) {
    button.ariaPressed = colourings[button.value] === state.colouring;
  }
}

function showTrack(row) {
  const facts = [
    genreOf(row),
    tracks.novelty[row] !== null && `Novelty ${tracks.novelty[row].toFixed(2)}`,
    flagged.members.has(row) && "◇ Flagged",
  ];
  byId("title").textContent = tracks.title[row];
  byId("byline").textContent = [artistOf(row), tracks.album[row]].filter(Boolean).join(" · ");
  byId("facts").replaceChildren(...facts.filter(Boolean).map((fact) => element("span", {}, fact)));
  byId("command").textContent = `beet simplaylist id:${tracks.id[row]}`;
  byId("copy").textContent = "Copy";
  listTracks(byId("neighbors"), tracks.neighbors[row]);
}

function update(changes) {
  const { colouring, only, words, chosen } = Object.assign(state, changes);
  const found = (only?.rows ?? allRows).filter((row) => !words.length || matches(row));
  const lit = new Uint8Array(allRows.length);
  const neighbors = tracks.neighbors[chosen] ?? [];
  for (const row of found.concat(neighbors, chosen ?? [])) lit[row] = 1;
  const filtering = Boolean(only || words.length);

  byId("welcome").hidden = chosen !== null || filtering;
  byId("found").hidden = chosen !== null || !filtering;
  byId("track").hidden = chosen === null;
  const cut = found.length > MAX_LISTED ? `, the first ${MAX_LISTED} listed` : "";
  byId("found-count").textContent = count(found.length) + cut;
  listTracks(byId("found-list"), filtering ? found.slice(0, MAX_LISTED) : []);
  if (chosen === null) byId("player").pause();
  else showTrack(chosen);
  showLegend();

  const groups = colouring.groups.map(({ rows, colour }) => ({ rows: rows.filter((row) => lit[row]), colour }));
  return plot.draw({
    // Large groups go underneath, so that they hide no small ones.
    groups: groups.sort((a, b) => b.rows.length - a.rows.length),
    faded: allRows.filter((row) => !lit[row]),
    flagged: flagged.rows.filter((row) => lit[row]),
    chosen,
    neighbors,
  });
}

function choose(row) {
  byId("unplayable").hidden = true;
  byId("player").hidden = false;
  byId("player").src = tracks.url[row];
  byId("player").play().catch(() => {}); // The player's own error event tells the user.
  document.querySelector("aside").scrollTop = 0;
  update({ chosen: row }).then(() => plot.reveal(row));
}

function showTooltip(row, { clientX, clientY }) {
  const tooltip = byId("tooltip");
  tooltip.replaceChildren(...caption(row));
  tooltip.hidden = false;
  const left = clientX > innerWidth / 2 ? clientX - tooltip.offsetWidth - 14 : clientX + 14;
  Object.assign(tooltip.style, { left: `${left}px`, top: `${clientY + 12}px` });
}

async function copyCommand() {
  getSelection().selectAllChildren(byId("command"));
  await navigator.clipboard.writeText(byId("command").textContent);
  byId("copy").textContent = "Copied";
}

let typing;
byId("search").oninput = ({ target }) => {
  clearTimeout(typing);
  const words = fold(target.value).split(/\s+/).filter(Boolean);
  typing = setTimeout(() => update({ words, chosen: null }), 150);
};
for (const button of byId("colouring").children) {
  button.onclick = () => update({ colouring: colourings[button.value], only: null });
}
byId("player").onerror = () => {
  byId("player").hidden = true;
  byId("unplayable").hidden = false;
};
byId("zoom-in").onclick = () => plot.zoom(2);
byId("zoom-out").onclick = () => plot.zoom(1 / 2);
byId("zoom-all").onclick = () => plot.showAll();
byId("copy").onclick = copyCommand;
byId("close").onclick = () => update({ chosen: null });
byId("scope").textContent = [count(allRows.length), tracks.query].filter(Boolean).join(" · ");

await update({});
plot.on("click", choose);
plot.on("hover", showTooltip);
plot.on("unhover", () => (byId("tooltip").hidden = true));
plot.follow();
document.body.dataset.ready = "";
