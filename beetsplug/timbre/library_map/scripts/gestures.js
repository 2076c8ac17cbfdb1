// Moving over the plot by mouse, finger and keyboard. `point(row)` is told which dot is pointed at,
// or null, and `choose(row)` which is picked.

const MOUSE_REACH = 12; // In pixels, as are the next three.
const FINGER_REACH = 24;
const CLICK_SLACK = 6;
const KEY_STEP = 30;

function followPointers(plot, { point, choose }) {
  const { canvas, view } = plot;
  const pressed = new Map(); // The pixel of each finger, or of the mouse, that is down.
  let travelled = 0;

  const pixelOf = (event) => [event.offsetX, event.offsetY];
  const dotUnder = (event) =>
    plot.dotAt(...pixelOf(event), event.pointerType === "touch" ? FINGER_REACH : MOUSE_REACH);

  // The middle of the first two pointers, and the gap between them.
  function grip() {
    const [[x0, y0], [x1, y1] = [x0, y0]] = pressed.values();
    return { left: (x0 + x1) / 2, top: (y0 + y1) / 2, gap: Math.hypot(x1 - x0, y1 - y0) || 1 };
  }

  function drag(event) {
    const before = grip();
    pressed.set(event.pointerId, pixelOf(event));
    const { left, top, gap } = grip();
    view.pan(left - before.left, top - before.top);
    view.magnify(gap / before.gap, left, top);
    travelled += Math.hypot(left - before.left, top - before.top);
  }

  canvas.onpointerdown = (event) => {
    if (event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    pressed.set(event.pointerId, pixelOf(event));
    travelled = pressed.size > 1 ? Infinity : 0;
  };
  canvas.onpointermove = (event) => (pressed.has(event.pointerId) ? drag(event) : point(dotUnder(event)));
  canvas.onpointerup = canvas.onpointercancel = (event) => pressed.delete(event.pointerId);
  canvas.onpointerleave = () => point(null);
  canvas.onclick = (event) => {
    const row = dotUnder(event);
    if (row !== null && travelled < CLICK_SLACK && event.detail < 2) choose(row);
  };
  canvas.onwheel = (event) => {
    event.preventDefault();
    // A pinch on a touchpad arrives as small turns of the wheel with Ctrl held.
    const pixelsToDouble = event.ctrlKey ? 100 : 300;
    view.magnify(2 ** (-event.deltaY / pixelsToDouble), ...pixelOf(event));
  };
}

// The keys move the map under a crosshair, and point at the dot that is nearest to it.
function followKeys(plot, { point, choose }) {
  const { canvas, view } = plot;
  const aimedAt = () => plot.dotAt(view.width / 2, view.height / 2, Infinity);
  const actions = {
    ArrowLeft: () => view.pan(KEY_STEP, 0),
    ArrowRight: () => view.pan(-KEY_STEP, 0),
    ArrowUp: () => view.pan(0, KEY_STEP),
    ArrowDown: () => view.pan(0, -KEY_STEP),
    "+": () => view.magnify(2),
    "=": () => view.magnify(2),
    "-": () => view.magnify(1 / 2),
    0: () => view.showAll(),
    Enter: () => choose(aimedAt()),
  };
  // The crosshair shows only while the keyboard, and not a pointer, is in use.
  const steer = (byKeys) => canvas.classList.toggle("steered", byKeys);

  canvas.onkeydown = (event) => {
    if (!actions[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    steer(true);
    actions[event.key]();
  };
  canvas.onfocus = canvas.onblur = () => {
    steer(canvas.matches(":focus-visible"));
    plot.draw();
  };
  canvas.addEventListener("pointermove", () => steer(false));
  plot.onPaint = () => point(canvas.matches(".steered") ? aimedAt() : null);
}
