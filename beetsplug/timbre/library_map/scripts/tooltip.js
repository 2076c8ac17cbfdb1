// The name of the dot that is pointed at.

const TOOLTIP_GAP = 14;

function showTooltip(plot, row) {
  const [tooltip, marker] = [byId("tooltip"), byId("marker")];
  tooltip.hidden = marker.hidden = row === null;
  plot.canvas.style.cursor = row === null ? "grab" : "pointer";
  if (row === null) return;

  const place = (node, left, top) => Object.assign(node.style, { left: `${left}px`, top: `${top}px` });
  const [left, top] = plot.pixel(row);
  place(marker, left, top);
  tooltip.replaceChildren(...caption(row));
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  const fitsBelow = top + TOOLTIP_GAP + height <= plot.view.height;
  place(
    tooltip,
    clamp(left + TOOLTIP_GAP, 0, plot.view.width - width),
    clamp(fitsBelow ? top + TOOLTIP_GAP : top - TOOLTIP_GAP - height, 0, plot.view.height - height),
  );
}
