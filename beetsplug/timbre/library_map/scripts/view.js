// Which part of the map is in sight. Places on the map run from 0 to 1, and the rest is in pixels.

class View {
  static MARGIN = 18;
  static MAX_ZOOM = 2000;

  x = 0.5; // The place in the middle.
  y = 0.5;
  zoom = 1;
  width = 0;
  height = 0;

  constructor(onChange) {
    this.onChange = onChange;
  }

  resize(width, height) {
    Object.assign(this, { width, height });
    this.look(this.x, this.y, this.zoom);
  }

  // The middle stays on the map, so that the map cannot be lost.
  look(x, y, zoom) {
    this.x = clamp(x, 0, 1);
    this.y = clamp(y, 0, 1);
    this.zoom = clamp(zoom, 1, View.MAX_ZOOM);
    this.xScale = (this.width - 2 * View.MARGIN) * this.zoom;
    this.yScale = (this.height - 2 * View.MARGIN) * this.zoom;
    this.onChange();
  }

  left(x) {
    return this.width / 2 + (x - this.x) * this.xScale;
  }

  top(y) {
    return this.height / 2 + (y - this.y) * this.yScale;
  }

  contains(x, y) {
    const [left, top] = [this.left(x), this.top(y)];
    return left >= 0 && left <= this.width && top >= 0 && top <= this.height;
  }

  showAll() {
    this.look(0.5, 0.5, 1);
  }

  // Move the picture to the right and down.
  pan(right, down) {
    this.look(this.x - right / this.xScale, this.y - down / this.yScale, this.zoom);
  }

  // Zoom so that what is at this pixel stays there.
  magnify(factor, left = this.width / 2, top = this.height / 2) {
    const zoom = clamp(this.zoom * factor, 1, View.MAX_ZOOM);
    const shift = 1 - this.zoom / zoom;
    const x = this.x + (shift * (left - this.width / 2)) / this.xScale;
    const y = this.y + (shift * (top - this.height / 2)) / this.yScale;
    this.look(x, y, zoom);
  }

  // If any of these places is out of sight, move to them, and zoom out as far as it takes.
  reveal(xs, ys) {
    if (xs.every((x, n) => this.contains(x, ys[n]))) return;
    const [[x0, x1], [y0, y1]] = [xs, ys].map(extent);
    this.look((x0 + x1) / 2, (y0 + y1) / 2, Math.min(this.zoom, 1 / Math.max(x1 - x0, y1 - y0)));
  }
}

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const extent = (values) => [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
