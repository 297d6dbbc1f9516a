// Draws the map that map.rs lays out. A name is only ever set as text.
"use strict";
const [canvas, search, legend, heading, list] = ["map", "search", "legend", "chosen", "found"].map(id => document.getElementById(id));
const { names, sets, points, neighbours, cosines } = JSON.parse(document.getElementById("names").textContent);
const colours = ["#0072b2", "#d55e00"];
const pen = canvas.getContext("2d");
const view = { x: 0, y: 0, zoom: 0.92 };
let chosen = null;

const colourOf = id => colours[sets.findIndex(([, end]) => id < end)];
const place = id => [
  (canvas.width / 2) * (1 + (points[id][0] / 1e4 - view.x) * view.zoom),
  (canvas.height / 2) * (1 + (points[id][1] / 1e4 - view.y) * view.zoom),
];

function element(tag, text, colour) {
  const made = document.createElement(tag);
  made.textContent = text;
  made.style.color = colour;
  return made;
}

function dot(id, radius) {
  pen.fillStyle = colourOf(id);
  pen.beginPath();
  pen.arc(...place(id), radius, 0, 2 * Math.PI);
  pen.fill();
}

// Labels are tried in order, and one that would cover another is left out.
function label(ids, most) {
  const taken = [];
  pen.font = "22px sans-serif";
  pen.lineWidth = 5;
  pen.strokeStyle = "white";
  for (const id of ids) {
    const [own] = names[id].split(" · ");
    const text = own.length <= 32 ? own : own === names[id] ? "…" + own.slice(-31) : own.slice(0, 31) + "…";
    const width = pen.measureText(text).width;
    const [at, y] = place(id);
    const x = at + 9 + width > canvas.width ? at - 9 - width : at + 9;
    if (taken.some(([left, top, right]) => x < right + 14 && x + width + 14 > left && Math.abs(y - top) < 28)) continue;
    pen.fillStyle = sets.length > 1 ? colourOf(id) : "#222";
    pen.strokeText(text, x, y + 7);
    pen.fillText(text, x, y + 7);
    if (taken.push([x, y, x + width]) >= most) break;
  }
}

function draw() {
  pen.clearRect(0, 0, canvas.width, canvas.height);
  const shown = [...names.keys()].filter(id => place(id).every((at, axis) => at > 0 && at < [canvas.width, canvas.height][axis]));
  pen.globalAlpha = chosen === null ? 0.55 : 0.25;
  shown.forEach(id => dot(id, shown.length > 3000 ? 2.5 : 4.5));
  pen.globalAlpha = 1;
  if (chosen === null) {
    const step = Math.ceil(shown.length / 400);
    const scattered = shown.filter((_, i) => i % step === 0).sort((a, b) => ((a * 7919) % 401) - ((b * 7919) % 401));
    return label(scattered, shown.length > 300 ? 60 : 300);
  }
  pen.lineWidth = 1.5;
  pen.strokeStyle = "#777";
  for (const other of neighbours[chosen]) {
    pen.beginPath();
    pen.moveTo(...place(chosen));
    pen.lineTo(...place(other));
    pen.stroke();
    dot(other, 6);
  }
  dot(chosen, 10);
  label([chosen, ...neighbours[chosen]], 11);
}

function offer(title, ids, figures = []) {
  heading.textContent = title;
  list.replaceChildren(...ids.map((id, i) => {
    const [item, button] = [document.createElement("li"), element("button", names[id], colourOf(id))];
    button.onclick = () => choose(id, true);
    item.append(button, element("span", i in figures ? (figures[i] / 100).toFixed(2) : "", "#666"));
    return item;
  }));
}

function choose(id, goThere) {
  chosen = id;
  if (id === null) offer("", []);
  else offer("Nearest to " + names[id], neighbours[id], cosines[id]);
  if (goThere) {
    const away = neighbours[id].map(other => Math.hypot(points[other][0] - points[id][0], points[other][1] - points[id][1]));
    const most = away.sort((a, b) => a - b)[Math.floor(0.8 * away.length)] ?? 1e4;
    Object.assign(view, { x: points[id][0] / 1e4, y: points[id][1] / 1e4, zoom: Math.max(0.9, 5000 / (most + 10)) });
  }
  draw();
}

function find() {
  const wanted = search.value.trim().toLowerCase();
  const hits = wanted ? [...names.keys()].filter(id => names[id].toLowerCase().includes(wanted)) : [];
  hits.sort((a, b) => names[a].length - names[b].length);
  if (hits.length === 1) choose(hits[0], true);
  else offer(wanted && `${hits.length} names`, hits.slice(0, 12));
  return hits;
}

const pointer = event => [(event.offsetX * canvas.width) / canvas.clientWidth, (event.offsetY * canvas.height) / canvas.clientHeight];
let dragged = 0;
canvas.onpointerdown = () => (dragged = 0);
canvas.onpointermove = event => {
  if (!event.buttons) return;
  dragged += Math.hypot(event.movementX, event.movementY);
  view.x -= (2 * event.movementX) / canvas.clientWidth / view.zoom;
  view.y -= (2 * event.movementY) / canvas.clientHeight / view.zoom;
  draw();
};
canvas.onclick = event => {
  if (dragged > 4) return;
  const [x, y] = pointer(event);
  const distance = id => Math.hypot(place(id)[0] - x, place(id)[1] - y);
  const nearest = [...names.keys()].reduce((best, id) => (distance(id) < distance(best) ? id : best), 0);
  choose(distance(nearest) < 30 ? nearest : null, false);
};
canvas.onwheel = event => {
  event.preventDefault();
  const [[x, y], zoom] = [pointer(event), Math.max(0.5, view.zoom * Math.exp(-event.deltaY / 400))];
  view.x += ((2 * x) / canvas.width - 1) * (1 / view.zoom - 1 / zoom);
  view.y += ((2 * y) / canvas.height - 1) * (1 / view.zoom - 1 / zoom);
  view.zoom = zoom;
  draw();
};
search.oninput = find;
search.onchange = () => find().slice(0, 1).forEach(id => choose(id, true));

legend.append(...sets.filter(([name]) => name).map(([name], i) => element("span", "● " + name + " ", colours[i])));
draw();
// report.html#find=NAME opens on that name.
search.value = new URLSearchParams(location.hash.slice(1)).get("find") ?? "";
search.onchange();
