// Steps through the graph that src/diagram/tour.ts writes. Whatever comes from the specification is set as text.
const byId = (id) => document.getElementById(id);
const { tour, findings } = JSON.parse(byId("data").textContent);

function make(tag, content, properties = {}) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...[content].flat());
  return element;
}

function indented({ text, depth, note }) {
  return make("li", note ? `${text} (${note})` : text, { style: `padding-left: ${depth}em` });
}

for (const { level, code, line, message, help, runs = [] } of findings) {
  const shown = runs.flatMap(({ title, steps }) => [make("h3", title), make("ol", steps.map(indented))]);
  const heading = make("h2", `${level}[${code}], line ${line}`, { className: level });
  byId("findings").append(heading, make("p", message), ...shown, make("p", help ?? ""));
}

/** The events so far, each with the state that it led to. The first entry is the start. */
let run = [];
const here = () => run.at(-1).state;
const framesOf = (state) => tour.states[state].frames.map((index) => tour.frames[index]);
const depthOf = (state) => Math.max(-1, ...framesOf(state).map(({ depth }) => depth));
const isCut = (state) => tour.states[state].frames.length === 0;

/** Takes a shortest way to a state that passes the test, if there is one, and one with no interrupt if it can. */
function goTo(test, mayInterrupt = false) {
  const previous = new Map([[here(), undefined]]);
  for (const state of previous.keys()) {
    if (!isCut(state) && test(state)) {
      const path = [];
      for (let at = state; previous.get(at); at = previous.get(at).from)
        path.unshift({ event: previous.get(at).event, state: at });
      return run.push(...path);
    }
    for (const [event, to] of tour.states[state].ways)
      if (!previous.has(to) && (mayInterrupt || !tour.events[event].interrupts))
        previous.set(to, { from: state, event });
  }
  if (!mayInterrupt) goTo(test, true);
}

/** Those that lead somewhere new come first, so that plain stepping does not go round in a loop. Interrupts come last. */
function choices() {
  const rank = ([, to]) => (isCut(to) ? Infinity : run.filter(({ state }) => state === to).length);
  const isAside = ([event]) => Number(tour.events[event].interrupts ?? false);
  return tour.states[here()].ways.toSorted((a, b) => isAside(a) - isAside(b) || rank(a) - rank(b) || 0);
}

const take = ([event, state]) => run.push({ event, state });
const actions = {
  restart: () => (run = [{ state: Number(byId("cast").value) }]),
  back: () => run.pop(),
  step: () => take(choices()[0]),
  over() {
    const depth = depthOf(here());
    actions.step();
    goTo((state) => depthOf(state) <= depth);
  },
  out() {
    const depth = depthOf(here());
    goTo((state) => depthOf(state) < depth);
  },
};

function showViews(events) {
  const views = tour.agents.flatMap((agent) => {
    const sights = events.flatMap(({ seen }, at) =>
      seen
        .filter(([who]) => who === agent)
        .map(([, text]) => make("li", text, { className: at === events.length - 1 ? "new" : "" })),
    );
    const isCast =
      !agent.includes("#") ||
      byId("cast")
        .selectedOptions[0].text.split(/[\s,{}]/)
        .includes(agent);
    return isCast ? [make("section", [make("h3", agent), sights.length > 0 ? make("ol", sights) : "nothing yet"])] : [];
  });
  byId("views").replaceChildren(...views);
}

function show() {
  const [frames, ways] = [framesOf(here()), choices()];
  const events = run.slice(1).map(({ event }) => tour.events[event]);
  const end = isCut(here()) ? "The run goes deeper than this page holds. Go back." : "The run is complete.";
  byId("status").textContent = ways.length > 0 ? "" : end;
  byId("stack").replaceChildren(...frames.map(indented));
  byId("run").replaceChildren(...events.map(indented));
  byId("choices").replaceChildren(
    ...ways.map((way) => {
      const { text, interrupts } = tour.events[way[0]];
      return make("button", text, { className: interrupts ? "interrupt" : "", onclick: () => (take(way), show()) });
    }),
  );
  showViews(events);
  byId("back").disabled = run.length < 2;
  byId("step").disabled = byId("over").disabled = ways.length === 0;
  byId("out").disabled = depthOf(here()) < 1;

  for (const element of document.querySelectorAll(".current, .taken")) element.classList.remove("current", "taken");
  for (const { element } of frames) byId(element)?.classList.add("current");
  byId(events.at(-1)?.element)?.classList.add("taken");
  byId(frames.at(-1)?.element)?.scrollIntoView({ block: "center", inline: "nearest" });
}

byId(tour ? "tour" : "no-tour").hidden = false;
if (tour) {
  byId("cast").append(...tour.starts.map(({ label, state }) => make("option", label, { value: state })));
  byId("cast").selectedIndex = Math.min(1, tour.starts.length - 1);
  for (const [id, action] of Object.entries(actions)) byId(id).onclick = () => (action(), show());
  byId("cast").onchange = byId("restart").onclick;
  document.onkeydown = ({ key, target }) => {
    if (target !== byId("cast")) byId({ ArrowRight: "step", ArrowLeft: "back" }[key])?.click();
  };
  byId("restart").click();
}
