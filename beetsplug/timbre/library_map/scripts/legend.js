// The legend: a button for each group of {name, colour, rows}.

class Legend {
  #buttons = new Map();

  constructor(onClick) {
    this.onClick = onClick;
  }

  show(groups) {
    this.#buttons.clear();
    for (const group of groups.filter(({ rows }) => rows.length)) {
      const size = element("small", {}, group.rows.length.toLocaleString("en"));
      const properties = { title: group.name, onclick: () => this.onClick(group) };
      this.#buttons.set(group, element("button", properties, dot(group.colour), isolated(group.name), size));
    }
    byId("legend").replaceChildren(...this.#buttons.values());
  }

  // Show this group's button as pressed, and no other.
  press(pressed) {
    for (const [group, button] of this.#buttons) button.ariaPressed = group === pressed;
  }
}
