// A list of tracks in the panel. It grows as it is scrolled, so that it can be of any length.

class TrackList {
  static BATCH = 200;

  #rows = [];
  #byRelease = false;
  #entries = new Map(); // The button of each row that is listed so far.
  #nearEnd;

  constructor(list, { colourOf, choose }) {
    Object.assign(this, { list, colourOf, choose });
    const options = { root: list.closest("section"), rootMargin: "1000px" };
    this.#nearEnd = new IntersectionObserver((ends) => ends.at(-1).isIntersecting && this.#grow(), options);
  }

  // `byRelease` puts a heading over the tracks of each flagged album or singleton.
  show(rows, byRelease = false) {
    [this.#rows, this.#byRelease] = [rows, byRelease];
    this.#entries.clear();
    this.list.replaceChildren();
    this.list.closest("section").scrollTop = 0;
    this.#grow();
  }

  recolour() {
    for (const [row, entry] of this.#entries) entry.firstChild.replaceWith(dot(this.colourOf(row)));
  }

  // Mark the entry of this track, and unmark the others.
  mark(current) {
    for (const [row, entry] of this.#entries) entry.ariaCurrent = row === current;
  }

  #grow() {
    this.#nearEnd.disconnect();
    const end = Math.min(this.#entries.size + TrackList.BATCH, this.#rows.length);
    for (let n = this.#entries.size; n < end; n++) {
      const row = this.#rows[n];
      const release = this.#byRelease && releaseOf.get(row);
      if (release && release.rows[0] === row) this.list.append(releaseHeading(release));
      const onclick = () => this.choose(row);
      const entry = element("button", { className: "entry", onclick }, dot(this.colourOf(row)), ...caption(row));
      this.#entries.set(row, entry);
      this.list.append(element("li", {}, entry));
    }
    if (end < this.#rows.length) this.#nearEnd.observe(this.list.lastChild);
  }
}

function releaseHeading({ artist, title, novelty, reason }) {
  const name = element("b", {}, ...joined(artist, title));
  const why = element("small", {}, ...joined(measure("Novelty", novelty), reason));
  return element("li", { className: "release" }, name, why);
}
