// The moving map. Its arrays are flat: points and flights (x, y, time), changes (rsu, time), sites
// (x, y, radius) and failures (x, y, count). Distances are in metres from the map's lower left corner.
(() => {
  const COLOURS = ["#0072b2", "#009e73", "#8e6bbf", "#e69f00", "#56b4e9", "#cc79a7", "#8a6d00"];
  const AWAY = -3;
  const HANDOFF_SHOWN = 1; // s
  const byId = (id) => document.getElementById(id);
  const data = JSON.parse(byId("replay-data").textContent);
  const unpack = (name) => new Float32Array(Uint8Array.from(atob(data[name]), (c) => c.charCodeAt(0)).buffer);
  const [roads, sites, failures, points, firstPoint, changes, firstChange] =
    ["roads", "sites", "failures", "points", "firstPoint", "changes", "firstChange"].map(unpack);
  const [flights, firstFlight] = ["flights", "firstFlight"].map(unpack);
  const [buildings, queues] = ["buildings", "queues"].map(unpack);
  const longestQueue = queues.reduce((most, value, i) => (i % 3 === 2 ? Math.max(most, value) : most), 0);
  const sight = data.sight && sightPicture(data.sight);
  const flies = (site) => firstFlight[site + 1] > firstFlight[site];
  const mostFailures = failures.reduce((most, value, i) => (i % 3 === 2 ? Math.max(most, value) : most), 0);

  const canvas = byId("map"), slider = byId("time");
  const backdrop = document.createElement("canvas"); // all that stands still, drawn once per view
  let view, marked = null, playing = false;
  const screenX = (x) => view.left + x * view.scale;
  const screenY = (y) => view.bottom - y * view.scale;
  const colourOf = (rsu) => COLOURS[rsu % COLOURS.length];

  function sightPicture({ width, height, bits }) {
    const picture = Object.assign(document.createElement("canvas"), { width, height });
    const pixels = new ImageData(width, height), bytes = atob(bits);
    for (let i = 0; i < width * height; i++) {
      if (bytes.charCodeAt(i >> 3) & (128 >> (i & 7))) pixels.data.set([86, 180, 233, 80], 4 * i);
    }
    picture.getContext("2d").putImageData(pixels, 0, 0);
    return picture;
  }

  // The pen lifts at each row of NaN.
  function trace(pen, lines) {
    pen.beginPath();
    for (let i = 0; i < lines.length; i += 2) {
      if (Number.isNaN(lines[i])) continue;
      if (i && !Number.isNaN(lines[i - 2])) pen.lineTo(screenX(lines[i]), screenY(lines[i + 1]));
      else pen.moveTo(screenX(lines[i]), screenY(lines[i + 1]));
    }
  }

  function resetView() {
    const width = canvas.clientWidth, [across, up] = data.size;
    const height = Math.round(Math.min(Math.max((width * up) / across, 220), 640));
    canvas.style.height = `${height}px`;
    for (const each of [canvas, backdrop]) {
      [each.width, each.height] = [width * devicePixelRatio, height * devicePixelRatio];
      each.getContext("2d").scale(devicePixelRatio, devicePixelRatio);
    }
    const scale = Math.min(width / across, height / up);
    view = { width, height, scale, left: (width - across * scale) / 2, bottom: (height + up * scale) / 2 };
    drawBackdrop();
  }

  function circle(pen, x, y, radius) {
    pen.beginPath();
    pen.arc(screenX(x), screenY(y), radius, 0, 2 * Math.PI);
  }

  function drawCoverage(pen, site) {
    circle(pen, sites[3 * site], sites[3 * site + 1], sites[3 * site + 2] * view.scale);
    [pen.fillStyle, pen.strokeStyle] = [`${colourOf(site)}10`, `${colourOf(site)}70`];
    pen.fill();
    pen.stroke();
  }

  function drawBackdrop() {
    const pen = backdrop.getContext("2d");
    pen.clearRect(0, 0, view.width, view.height);
    pen.lineWidth = 1;
    if (sight) pen.drawImage(sight, screenX(0), screenY(data.size[1]), ...data.size.map((each) => each * view.scale));
    trace(pen, buildings);
    pen.fillStyle = "#d9d5ce";
    pen.fill();
    for (let i = 0; i < sites.length; i += 3) if (!flies(i / 3)) drawCoverage(pen, i / 3);
    const lineWidth = Math.min(Math.max(1.5, 6 * view.scale), 8);
    Object.assign(pen, { strokeStyle: "#bcc3cb", lineWidth, lineCap: "round" });
    trace(pen, roads);
    pen.stroke();
    pen.fillStyle = "#e07b00";
    for (let i = 0; i < queues.length; i += 3) {
      circle(pen, queues[i], queues[i + 1], 1 + 3 * Math.sqrt(queues[i + 2] / longestQueue));
      pen.fill();
    }
    pen.fillStyle = "#d5000055";
    for (let i = 0; byId("show-misses").checked && i < failures.length; i += 3) {
      const largest = Math.max(9, (data.cell * view.scale) / 2);
      circle(pen, failures[i], failures[i + 1], Math.max(2.5, largest * Math.sqrt(failures[i + 2] / mostFailures)));
      pen.fill();
    }
    drawSites(pen);
    drawScale(pen);
    draw();
  }

  function drawSites(pen) {
    pen.font = "bold 12px system-ui, sans-serif";
    for (let i = 0; i < sites.length; i += 3) {
      if (flies(i / 3)) continue;
      const x = screenX(sites[i]), y = screenY(sites[i + 1]);
      pen.fillStyle = colourOf(i / 3);
      pen.fill(new Path2D(`M${x} ${y - 12} l6 12 h-12 z`));
      if (sites[i + 2] * view.scale > 25 && sites.length < 3 * 60) pen.fillText(i / 3, x + 6, y - 10);
    }
  }

  function drawScale(pen) {
    const metres = 10 ** Math.floor(Math.log10(view.width / 5 / view.scale));
    Object.assign(pen, { fillStyle: "#5d6b7a", font: "12px system-ui, sans-serif" });
    pen.fillRect(4, view.height - 4, metres * view.scale, 2);
    pen.fillText(metres >= 1000 ? `${metres / 1000} km` : `${metres} m`, 4, view.height - 9);
  }

  // The last of a vehicle's rows whose time (its last field) is not after `time`.
  function rowAt(rows, width, first, vehicle, time) {
    let low = first[vehicle] - 1, high = first[vehicle + 1] - 1;
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (rows[middle * width + width - 1] <= time) low = middle;
      else high = middle - 1;
    }
    return low < first[vehicle] ? -1 : low;
  }

  // The place at `time`, between a row of (x, y, time) and the next one before the row `end`.
  function placeAt(rows, row, end, time) {
    const from = 3 * row, to = row + 1 < end ? from + 3 : from;
    const along = (time - rows[from + 2]) / (rows[to + 2] - rows[from + 2] || Infinity);
    return [0, 1].map((axis) => rows[from + axis] + (rows[to + axis] - rows[from + axis]) * along);
  }

  // It also moves the UAV in `sites`, so that the lines of handoffs end where it is.
  function drawUav(pen, site, time) {
    const row = rowAt(flights, 3, firstFlight, site, time);
    const place = placeAt(flights, row, firstFlight[site + 1], time);
    sites.set(place, 3 * site);
    drawCoverage(pen, site);
    const x = screenX(place[0]), y = screenY(place[1]);
    pen.fillStyle = pen.strokeStyle = colourOf(site);
    pen.beginPath();
    for (let i = firstFlight[site]; i <= row; i++) pen.lineTo(screenX(flights[3 * i]), screenY(flights[3 * i + 1]));
    pen.lineTo(x, y);
    pen.setLineDash([4, 3]);
    pen.stroke();
    pen.setLineDash([]);
    pen.fill(new Path2D(`M${x} ${y - 9} l9 9 l-9 9 l-9 -9 z`));
    pen.font = "bold 12px system-ui, sans-serif";
    pen.fillText(site, x + 8, y - 8);
  }

  function vehicleAt(vehicle, time) {
    const change = rowAt(changes, 2, firstChange, vehicle, time);
    const point = rowAt(points, 3, firstPoint, vehicle, time);
    if (change < 0 || point < 0 || changes[2 * change] === AWAY) return null;
    const [x, y] = placeAt(points, point, firstPoint[vehicle + 1], time);
    const rsu = changes[2 * change];
    const direct = change > firstChange[vehicle] && rsu >= 0 && changes[2 * change - 2] >= 0;
    return { x, y, rsu, handoff: direct && time - changes[2 * change + 1] < HANDOFF_SHOWN };
  }

  function drawVehicle(pen, { x, y, rsu, handoff }) {
    circle(pen, x, y, 3.5);
    [pen.fillStyle, pen.strokeStyle] = rsu < 0 ? ["#fff", "#333"] : [colourOf(rsu), "#fff"];
    pen.fill();
    pen.stroke();
    if (!handoff) return;
    pen.strokeStyle = colourOf(rsu);
    circle(pen, x, y, 7);
    pen.moveTo(screenX(x), screenY(y));
    pen.lineTo(screenX(sites[3 * rsu]), screenY(sites[3 * rsu + 1]));
    pen.stroke();
  }

  function draw() {
    const pen = canvas.getContext("2d"), time = Number(slider.value);
    pen.clearRect(0, 0, view.width, view.height);
    pen.drawImage(backdrop, 0, 0, view.width, view.height);
    pen.lineWidth = 1;
    for (let site = 0; site < sites.length / 3; site++) if (flies(site)) drawUav(pen, site, time);
    let count = 0, handoffs = 0;
    const shown = byId("show-vehicles").checked;
    for (let vehicle = 0; vehicle < firstPoint.length - 1; vehicle++) {
      const state = vehicleAt(vehicle, time);
      if (!state) continue;
      count += 1;
      handoffs += state.handoff;
      if (shown) drawVehicle(pen, state);
    }
    if (marked) {
      Object.assign(pen, { strokeStyle: "#000", lineWidth: 2.5 });
      circle(pen, marked.x, marked.y, 13);
      pen.stroke();
    }
    byId("clock").value = `${time.toFixed(1)} s · vehicles ${count} · handoffs ${handoffs}`;
  }

  function setPlaying(on) {
    playing = on;
    byId("play").textContent = on ? "Pause" : "Play";
    if (on && Number(slider.value) >= data.end - 1e-6) slider.value = 0;
    let before = performance.now();
    const frame = () => {
      if (!playing) return;
      const now = performance.now();
      const time = Number(slider.value) + ((now - before) / 1000) * Number(byId("pace").value);
      [slider.value, before] = [time, now];
      draw();
      if (time < data.end) requestAnimationFrame(frame);
      else setPlaying(false);
    };
    requestAnimationFrame(frame);
  }

  slider.max = data.end;
  slider.oninput = byId("show-vehicles").onchange = draw;
  byId("show-misses").onchange = drawBackdrop;
  byId("play").onclick = () => setPlaying(!playing);
  byId("largest").textContent = mostFailures ? `the largest stands for ${mostFailures.toLocaleString("en")}` : "there were none";
  canvas.ondblclick = window.onresize = resetView;
  canvas.onpointermove = (event) => {
    if (!event.buttons) return;
    view.left += event.movementX;
    view.bottom += event.movementY;
    drawBackdrop();
  };
  canvas.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const factor = event.deltaY < 0 ? 1.25 : 0.8;
    view.scale *= factor;
    view.left = event.offsetX + (view.left - event.offsetX) * factor;
    view.bottom = event.offsetY + (view.bottom - event.offsetY) * factor;
    drawBackdrop();
  }, { passive: false });
  for (const button of document.querySelectorAll("[data-place]")) {
    button.onclick = () => {
      const [x, y, time] = JSON.parse(button.dataset.place);
      marked = { x: x - data.corner[0], y: y - data.corner[1] };
      setPlaying(false);
      slider.value = time;
      resetView();
      byId("replay").scrollIntoView({ block: "center" });
    };
  }
  resetView();
})();
