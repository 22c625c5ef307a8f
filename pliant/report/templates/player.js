// Draws a film from player.py with a depth buffer of its own, since WebGL is often off on remote and lab machines.
function play(root, film) {
  const [canvas, button, slider, caption] = ["canvas", "button", "input", "output"].map((tag) => root.querySelector(tag));
  const unpack = (Kind, name) => new Kind(Uint8Array.from(atob(film[name]), (c) => c.charCodeAt(0)).buffer);
  const [points, motion, tool, push] = ["points", "motion", "tool", "push"].map((name) => unpack(Float32Array, name));
  const normals = unpack(Int8Array, "normals"), rgba = unpack(Uint8Array, "rgba");
  const mover = unpack(Uint16Array, "mover"), triangles = unpack(Uint32Array, "triangles");
  const { width, height } = canvas, pen = canvas.getContext("2d"), frames = film.captions.length;
  const image = pen.createImageData(width, height), pixels = new Uint32Array(image.data.buffer);
  const depth = new Float32Array(width * height), light = new Float32Array(mover.length);
  const screen = new Float32Array(points.length), shadow = new Float32Array(points.length);
  const STILL = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0], movers = motion.length / 12 / frames;
  let azimuth = (film.camera.azimuth_deg * Math.PI) / 180, elevation = (film.camera.elevation_deg * Math.PI) / 180;
  let scale = (0.56 * height) / film.camera.radius, right, up, ahead;
  let frame = 0, playing = !matchMedia("(prefers-reduced-motion)").matches, began = 0, visible = true, stale = true;

  // Orthographic: pixels to the right, pixels down, and metres away.
  function project(x, y, z, out = [], at = 0) {
    const centre = film.camera.centre, a = x - centre[0], b = y - centre[1], c = z - centre[2];
    out[at] = width / 2 + scale * (a * right[0] + b * right[1]);
    out[at + 1] = height / 2 - scale * (a * up[0] + b * up[1] + c * up[2]);
    out[at + 2] = a * ahead[0] + b * ahead[1] + c * ahead[2];
    return out;
  }

  function pose() {
    const [cos, sin, level, rise] = [Math.cos(azimuth), Math.sin(azimuth), Math.cos(elevation), Math.sin(elevation)];
    [right, up, ahead] = [[sin, -cos], [-rise * cos, -rise * sin, level], [level * cos, level * sin, rise]];
    const moves = [STILL];
    for (let body = 0; body < movers; body++) moves.push(motion.subarray(12 * (frame * movers + body)));
    for (let vertex = 0, at = 0; vertex < mover.length; vertex++, at += 3) {
      const T = moves[mover[vertex]];
      const turned = (of, row) => T[4 * row] * of[at] + T[4 * row + 1] * of[at + 1] + T[4 * row + 2] * of[at + 2];
      const x = turned(points, 0) + T[3], y = turned(points, 1) + T[7], z = turned(points, 2) + T[11];
      const facing = turned(normals, 0) * ahead[0] + turned(normals, 1) * ahead[1] + turned(normals, 2) * ahead[2];
      light[vertex] = 0.55 + (0.4 * Math.max(-facing, 0) + 0.22 * turned(normals, 2)) / 127;
      project(x, y, z, screen, at);
      project(x + 0.15 * (z - film.floor), y + 0.25 * (z - film.floor), film.floor, shadow, at);
    }
  }

  // One triangle, row by row. u and v are the weights of its second and third corner.
  function fill(corners, a, b, c, red, green, blue, translucent, lit) {
    const x0 = corners[3 * a], y0 = corners[3 * a + 1], z0 = corners[3 * a + 2];
    const x1 = corners[3 * b] - x0, y1 = corners[3 * b + 1] - y0, z1 = corners[3 * b + 2] - z0;
    const x2 = corners[3 * c] - x0, y2 = corners[3 * c + 1] - y0, z2 = corners[3 * c + 2] - z0;
    const area = x1 * y2 - x2 * y1;
    if (!(area < 0)) return; // it faces away
    const l0 = lit ? light[a] : 1, l1 = lit ? light[b] - l0 : 0, l2 = lit ? light[c] - l0 : 0;
    const du = y2 / area, dv = -y1 / area, last = Math.min(y0 + Math.max(0, y1, y2), height - 1);
    for (let y = Math.max(Math.ceil(y0 + Math.min(0, y1, y2)), 0); y <= last; y++) {
      const u0 = (-x0 * y2 - (y - y0) * x2) / area, v0 = (x0 * y1 + (y - y0) * x1) / area;
      let from = 0, to = width - 1;
      for (let edge = 0; edge < 3; edge++) {
        const value = 1e-6 + (edge == 0 ? u0 : edge == 1 ? v0 : 1 - u0 - v0), slope = edge == 0 ? du : edge == 1 ? dv : -du - dv;
        if (slope > 0) from = Math.max(from, -value / slope);
        else if (slope < 0) to = Math.min(to, -value / slope);
      }
      for (let x = Math.ceil(from); x <= to; x++) {
        const u = u0 + x * du, v = v0 + x * dv, z = z0 + u * z1 + v * z2, at = y * width + x;
        if (z > depth[at]) continue;
        let shade = Math.min(l0 + u * l1 + v * l2, 1), alpha = lit ? 255 : 30, behind = 0;
        if (!translucent) depth[at] = lit ? z : 1e9;
        else if (pixels[at] >>> 24 < 255) alpha = 127 + (pixels[at] >>> 25);
        else [shade, behind] = [shade / 2, (pixels[at] >> 1) & 0x7f7f7f];
        pixels[at] = behind + ((alpha << 24) | ((blue * shade) << 16) | ((green * shade) << 8) | (red * shade));
      }
    }
  }

  function stroke(colour, thickness, ...lines) {
    pen.beginPath();
    for (const line of lines) line.forEach(([x, y], index) => (index ? pen.lineTo(x, y) : pen.moveTo(x, y)));
    Object.assign(pen, { strokeStyle: `rgb(${colour.slice(0, 3).map((c) => 255 * c)})`, lineWidth: thickness, lineJoin: "round" });
    pen.stroke();
  }

  function draw() {
    pose();
    pixels.fill(0);
    depth.fill(1e9);
    for (const translucent of [false, true]) {
      for (let at = 0; at < triangles.length; at += 3) {
        const a = triangles[at], b = triangles[at + 1], c = triangles[at + 2];
        if (translucent != rgba[4 * a + 3] < 230) continue;
        if (film.floor !== null && mover[a] && !translucent) fill(shadow, a, b, c, 0, 0, 0, false, false);
        fill(screen, a, b, c, rgba[4 * a], rgba[4 * a + 1], rgba[4 * a + 2], translucent, true);
      }
    }
    pen.putImageData(image, 0, 0);
    const trail = Array.from({ length: frame + 1 }, (_, index) => project(...tool.subarray(3 * index, 3 * index + 3)));
    const tip = trail[frame], end = project(...[0, 1, 2].map((axis) => tool[3 * frame + axis] + push[3 * frame + axis]));
    const [dx, dy] = [0, 1].map((axis) => 0.12 * (end[axis] - tip[axis]));
    pen.globalCompositeOperation = "source-over";
    stroke(film.colours.trail, 3, trail);
    stroke(film.colours.push, 5, [tip, end], [[end[0] - dx - dy / 2, end[1] - dy + dx / 2], end, [end[0] - dx + dy / 2, end[1] - dy - dx / 2]]);
    pen.globalCompositeOperation = "destination-over";
    const [x, y] = film.camera.centre.map((value) => Math.round(4 * value) / 4), far = Math.ceil(4 * film.camera.radius);
    for (let off = -far; film.floor !== null && off <= far; off += 0.25) { // squares of 0.25 m
      const ends = [[off, -far], [off, far], [-far, off], [far, off]].map(([a, b]) => project(x + a, y + b, film.floor));
      stroke([0.84, 0.86, 0.88], 1.5, ends.slice(0, 2), ends.slice(2));
    }
    pen.fillStyle = "#f4f6f8";
    pen.fillRect(0, 0, width, height);
    [slider.value, caption.value, button.textContent] = [frame, film.captions[frame], playing ? "Pause" : "Play"];
    stale = false;
  }

  function tick() {
    const due = playing ? Math.floor((performance.now() - began) / 1000 * film.rate) % frames : frame;
    if (visible && (stale || due != frame)) {
      frame = due;
      draw();
    }
    requestAnimationFrame(tick);
  }

  button.onclick = () => ([playing, stale, began] = [!playing, true, performance.now() - (1000 * frame) / film.rate]);
  slider.oninput = () => {
    [playing, frame] = [false, +slider.value];
    draw();
  };
  canvas.onpointerdown = (event) => canvas.setPointerCapture(event.pointerId);
  canvas.onpointermove = (event) => {
    if (!event.buttons) return;
    if (event.shiftKey) scale *= Math.exp(-event.movementY / 200);
    else [azimuth, elevation] = [azimuth - event.movementX / 150, Math.max(-1.57, Math.min(0, elevation - event.movementY / 150))];
    stale = true;
  };
  new IntersectionObserver((seen) => (visible = seen.at(-1).isIntersecting)).observe(canvas);
  began = performance.now();
  draw();
  tick();
}
