// The keyboard and the mouse in the panel.

function followPanelKeys({ close }) {
  document.onkeydown = (event) => {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (key === "/" && target !== byId("search")) {
      byId("search").focus();
      byId("search").select();
    } else if (key === "Escape" && target.closest("#track")) {
      close();
    } else if (["ArrowDown", "ArrowUp"].includes(key) && target.closest("nav, section")) {
      moveFocus(key === "ArrowDown" ? 1 : -1);
    } else {
      return;
    }
    event.preventDefault();
  };
}

// Move along the list that is in sight. Above its first entry is the search box.
function moveFocus(step) {
  const entries = [...document.querySelectorAll("section:not([inert]) .entry")];
  const next = entries.indexOf(document.activeElement) + step;
  (next < 0 ? byId("search") : entries[next])?.focus();
}

// A click on an entry changes the panel, so the rest of a double click would hit something else.
function ignoreSecondClick() {
  const listening = new AbortController();
  const ignore = (event) => {
    if (event.detail < 2) return listening.abort();
    event.preventDefault();
    event.stopPropagation();
  };
  for (const type of ["mousedown", "click"]) {
    document.addEventListener(type, ignore, { capture: true, signal: listening.signal });
  }
}
