// Building the page's elements. Strings become text nodes, so tags are never read as HTML.

const byId = (id) => document.getElementById(id);

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// A text in its own direction, which a right-to-left text beside it cannot reorder.
const isolated = (text) => element("bdi", {}, text);

// The texts that are not empty, with a dot between them.
const joined = (...texts) => texts.filter(Boolean).flatMap((text) => [" · ", isolated(text)]).slice(1);

const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// A dot of this colour, or without one the diamond of flagged music.
function dot(colour) {
  return element("i", colour ? { className: "dot", style: `background: ${colour}` } : { className: "dot flag" });
}

// A shell command with a button to copy it. Commands hold ids and never tags, so they are safe to paste.
function commandBox(command) {
  const code = element("code", {}, command);
  const outcome = element("small", { role: "status" });
  async function copy() {
    getSelection().selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(command);
      outcome.textContent = "Copied.";
    } catch {
      outcome.textContent = "The browser did not allow that. The command is selected: press Ctrl+C or ⌘C.";
    }
    outcome.scrollIntoView({ block: "nearest" });
  }
  return element("div", { className: "command" }, code, element("button", { onclick: copy }, "Copy"), outcome);
}
