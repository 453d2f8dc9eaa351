// The list of tasks, its filters, and one task's timeline. A `row` is an index into `data.rows`.
const [ON_TIME, LATE, DECLINED] = [0, 1, 5];
const ROWS_ON_A_PAGE = 12;
const isMiss = (outcome) => outcome !== ON_TIME && outcome !== DECLINED;

class TaskBrowser {
  constructor(data, sites) {
    Object.assign(this, { data, sites, rows: data.rows, names: new Map(data.vehicleNames), first: 0 });
    this.all = [...this.rows.task.keys()];
    const { outcome, overrun, cost, lifetime } = this.rows;
    const group = (row) => (outcome[row] === LATE ? 0 : isMiss(outcome[row]) ? 1 : 2);
    const badness = (row) => [overrun, cost, lifetime][group(row)][row];
    this.worstFirst = [...this.all].sort((a, b) => group(a) - group(b) || badness(b) - badness(a));

    const form = byId("filters");
    this.fields = form.elements;
    this.choices = { class: "task_class", outcome: "outcome", cause: "cause", site: "rsu" };
    const labels = { class: data.classes, outcome: data.outcomes, cause: data.causes, site: sites.map((each) => each.title) };
    this.fields.outcome.add(new Option("any miss", "miss"));
    for (const [name, column] of Object.entries(this.choices)) {
      const used = new Set(this.rows[column]);
      if (used.has(-1)) this.fields[name].add(new Option("no RSU", -1));
      labels[name].forEach((label, code) => (used.has(code) || name === "site") && this.fields[name].add(new Option(label, code)));
    }
    form.oninput = () => this.filter();
    form.onreset = () => setTimeout(() => this.filter()); // the fields are cleared only afterwards
    form.onsubmit = () => false;
    byId("open-task").onsubmit = (event) => {
      event.preventDefault();
      this.openNumber(byId("task-number").value);
    };
    byId("earlier").onclick = () => this.list(this.first - ROWS_ON_A_PAGE);
    byId("later").onclick = () => this.list(this.first + ROWS_ON_A_PAGE);
    this.filter();
    const followLink = () => location.hash.startsWith("#task-") && this.openNumber(location.hash.slice(6));
    addEventListener("hashchange", followLink);
    followLink();
  }

  vehicleName(vehicle) {
    return this.names.get(vehicle) ?? String(vehicle);
  }

  // Sets these filters and clears the others.
  only(filters) {
    for (const name of [...Object.keys(this.choices), "vehicle", "since", "until"]) this.fields[name].value = filters[name] ?? "";
    this.filter();
    byId("tasks").scrollIntoView();
  }

  filter() {
    const { rows, fields } = this, tests = [];
    for (const [name, column] of Object.entries(this.choices)) {
      const value = fields[name].value;
      if (value === "miss") tests.push((row) => isMiss(rows.outcome[row]));
      else if (value) tests.push((row) => rows[column][row] === Number(value));
    }
    const vehicle = fields.vehicle.value.trim();
    if (vehicle) tests.push((row) => this.vehicleName(rows.vehicle[row]) === vehicle);
    const [since, until] = [fields.since, fields.until].map((field) => Math.fround(field.valueAsNumber));
    tests.push((row) => !(rows.created[row] < since || rows.created[row] > until));
    const ordered = fields.order.value === "worst" ? this.worstFirst : this.all;
    this.matches = ordered.filter((row) => tests.every((test) => test(row)));
    this.list(0);
  }

  list(first) {
    const { rows, data, matches } = this, shown = matches.slice(first, first + ROWS_ON_A_PAGE);
    this.first = first;
    byId("task-list").tBodies[0].replaceChildren(...shown.map((row) => {
      const cells = [
        element("button", { type: "button", className: "link" }, rows.task[row]),
        data.classes[rows.task_class[row]],
        data.outcomes[rows.outcome[row]],
        data.causes[rows.cause[row]],
        this.vehicleName(rows.vehicle[row]),
        this.sites[rows.rsu[row]]?.label ?? "-",
        `${rows.created[row].toFixed(3)} s`,
        rows.outcome[row] <= LATE ? seconds(rows.lifetime[row]) : "-",
      ];
      return element("tr", { onclick: () => this.open(row), ariaCurrent: row === this.opened }, ...cells.map((cell) => element("td", {}, cell)));
    }));
    byId("earlier").disabled = first === 0;
    byId("later").disabled = first + ROWS_ON_A_PAGE >= matches.length;
    const range = `${counted(first + 1)} to ${counted(first + shown.length)} of ${counted(matches.length)} tasks`;
    byId("matches").value = shown.length ? `${range}${data.complete ? "" : " on this page"}` : "No task matches.";
  }

  openNumber(typed) {
    const digits = typed.replace(/^\s*(task|#)|[\s,]/gi, ""), ids = this.rows.task;
    const row = firstAbove(ids, Number(digits)) - 1;
    if (!/^\d+$/.test(digits)) this.show("Type the number of a task, such as 0.");
    else if (ids[row] === Number(digits)) this.open(row);
    else if (this.data.complete) this.show(`This run has no task ${digits}.${ids.length ? ` The last is ${ids.at(-1)}.` : ""}`);
    else this.show(`Task ${digits} is not in this page's sample. To see it: `, element("code", {}, `vecsim trace show RUN ${digits}`));
  }

  verdict(row) {
    const { rows, data } = this, outcome = rows.outcome[row], story = data.stories[rows.task[row]];
    const lead = `Task ${rows.task[row]} (${data.classes[rows.task_class[row]]})`;
    if (story) return `${lead} ${story.verdict}`;
    const result = outcome === LATE ? `late by ${seconds(rows.overrun[row])}`
      : `${data.outcomes[outcome]}, ${outcome === ON_TIME ? "in" : "after"} ${seconds(rows.lifetime[row])}`;
    const through = rows.delay[row] === rows.cause[row] ? "" : `, then ${data.causes[rows.delay[row]]}`;
    return `${lead} ${result}: ${data.causes[rows.cause[row]]}${through} (${seconds(rows.causeSeconds[row])})`;
  }

  facts(row) {
    const { rows, data } = this, deadline = rows.deadline[row];
    const path = data.path.filter((step) => rows[`t_${step}`][row]).map((step) => `${step.replace("_", " ")} ${seconds(rows[`t_${step}`][row])}`);
    const demand = [prefixed(rows.size[row], "bit"), prefixed(rows.cycles[row], "cycles"), deadline < Infinity ? `deadline ${seconds(deadline)}` : "no deadline"];
    const facts = data.stories[rows.task[row]]?.facts ?? [
      ["Made", `at ${rows.created[row].toFixed(3)} s by vehicle ${this.vehicleName(rows.vehicle[row])}: ${demand.join(", ")}`],
      ["Policy chose", data.phrases[rows.chosen[row]]],
      ["Carried out", data.phrases[rows.executed[row]] ?? data.placements[rows.placement[row]]],
      ["Critical path", `${path.join(" + ") || "0 s"} = ${seconds(rows.lifetime[row])}`],
    ];
    return [...facts, ["Cost", `${figure(rows.cost[row])}, with ${figure(rows.energy[row])} J`]].filter(([, text]) => text);
  }

  timeline(row) {
    const { rows, data } = this, { spans } = data, task = rows.task[row], deadline = rows.deadline[row];
    const marked = deadline <= 1.5 * rows.lifetime[row];
    const scale = Math.max(rows.lifetime[row], marked ? deadline : 0) || 1, share = (time) => `${(100 * time) / scale}%`;
    const line = (...cells) => element("tr", {}, ...cells.map((cell) => (cell instanceof Node ? cell : element("td", {}, cell))));
    const bar = (step, start, length, where) => line(
      step.replace("_", " "),
      element(
        "td",
        { className: "lane" },
        element("div", { className: "bar", style: `margin-left:${share(start)};width:${share(length)};background:${data.colours[step]}` }),
        marked ? element("div", { className: "deadline", title: "deadline", style: `left:${share(deadline)}` }) : "",
      ),
      seconds(length),
      where,
    );
    const lines = this.facts(row).map(([label, text]) => line(label, element("td", { colSpan: 3 }, text)));
    const waited = Number.isNaN(rows.decided[row]) ? rows.lifetime[row] : rows.decided[row];
    if (waited > 1e-9) lines.push(bar("decision", 0, waited, ""));
    for (let i = firstAbove(spans.task, task - 1), part = null; spans.task[i] === task; part = spans.part[i++]) {
      if (spans.part[i] !== part) lines.push(line(element("td", { colSpan: 4, className: "part" }, data.phrases[spans.title[i]])));
      lines.push(bar(data.steps[spans.step[i]], spans.start[i], spans.length[i], data.phrases[spans.where[i]]));
    }
    return element("table", { className: "timeline" }, ...lines);
  }

  open(row) {
    this.opened = row;
    this.list(this.first);
    const hasPlace = !Number.isNaN(this.rows.x[row]);
    this.show(
      element("b", {}, this.verdict(row)),
      this.timeline(row),
      element("button", { type: "button", disabled: !hasPlace, onclick: () => this.showOnMap(row) }, "Show on the map"),
      element("span", { className: "note" }, " For the tasks that were in its way: ", element("code", {}, `vecsim trace show RUN ${this.rows.task[row]}`)),
    );
  }

  show(...content) {
    byId("task").replaceChildren(...content);
    byId("task").hidden = false;
    byId("task").scrollIntoView({ block: "nearest" });
  }
}
