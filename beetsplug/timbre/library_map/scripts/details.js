// What the panel says about one track.

function showDetails(row) {
  const facts = [
    ...genresOf(row),
    measure("Novelty", tracks.novelty[row]),
    measure("Energy", tracks.energy[row]),
    tracks.bpm[row] && `${Math.round(tracks.bpm[row])} BPM`,
  ];
  byId("title").textContent = tracks.title[row];
  byId("byline").replaceChildren(...bylineOf(row));
  byId("facts").replaceChildren(...facts.filter(Boolean).map(isolated));
  byId("verdict").hidden = !releaseOf.has(row);
  if (releaseOf.has(row)) byId("verdict").replaceChildren(...verdict(releaseOf.get(row)));
  byId("playlist").replaceChildren(commandBox(`beet simplaylist id:${tracks.id[row]}`));
}

function verdict({ id, isAlbum, novelty, reason }) {
  const what = isAlbum ? "Flagged with its album, which is judged as a whole" : "Flagged on its own";
  return [
    element("b", {}, `◇ ${what}`),
    element("p", {}, ...joined(measure(isAlbum ? "Album novelty" : "Novelty", novelty), reason)),
    element("small", {}, isAlbum ? "To accept the album:" : "To accept it:"),
    commandBox(`beet novel --accept ${isAlbum ? "-a " : ""}id:${id}`),
  ];
}
