// The sample browser. Every text goes in as a text node, never as markup.
"use strict";
const PAGE = 10;
const byId = (id) => document.getElementById(id);
const blocks = [...document.querySelectorAll("script[data-kind]")];
const tasks = blocks.filter((block) => block.dataset.kind === "task");
let task, models, answers, samples, matching, page, latest;

async function unpack(block) {
  const text = atob(block.textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function offer(id, names) {
  const select = byId(id);
  const chosen = select.value;
  select.replaceChildren(...names.map((name) => new Option(name, name)));
  if (names.includes(chosen)) select.value = chosen;
}

async function load() {
  const request = (latest = {});
  const block = tasks[byId("task").selectedIndex];
  models = blocks.filter((each) => each.dataset.kind === "model" && each.dataset.task === block.dataset.task);
  offer("model", models.map((each) => each.dataset.name));
  const loaded = await Promise.all([block, models[byId("model").selectedIndex]].map(unpack));
  if (request !== latest) return;
  [task, answers] = loaded;
  samples = task.samples.map(([id, dialogue, position, gold], index) => (
    { id, index, gold, turns: task.dialogues[dialogue].slice(0, position + 1) }
  ));
  offer("judge", Object.keys(answers.labels));
  offer("gold", ["any", ...task.labels]);
  filter();
}

function labelOf(sample, condition) {
  return (answers.labels[byId("judge").value]?.[condition] ?? answers.labels[""]?.[condition])?.[sample.index];
}

function filter() {
  const query = byId("search").value.toLowerCase();
  const [gold, show] = [byId("gold"), byId("show").value];
  matching = samples.filter((sample) => {
    const labels = Object.keys(task.conditions).map((condition) => labelOf(sample, condition));
    const right = labels.includes(sample.gold);
    const texts = () => [sample.id, ...sample.turns.flat(), ...Object.values(answers.texts).map((all) => all[sample.index])];
    return (gold.selectedIndex === 0 || sample.gold === gold.value)
      && { all: true, differ: new Set(labels).size > 1, right, wrong: !right }[show]
      && (!query || texts().some((text) => text?.toLowerCase().includes(query)));
  });
  draw(0);
}

function chip(label, right) {
  return label ? element("span", right ? "chip right" : "chip", right ? `${label} ✓` : label) : "";
}

function card(sample) {
  const line = ([speaker, text]) => (speaker || text ? element("p", "", element("b", "", `${speaker}: `), text) : "");
  const history = element("div", "history", ...sample.turns.slice(0, -1).map(line));
  const real = element("div", "real", element("small", "", sample.turns.at(-1)[1] ? "the real turn" : "gold"), chip(sample.gold), line(sample.turns.at(-1)));
  const text = (stage) => element("p", "", answers.texts[stage]?.[sample.index] ?? "");
  const given = Object.keys(answers.texts).filter((stage) => !(stage in task.conditions))
    .map((stage) => element("div", "given", element("b", "", stage), text(stage)));
  const replies = Object.entries(task.conditions).map(([condition, marks]) => {
    const label = labelOf(sample, condition);
    const name = element("b", "", condition + (marks.hindsight ? "†" : ""));
    return element("div", "reply", name, chip(label, label === sample.gold), text(condition));
  });
  return element("article", "card sample",
    element("div", "", element("small", "", sample.id), history, real),
    element("div", "", ...given, element("div", "replies", ...replies)));
}

function draw(number) {
  page = number;
  const [start, end] = [page * PAGE, Math.min((page + 1) * PAGE, matching.length)];
  byId("samples").replaceChildren(...matching.slice(start, end).map(card));
  for (const history of document.querySelectorAll(".history")) history.scrollTop = history.scrollHeight;
  byId("count").textContent = matching.length ? `${start + 1}–${end} of ${matching.length}` : "no samples match";
  byId("previous").disabled = page === 0;
  byId("next").disabled = end === matching.length;
}

offer("task", tasks.map((block) => block.dataset.name));
for (const id of ["task", "model"]) byId(id).addEventListener("change", load);
for (const id of ["judge", "gold", "show", "search"]) byId(id).addEventListener("input", filter);
byId("previous").addEventListener("click", () => draw(page - 1));
byId("next").addEventListener("click", () => draw(page + 1));
load();
