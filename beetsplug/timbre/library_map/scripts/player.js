// The player. Only choosing another track interrupts it.

class Player {
  row = null;

  constructor() {
    byId("player").onerror = () => this.#showFailure(true);
  }

  play(row) {
    if (row !== this.row) {
      this.row = row;
      this.#showFailure(false);
      byId("player").src = tracks.url[row];
      const title = tracks.title[row];
      Object.assign(byId("playing"), { textContent: title, title, disabled: false });
    }
    byId("player").play().catch(() => {}); // The error event tells the user.
  }

  #showFailure(failed) {
    byId("player").hidden = failed;
    byId("unplayable").hidden = !failed;
  }
}
