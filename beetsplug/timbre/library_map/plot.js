// The scatter plot. It is given only numbers and colours, as Plotly reads markup in any text.

class TrackPlot {
  // Up to this many dots, SVG is quick enough and needs no graphics card.
  static SVG_LIMIT = 2000;

  constructor(element, x, y) {
    Object.assign(this, { element, x, y });
    const webgl = x.length > TrackPlot.SVG_LIMIT && document.createElement("canvas").getContext("webgl");
    this.type = webgl ? "scattergl" : "scatter";
    this.layout = {
      margin: { l: 36, r: 0, t: 0, b: 0 },
      paper_bgcolor: "rgba(0,0,0,0)",
      plot_bgcolor: "rgba(0,0,0,0)",
      showlegend: false,
      dragmode: "pan",
      hovermode: "closest",
      xaxis: { visible: false, range: [-0.06, 1.06] },
      yaxis: { visible: false, range: [-0.06, 1.06] },
    };
  }

  // `groups` are {rows, colour}. `faded`, `flagged` and `neighbors` are rows; `chosen` is a row or null.
  draw(scene) {
    const { groups, faded, flagged, chosen, neighbors } = (this.scene = scene);
    this.size = this.dotSize();
    const shown = groups.reduce((count, group) => count + group.rows.length, 0);
    const size = faded.length && shown <= 200 ? Math.max(this.size, 9) : this.size;
    const ring = (width) => ({ color: "rgba(0,0,0,0)", line: { color: "#fff", width } });
    const spokes = neighbors.flatMap((row) => [chosen, row]);
    const traces = [
      { ...this.trace(faded, { color: "#2b3140", size: this.size }), hoverinfo: "skip" },
      ...groups.map(({ rows, colour }) => this.trace(rows, { color: colour, size, opacity: 0.9 })),
      this.trace(flagged, { ...ring(1.5), symbol: "diamond", size: size + 6 }),
      { ...this.trace(spokes), mode: "lines", line: { color: "#fff8", width: 1 }, hoverinfo: "skip" },
      this.trace(neighbors, { ...ring(1), size: size + 4 }),
      this.trace(chosen === null ? [] : [chosen], { ...ring(2.5), size: size + 12 }),
    ];
    const config = { displayModeBar: false, scrollZoom: true, doubleClick: false };
    return Plotly.react(this.element, traces, this.layout, config);
  }

  // Dots grow with the room that each has, so they also grow on zooming in.
  dotSize() {
    const [low, high] = this.layout.xaxis.range;
    const area = (this.element.clientWidth * this.element.clientHeight) / (high - low) ** 2;
    return Math.round(Math.min(11, Math.max(2, 1.1 * (area / this.x.length) ** 0.32)));
  }

  // Keep up with zooming and with the window. Needs a drawn plot.
  follow() {
    this.element.on("plotly_relayout", () => this.dotSize() !== this.size && this.draw(this.scene));
    new ResizeObserver(() => Plotly.Plots.resize(this.element)).observe(this.element);
  }

  trace(rows, marker = {}) {
    const [x, y] = [this.x, this.y].map((values) => Float32Array.from(rows, (row) => values[row]));
    return { type: this.type, mode: "markers", x, y, rows, marker, hoverinfo: "none" };
  }

  // Call `listener(row, pointerEvent)` on "hover", "unhover" or "click". Needs a drawn plot.
  on(name, listener) {
    this.element.on(`plotly_${name}`, ({ points: [point], event }) =>
      listener(point.data.rows[point.pointNumber], event),
    );
  }

  ranges() {
    return [this.layout.xaxis.range, this.layout.yaxis.range];
  }

  // Show a window around a centre, `factor` times as wide as the present one.
  look(centre, factor) {
    const [xRange, yRange] = this.ranges().map(([low, high], axis) => {
      const half = ((high - low) / 2) * factor;
      return [centre[axis] - half, centre[axis] + half];
    });
    Plotly.relayout(this.element, { "xaxis.range": xRange, "yaxis.range": yRange });
  }

  zoom(factor) {
    this.look(this.ranges().map(([low, high]) => (low + high) / 2), 1 / factor);
  }

  showAll() {
    Plotly.relayout(this.element, { "xaxis.range": [-0.06, 1.06], "yaxis.range": [-0.06, 1.06] });
  }

  reveal(row) {
    const at = [this.x[row], this.y[row]];
    if (this.ranges().some(([low, high], axis) => at[axis] < low || at[axis] > high)) this.look(at, 1);
  }
}
