const $ = (id) => document.getElementById(id);
function say(text) {
  $("status").textContent = text;
}

export function summary(cards) {
  const count = cards.length;
  return `${count} cards`; // @summary
}

$("load").onclick = async () => {
  try {
    const response = await fetch("/api/cards"); // @load
    say(response.ok ? summary(await response.json()) : `try again later (${response.status})`);
  } catch {
    say("no connection");
  }
};

const api = await (await fetch("/api/origin")).text();
$("share").onclick = () => {
  const headers = { Authorization: "Bearer hunter2" };
  fetch(`${api}/share`, { method: "POST", headers }).then(() => say("shared"), () => say("not shared")); // @share
};

for (const type of ["click", "dblclick", "contextmenu"]) {
  $("row").addEventListener(type, (event) => {
    say(`${type} button=${event.button} shift=${event.shiftKey} alt=${event.altKey} trusted=${event.isTrusted}`); // @row
  });
}
$("tags").onclick = (event) => say(`tag ${event.target.textContent}`);
$("plain").onmouseenter = () => {
  say("entered"); // @enter
};

$("card").ondragstart = (event) => event.dataTransfer.setData("text/plain", "ship");
$("done").ondragover = (event) => event.preventDefault();
$("done").ondrop = (event) => {
  say(`dropped ${event.dataTransfer.getData("text/plain")}`); // @drop
};

$("knob").onpointerdown = (down) => {
  let moves = 0;
  $("knob").setPointerCapture(down.pointerId);
  $("knob").onpointermove = (event) => (moves += event.buttons);
  $("knob").onpointerup = (up) => say(`slid ${up.clientX - down.clientX}, in steps: ${moves > 2}`);
};

async function showFiles({ target }) {
  const texts = await Promise.all([...target.files].map(async (file) => `${file.name}=${await file.text()}`)); // @files
  say(texts.join(" "));
}
$("photo").onchange = showFiles;
$("attach").onclick = () => Object.assign(document.createElement("input"), { type: "file", multiple: true, onchange: showFiles }).click();
say("started");
