// The dots, on a canvas.

class Plot {
  static FADED = "#2b3140";
  static FEW = 200; // So few matches are drawn large, to be found at a glance.
  static MANY = 8000; // So many dots in sight are tiny, and squares are far quicker to draw.

  // `groups` are {rows, colour}. `faded`, `flagged` and `neighbors` are rows; `chosen` is a row or null.
  scene = { groups: [], faded: [], flagged: [], neighbors: [], chosen: null };
  onPaint = () => {};
  #frame;

  constructor(canvas, x, y) {
    Object.assign(this, { canvas, x, y, pen: canvas.getContext("2d") });
    this.view = new View(() => this.draw());
    new ResizeObserver(() => this.view.resize(canvas.clientWidth, canvas.clientHeight)).observe(canvas);
  }

  draw(scene = this.scene) {
    this.scene = scene;
    cancelAnimationFrame(this.#frame);
    this.#frame = requestAnimationFrame(() => this.#paint());
  }

  pixel(row) {
    return [this.view.left(this.x[row]), this.view.top(this.y[row])];
  }

  reveal(rows) {
    this.view.reveal(rows.map((row) => this.x[row]), rows.map((row) => this.y[row]));
  }

  // The row of the dot nearest to a pixel and within `reach` of it, or null. Faded dots come last.
  dotAt(left, top, reach) {
    const nearest = (groups) => {
      let [best, least] = [null, reach ** 2];
      for (const { rows } of groups) {
        for (const row of rows) {
          const squared = (this.view.left(this.x[row]) - left) ** 2 + (this.view.top(this.y[row]) - top) ** 2;
          if (squared < least) [best, least] = [row, squared];
        }
      }
      return best;
    };
    return nearest(this.scene.groups) ?? nearest([{ rows: this.scene.faded }]);
  }

  #paint() {
    const { canvas, pen, view } = this;
    const { groups, faded, flagged, neighbors, chosen } = this.scene;
    canvas.width = view.width * devicePixelRatio; // This also clears it.
    canvas.height = view.height * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);

    // Dots grow with the room that each has, so they also grow on zooming in.
    const radius = clamp(0.55 * ((view.xScale * view.yScale) / this.x.length) ** 0.32, 1, 5.5);
    const lit = this.x.length - faded.length;
    const litRadius = lit <= Plot.FEW ? Math.max(radius, 4.5) : radius;
    const layers = [{ rows: faded, colour: Plot.FADED }, ...groups].map(({ rows, colour }) => ({
      rows: this.#inSight(rows),
      radius: rows === faded ? radius : litRadius,
      colour,
    }));
    const crowded = layers.reduce((count, { rows }) => count + rows.length, 0) > Plot.MANY;
    for (const layer of layers) this.#fill(layer, crowded && layer.rows.length > Plot.FEW);

    pen.strokeStyle = "#fff";
    for (const row of this.#inSight(flagged)) this.#diamond(row, Math.max(litRadius * 1.8, 4));
    for (const row of neighbors) this.#ring(row, litRadius + 2, 1);
    if (chosen !== null) this.#ring(chosen, litRadius + 6, 2.5);
    pen.strokeStyle = "#fff8";
    for (const row of neighbors) this.#outline([this.pixel(chosen), this.pixel(row)]);
    this.onPaint();
  }

  #inSight(rows) {
    return rows.filter((row) => this.view.contains(this.x[row], this.y[row]));
  }

  #fill({ rows, radius, colour }, asSquares) {
    const { pen, view, x, y } = this;
    pen.fillStyle = colour;
    for (const row of rows) {
      const [left, top] = [view.left(x[row]), view.top(y[row])];
      if (asSquares) {
        pen.fillRect(left - radius, top - radius, 2 * radius, 2 * radius);
      } else {
        pen.beginPath();
        pen.arc(left, top, radius, 0, 2 * Math.PI);
        pen.fill();
      }
    }
  }

  #ring(row, radius, width) {
    this.pen.lineWidth = width;
    this.pen.beginPath();
    this.pen.arc(...this.pixel(row), radius, 0, 2 * Math.PI);
    this.pen.stroke();
  }

  #diamond(row, radius) {
    const [left, top] = this.pixel(row);
    this.#outline([[left - radius, top], [left, top - radius], [left + radius, top], [left, top + radius]]);
  }

  #outline(corners) {
    this.pen.lineWidth = 1;
    this.pen.beginPath();
    for (const corner of corners) this.pen.lineTo(...corner);
    this.pen.closePath();
    this.pen.stroke();
  }
}
