// The data, as service/library_map.py writes it. A track is its row in the columns of `tracks`.

const { tracks, genres, inbox, query } = JSON.parse(byId("data").textContent);
const allRows = tracks.id.map((_, row) => row);

// The flagged album or singleton of each flagged track.
const releaseOf = new Map(inbox.flatMap((release) => release.rows.map((row) => [row, release])));

const genresOf = (row) => tracks.genres[row].map((number) => genres[number]);
const bylineOf = (row) => joined(tracks.artist[row], tracks.album[row]);

// The title is never shortened, since titles often differ only at the end.
function caption(row) {
  return [element("b", {}, isolated(tracks.title[row])), element("small", {}, ...bylineOf(row))];
}

// A value from 0 to 1 with its name, or "" where there is none.
const measure = (name, value) => (value === null ? "" : `${name} ${value.toFixed(2)}`);
