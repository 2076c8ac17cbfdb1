// The page's state, and what each control does to it.

const TYPING_PAUSE_MS = 150;

const flagged = { name: "Flagged", rows: [...releaseOf.keys()] };
const state = {
  colouring: null,
  filter: null, // What is lit and listed: a group of the legend, the {rows} of a search, or null.
  chosen: null, // The row of the track in the panel, or null while the panel has the list.
  trail: [], // The earlier values of `chosen`.
};
let typing = null; // The timer of a search that waits for a pause.

const plot = new Plot(byId("plot"), tracks.x, tracks.y);
const player = new Player();
const listOptions = { colourOf: (row) => state.colouring.groupOf[row].colour, choose: chooseFromList };
const foundList = new TrackList(byId("found-list"), listOptions);
const neighborList = new TrackList(byId("neighbors"), listOptions);
const legend = new Legend(singleOut);

function drawPlot() {
  const { colouring, filter, chosen } = state;
  const neighbors = tracks.neighbors[chosen] ?? [];
  const lit = new Uint8Array(allRows.length);
  for (const row of (filter?.rows ?? allRows).concat(neighbors, chosen ?? [])) lit[row] = 1;
  const groups = colouring.groups.map(({ rows, colour }) => ({ rows: rows.filter((row) => lit[row]), colour }));
  plot.draw({
    // Large groups go underneath, so that they hide no small ones.
    groups: groups.sort((a, b) => b.rows.length - a.rows.length),
    faded: allRows.filter((row) => !lit[row]),
    flagged: flagged.rows.filter((row) => lit[row]),
    chosen,
    neighbors,
  });
}

function setColouring(name) {
  const singledOut = state.colouring?.groups.includes(state.filter);
  state.colouring = colourings[name];
  legend.show([flagged, ...state.colouring.groups]);
  if (singledOut) setFilter(null);
  legend.press(state.filter);
  foundList.recolour();
  neighborList.recolour();
  drawPlot();
}

function setFilter(filter) {
  state.filter = filter;
  const rows = filter?.rows ?? [];
  const order = filter === flagged ? ", the most novel album first" : "";
  byId("welcome").hidden = filter !== null;
  byId("found-count").textContent = filter ? plural(rows.length, "track") + order : "";
  foundList.show(rows, filter === flagged);
  legend.press(state.filter);
  plot.reveal(rows);
}

// The search and the legend replace each other, so that neither hides what the other should find.
function singleOut(group) {
  byId("search").value = "";
  setFilter(group === state.filter ? null : group);
  visit(null);
}

function runSearch() {
  clearTimeout(typing);
  typing = null;
  const text = byId("search").value.trim();
  if (text !== (state.filter?.text ?? "")) setFilter(text ? { text, rows: search(text) } : null);
  visit(null);
}

// Show a track in the panel, or with null the list.
function showInPanel(row) {
  state.chosen = row;
  byId("results").inert = row !== null;
  byId("track").inert = row === null;
  byId("back").ariaDisabled = !state.trail.length;
  if (row !== null) {
    showDetails(row);
    neighborList.show(tracks.neighbors[row]);
    if (state.trail.at(-1) === null) foundList.mark(row);
    player.play(row);
    plot.reveal([row]);
  }
  drawPlot();
}

function visit(row) {
  if (row !== state.chosen) state.trail.push(state.chosen);
  showInPanel(row);
}

function chooseFromList(row) {
  visit(row);
  byId("title").focus();
  ignoreSecondClick();
}

function closeTrack() {
  visit(null);
  (byId("found-list").querySelector("[aria-current=true]") ?? byId("results")).focus();
}

byId("search").oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(runSearch, TYPING_PAUSE_MS);
};
byId("search").onkeydown = (event) => {
  if (event.isComposing) return;
  // These keys lead to the results, which must not still be waiting for the pause.
  if (["Enter", "ArrowDown"].includes(event.key) || (event.key === "Tab" && typing)) runSearch();
  if (event.key === "Enter") byId("found-list").querySelector(".entry")?.click();
};
byId("back").onclick = () => state.trail.length && showInPanel(state.trail.pop());
byId("close").onclick = closeTrack;
byId("playing").onclick = () => visit(player.row);
byId("zoom-in").onclick = () => plot.view.magnify(2);
byId("zoom-out").onclick = () => plot.view.magnify(1 / 2);
byId("zoom-all").onclick = () => plot.view.showAll();
byId("colouring").onchange = ({ target }) => setColouring(target.value);
followPanelKeys({ close: closeTrack });
for (const follow of [followPointers, followKeys]) {
  follow(plot, { point: (row) => showTooltip(plot, row), choose: visit });
}

byId("scope").append(...joined(plural(allRows.length, "track"), query));
byId("colouring").append(...Object.keys(colourings).map((name) => new Option(name)));
byId("colouring").value = genres.length ? "Genre" : "Novelty";
setColouring(byId("colouring").value);
showInPanel(null);
