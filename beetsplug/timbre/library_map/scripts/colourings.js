// The ways to colour the map. Each has `groups` of {name, colour, rows}, and each row's `groupOf`.

const GENRE_COLOURS = [
  "#5aa9ff", "#ff9142", "#4fd18b", "#ff5d73", "#b48cff", "#ffe066",
  "#3fe0e0", "#ff9ee0", "#b5e550", "#c49a6c", "#7276ff", "#e9c9b8",
];
const RISING_COLOURS = ["#4a72c9", "#9468d0", "#dd6497", "#ff9955", "#ffec70"];
const GREY = "#8892a4";
const DARK_GREY = "#566074";

// `choose` gives the position of a row's kind. The last kind, at -1, is for tracks without a value.
function classify(kinds, choose) {
  const groups = kinds.map((kind) => ({ ...kind, rows: [] }));
  const groupOf = allRows.map((row) => groups.at(choose(row)));
  groupOf.forEach((group, row) => group.rows.push(row));
  return { groups, groupOf };
}

function byGenre() {
  const common = genres.slice(0, GENRE_COLOURS.length).map((name, n) => ({ name, colour: GENRE_COLOURS[n] }));
  const kinds = [...common, { name: "Other genres", colour: GREY }, { name: "No genre", colour: DARK_GREY }];
  return classify(kinds, (row) => Math.min(tracks.genres[row][0] ?? -1, common.length));
}

// `bounds` are the values at which the second and later steps begin.
function bySteps(values, bounds, names) {
  const steps = names.map((name, n) => ({ name, colour: RISING_COLOURS[n] }));
  return classify([...steps, { name: "Not measured", colour: DARK_GREY }], (row) =>
    values[row] === null ? -1 : bounds.findLastIndex((bound) => bound <= values[row]) + 1,
  );
}

const colourings = {
  Genre: byGenre(),
  Novelty: bySteps(
    tracks.novelty,
    [0.5, 0.75, 0.9, 0.95],
    ["Familiar", "0.50 and up", "0.75 and up", "0.90 and up", "Most novel"],
  ),
  Energy: bySteps(
    tracks.energy,
    [0.2, 0.4, 0.6, 0.8],
    ["Calm", "0.2 and up", "0.4 and up", "0.6 and up", "Intense"],
  ),
  Tempo: bySteps(
    tracks.bpm,
    [79.5, 99.5, 119.5, 139.5], // The panel shows whole numbers.
    ["Under 80 BPM", "80 to 99", "100 to 119", "120 to 139", "140 and up"],
  ),
};
