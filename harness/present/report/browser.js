// The sample browser. The address holds the view, and the page is drawn from it alone.
// Every text goes in as a text node, never as markup.
"use strict";
const PAGE = 10;
const CONTROLS = ["task", "model", "rival", "judge", "condition", "show", "gold", "answer", "slice", "search"];
const FAILED = /^\((refused|empty|unparsed|truncated|unanswered)\)$/;
const MISSING = /^\((pending|error|skipped|blank|tie|unread)\)$/;
const byId = (id) => document.getElementById(id);
const blocks = [...document.querySelectorAll("script[data-kind]")];
const unpacked = new Map();
let view, latest, drawn;

function find(kind, task) {
  return blocks.filter(({ dataset }) => dataset.kind === kind && (task === undefined || dataset.task === task));
}

function unpack(block) {
  if (!unpacked.has(block)) {
    const text = atob(block.textContent);
    const bytes = new Uint8Array(text.length);
    for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
    unpacked.set(block, new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json());
  }
  return unpacked.get(block);
}

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

// Fills a menu with values, or pairs of a value and its name, and chooses what the address asks for.
function offer(id, choices, wanted) {
  const select = byId(id);
  const pairs = choices.map((each) => (Array.isArray(each) ? each : [each, each]));
  if (select.offered !== JSON.stringify(pairs)) select.replaceChildren(...pairs.map(([value, name]) => new Option(name, value)));
  select.offered = JSON.stringify(pairs);
  select.value = pairs.some(([value]) => value === wanted.get(id)) ? wanted.get(id) : pairs[0][0];
  select.parentElement.hidden = pairs.length < 2 && id !== "task" && id !== "model";
  return select.value;
}

function titled(task, name) {
  const title = task.meanings[name]?.[0];
  return name + (task.conditions[name]?.hindsight ? "†" : "") + (title ? ` ${title}` : "");
}

function outcomes(graded, several, rival) {
  return [
    ["", "all"],
    ...(graded ? [["right", several ? "some right" : "right"], ["wrong", several ? "none right" : "wrong"]] : []),
    ...(graded && rival ? [["wins", "right, and the other wrong"], ["loses", "wrong, and the other right"]] : []),
    ...(rival ? [["apart", "the models differ"]] : []),
    ...(several ? [["differ", "conditions differ"]] : []),
    ["failed", "no answer"],
  ];
}

async function show() {
  const request = (latest = {});
  const wanted = new URLSearchParams(location.search);
  const title = offer("task", find("task").map((each) => each.dataset.name), wanted);
  const models = new Map(find("model", title).map((each) => [each.dataset.name, each]));
  const model = offer("model", [...models.keys()], wanted);
  const rival = offer("rival", [["", "none"], ...[...models.keys()].filter((name) => name !== model)], wanted);
  const names = rival ? [model, rival] : [model];
  byId("samples").ariaBusy = "true";
  const [task, ...answers] = await Promise.all([find("task", title)[0], ...names.map((name) => models.get(name))].map(unpack));
  if (request !== latest) return;
  const all = Object.keys(task.conditions);
  const fair = all.filter((name) => !task.conditions[name].hindsight && !task.conditions[name].control);
  const pooled = fair.length === all.length ? "all" : "all that rank";
  const condition = offer("condition", [...(all.length > 1 && fair.length ? [["", pooled]] : []), ...all.map((name) => [name, titled(task, name)])], wanted);
  const conditions = condition ? [condition] : fair;
  const any = (choices) => [["", "any"], ...choices];
  if (document.activeElement !== byId("search") || !typing) byId("search").value = wanted.get("search") ?? "";
  view = {
    title, task, names, answers, conditions,
    judge: offer("judge", Object.keys(answers[0].labels).map((name) => [name, name || "none"]), wanted),
    show: offer("show", outcomes(task.labels.length, conditions.length > 1, rival), wanted),
    gold: offer("gold", any(task.labels), wanted),
    answer: offer("answer", any(task.labels), wanted),
    slice: offer("slice", any((task.slices ??= [...new Set(task.samples.flatMap((each) => each[4]))].sort())), wanted),
    search: (wanted.get("search") ?? "").toLowerCase(),
  };
  draw(task.samples.map((_, index) => index).filter(matches), Number(wanted.get("page")) || 1);
  drawn = location.search;
}

function verdict(answers, condition, index, judge = view.judge) {
  return (answers.labels[judge]?.[condition] ?? answers.labels[""]?.[condition])?.[index];
}

function mentions(index) {
  const { task, answers, search } = view;
  const [id, dialogue, position] = task.samples[index];
  const turns = ((task.lowered ??= new Map()).get(dialogue)
    ?? task.lowered.set(dialogue, task.dialogues[dialogue].map((turn) => turn.join(": ").toLowerCase())).get(dialogue));
  const said = (own) => ((own.lowered ??= [])[index] ??= [own.texts, own.labels[""] ?? {}]
    .flatMap(Object.values).map((all) => all[index]).join("\n").toLowerCase());
  return id.toLowerCase().includes(search)
    || turns.some((turn, at) => at <= position && turn.includes(search))
    || answers.some((own) => said(own).includes(search));
}

function matches(index) {
  const [, , , gold, slices] = view.task.samples[index];
  const [own, other] = view.answers.map((answers) => view.conditions.map((name) => verdict(answers, name, index)));
  const named = (text, label) => text === label || (text?.[0] === "[" && text.includes(JSON.stringify(label)));
  const wrong = (given) => !given.includes(gold) && given.some((each) => each != null && !MISSING.test(each));
  const passes = {
    "": () => true,
    right: () => own.includes(gold),
    wrong: () => wrong(own),
    wins: () => own.includes(gold) && wrong(other),
    loses: () => wrong(own) && other.includes(gold),
    apart: () => own.some((each, at) => each !== other[at]),
    differ: () => new Set(own).size > 1,
    failed: () => own.some((each) => FAILED.test(each)),
  };
  return (!view.gold || named(gold, view.gold))
    && (!view.answer || own.some((each) => named(each, view.answer)))
    && (!view.slice || slices.includes(view.slice))
    && passes[view.show]()
    && (!view.search || mentions(index));
}

function chip(label, gold) {
  const right = view.task.labels.length && label === gold;
  return label == null ? "" : element("span", right ? "chip right" : "chip", right ? `${label} ✓` : label);
}

async function calls(box, title, task, index, model, stage) {
  const block = index < task.held && find("calls", title)[Math.floor(index / task.chunk)];
  const found = block ? (await unpack(block))[index % task.chunk].filter((each) => each[0] === model && each[1] === stage) : [];
  const text = (name, body) => (body ? element("div", "", element("small", "", name), element("pre", "", body)) : "");
  box.append(...found.map(([, , party, part, messages, reasoning, reply, scores]) => element("div", "call",
    element("b", "", [party ? `Asked of ${party}` : "Asked of the model", part && `call ${part}`].filter(Boolean).join(", ")),
    ...messages.map(([role, content]) => text(role, content)),
    text("reasoning", reasoning),
    text("raw reply", reply),
    text("log-probability of each choice", scores?.join(", ")))));
  if (!found.length) {
    box.append(element("p", "note", block ? "No call is stored for this answer." : "This file does not hold this sample's calls. `affect-eval samples` prints them."));
  }
}

function reply(index, at, stage) {
  const { title, task, answers, names } = view;
  const judges = Object.entries(answers[at].labels).filter(([, given]) => stage in given);
  const gold = task.samples[index][3];
  const verdicts = judges.map(([judge, given]) => element("span", "verdict", judges.length > 1 ? element("small", "", judge) : "", chip(given[stage][index], gold)));
  const name = element("b", "", titled(task, stage));
  name.title = task.meanings[stage]?.[1] ?? "";
  const more = element("details", "calls", element("summary", "", "Prompt and raw reply"));
  more.addEventListener("toggle", () => calls(more, title, task, index, names[at], stage), { once: true });
  return element("div", stage in task.conditions ? "reply" : "reply given", name, ...verdicts, element("p", "", answers[at].texts[stage]?.[index] ?? ""), more);
}

function card(index) {
  const { task, answers, names } = view;
  const [id, dialogue, position, gold, slices, choices] = task.samples[index];
  const turns = task.dialogues[dialogue].slice(0, position + 1);
  const line = ([speaker, text]) => (speaker || text ? element("p", "", element("b", "", `${speaker}: `), text) : "");
  const history = element("div", "history", ...turns.slice(0, -1).map(line), ...choices.map((each, at) => line([String.fromCharCode(65 + at), each])));
  history.tabIndex = 0;
  history.classList.toggle("talk", Boolean(turns.at(-1)[1]));
  const real = gold == null && !turns.at(-1)[1] ? "" : element("div", "real", element("small", "", turns.at(-1)[1] ? "the real turn" : "gold"), chip(gold), line(turns.at(-1)));
  const models = names.map((name, at) => {
    const stages = new Set([...Object.keys(answers[at].texts), ...Object.keys(task.conditions)]);
    return element("div", "", element("h4", "", name), element("div", "replies", ...[...stages].map((stage) => reply(index, at, stage))));
  });
  return element("article", "card sample", element("div", "", element("small", "", [id, ...slices].join(" · ")), history, real), element("div", "", ...models));
}

function draw(matching, wanted) {
  const { task } = view;
  const page = (view.page = Math.max(1, Math.min(Math.floor(wanted), Math.ceil(matching.length / PAGE))));
  const [start, end] = [(page - 1) * PAGE, Math.min(page * PAGE, matching.length)];
  byId("samples").replaceChildren(...matching.slice(start, end).map(card));
  byId("samples").ariaBusy = "false";
  for (const history of document.querySelectorAll(".history.talk")) history.scrollTop = history.scrollHeight;
  const count = (number) => number.toLocaleString("en");
  byId("count").textContent = matching.length ? `${start + 1}–${end} of ${count(matching.length)}` : "no samples match";
  byId("previous").disabled = page === 1;
  byId("next").disabled = end >= matching.length;
  byId("held").textContent = [
    task.held < task.samples.length && `All ${count(task.samples.length)} samples have their answers here, but only the first ${count(task.held)} their prompts and raw replies.`,
    task.repeats > 1 && `This is the first of ${task.repeats} repeats.`,
    Object.values(task.conditions).some((each) => each.hindsight || each.control) && "Conditions with hindsight (†) and controls count in a filter only when chosen.",
  ].filter(Boolean).join(" ");
}

// While one text is being typed, the address changes in place, so that Back undoes the whole of it.
let typing = false;
function go(changes, isTyping = false) {
  const wanted = new URLSearchParams(location.search);
  for (const [name, value] of Object.entries({ task: byId("task").value, model: byId("model").value, page: "", ...changes })) {
    if (value) wanted.set(name, value);
    else wanted.delete(name);
  }
  history[typing && isTyping ? "replaceState" : "pushState"](null, "", `?${wanted}#browser`);
  typing = isTyping;
  show();
}

for (const id of CONTROLS) byId(id).addEventListener("input", () => go({ [id]: byId(id).value }, id === "search"));
byId("previous").addEventListener("click", () => go({ page: view.page - 1 }));
byId("next").addEventListener("click", () => go({ page: view.page + 1 }));
addEventListener("popstate", () => {
  typing = false;
  if (location.search !== drawn || byId("samples").ariaBusy === "true") show();
});
show();
