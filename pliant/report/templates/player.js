// Plays a film from player.py on a 2D canvas, since WebGL is often off on remote and lab machines.
// Each frame moves the mesh's vertices with their bodies, projects them without perspective, and fills the triangles
// against a depth buffer: the opaque ones first, and then the translucent ones over them.
function play(root, film) {
  const FAR = 1e9; // the depth of the background, in metres
  const OPAQUE = 230; // the least alpha, of 255, that hides what is behind
  const SHADOW_ALPHA = 30;
  const SHADOW_SLANT = [0.15, 0.25]; // metres along x and y for each metre above the floor
  const [AMBIENT, HEADLIGHT, SKYLIGHT] = [0.55, 0.4, 0.22];
  const FRAMING = 0.56; // the camera's radius as a share of the canvas's height
  const ARROW_HEAD = 0.12; // as a share of the arrow
  const SQUARE = 0.25; // of the floor, in metres
  const [PIXELS_PER_RADIAN, PIXELS_PER_ZOOM] = [150, 200]; // of dragging
  const STILL = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0]; // the top three rows of a pose

  const canvas = root.querySelector("canvas");
  const button = root.querySelector("button");
  const slider = root.querySelector("input");
  const caption = root.querySelector("output");

  const unpack = (Kind, text) => new Kind(Uint8Array.from(atob(text), (c) => c.charCodeAt(0)).buffer);
  const points = unpack(Float32Array, film.points);
  const normals = unpack(Int8Array, film.normals); // of length 127
  const rgba = unpack(Uint8Array, film.rgba);
  const bodyOf = unpack(Uint16Array, film.bodyOf); // for each vertex; 0 stands still
  const triangles = unpack(Uint32Array, film.triangles);
  const motion = unpack(Float32Array, film.motion);
  const tool = unpack(Float32Array, film.tool);
  const push = unpack(Float32Array, film.push);
  const frames = film.captions.length;
  const movingBodies = motion.length / STILL.length / frames;

  const { width, height } = canvas;
  const pen = canvas.getContext("2d");
  const image = pen.createImageData(width, height);
  const pixels = new Uint32Array(image.data.buffer); // alpha, blue, green and red, from the top byte down
  const depth = new Float32Array(width * height);
  const light = new Float32Array(bodyOf.length);
  const screen = new Float32Array(points.length); // each vertex, projected
  const shadow = new Float32Array(points.length); // and its shadow on the floor

  let azimuth = (film.camera.azimuth_deg * Math.PI) / 180;
  let elevation = (film.camera.elevation_deg * Math.PI) / 180;
  let scale = (FRAMING * height) / film.camera.radius;
  let right, up, ahead; // the camera's axes in the world
  let frame = 0;
  let began = 0; // when frame 0 was due, in milliseconds
  let playing = !matchMedia("(prefers-reduced-motion)").matches;
  let visible = true;
  let stale = true;

  // Returns `out`, with pixels to the right, pixels down and metres away written from index `at`.
  function project(x, y, z, out = [], at = 0) {
    const centre = film.camera.centre;
    const a = x - centre[0], b = y - centre[1], c = z - centre[2];
    out[at] = width / 2 + scale * (a * right[0] + b * right[1]);
    out[at + 1] = height / 2 - scale * (a * up[0] + b * up[1] + c * up[2]);
    out[at + 2] = a * ahead[0] + b * ahead[1] + c * ahead[2];
    return out;
  }

  function aimCamera() {
    const cos = Math.cos(azimuth), sin = Math.sin(azimuth);
    const level = Math.cos(elevation), rise = Math.sin(elevation);
    right = [sin, -cos];
    up = [-rise * cos, -rise * sin, level];
    ahead = [level * cos, level * sin, rise];
  }

  // Fills `screen`, `shadow` and `light` for this frame.
  function placeVertices() {
    const poses = [STILL];
    for (let body = 0; body < movingBodies; body++) {
      poses.push(motion.subarray(STILL.length * (frame * movingBodies + body)));
    }
    for (let vertex = 0, at = 0; vertex < bodyOf.length; vertex++, at += 3) {
      const T = poses[bodyOf[vertex]];
      const turned = (of, row) => T[4 * row] * of[at] + T[4 * row + 1] * of[at + 1] + T[4 * row + 2] * of[at + 2];
      const x = turned(points, 0) + T[3];
      const y = turned(points, 1) + T[7];
      const z = turned(points, 2) + T[11];
      const away = turned(normals, 0) * ahead[0] + turned(normals, 1) * ahead[1] + turned(normals, 2) * ahead[2];
      light[vertex] = AMBIENT + (HEADLIGHT * Math.max(-away, 0) + SKYLIGHT * turned(normals, 2)) / 127;
      project(x, y, z, screen, at);
      const above = z - film.floor;
      project(x + SHADOW_SLANT[0] * above, y + SHADOW_SLANT[1] * above, film.floor, shadow, at);
    }
  }

  // Fills one triangle, row by row: of the mesh if `lit`, and else of its shadow.
  // u and v are the weights of its second and third corner. A pixel is inside where u, v and 1 - u - v are positive.
  function fill(corners, a, b, c, red, green, blue, translucent, lit) {
    const x0 = corners[3 * a], y0 = corners[3 * a + 1], z0 = corners[3 * a + 2];
    const x1 = corners[3 * b] - x0, y1 = corners[3 * b + 1] - y0, z1 = corners[3 * b + 2] - z0;
    const x2 = corners[3 * c] - x0, y2 = corners[3 * c + 1] - y0, z2 = corners[3 * c + 2] - z0;
    const area = x1 * y2 - x2 * y1;
    if (!(area < 0)) return; // it faces away
    const l0 = lit ? light[a] : 1, l1 = lit ? light[b] - l0 : 0, l2 = lit ? light[c] - l0 : 0;
    const du = y2 / area, dv = -y1 / area; // for each pixel to the right
    const firstRow = Math.max(Math.ceil(y0 + Math.min(0, y1, y2)), 0);
    const lastRow = Math.min(y0 + Math.max(0, y1, y2), height - 1);
    for (let y = firstRow; y <= lastRow; y++) {
      const u0 = (-x0 * y2 - (y - y0) * x2) / area, v0 = (x0 * y1 + (y - y0) * x1) / area; // at x = 0
      let from = 0, to = width - 1;
      for (let edge = 0; edge < 3; edge++) {
        const weight = 1e-6 + (edge == 0 ? u0 : edge == 1 ? v0 : 1 - u0 - v0); // a little more closes the seams
        const slope = edge == 0 ? du : edge == 1 ? dv : -du - dv;
        if (slope > 0) from = Math.max(from, -weight / slope);
        else if (slope < 0) to = Math.min(to, -weight / slope);
      }
      for (let x = Math.ceil(from); x <= to; x++) {
        const u = u0 + x * du, v = v0 + x * dv;
        const z = z0 + u * z1 + v * z2;
        const at = y * width + x;
        if (z > depth[at]) continue;
        let shade = Math.min(l0 + u * l1 + v * l2, 1);
        let alpha = lit ? 255 : SHADOW_ALPHA;
        let behind = 0;
        if (!translucent) {
          depth[at] = lit ? z : FAR;
        } else if (pixels[at] >>> 24 < 255) { // over the background: cover half of what still shows
          alpha = 127 + (pixels[at] >>> 25);
        } else { // over the mesh: half of each colour
          shade /= 2;
          behind = (pixels[at] >> 1) & 0x7f7f7f;
        }
        pixels[at] = behind + ((alpha << 24) | ((blue * shade) << 16) | ((green * shade) << 8) | (red * shade));
      }
    }
  }

  function stroke(colour, thickness, ...lines) {
    pen.beginPath();
    for (const line of lines) {
      line.forEach(([x, y], index) => (index ? pen.lineTo(x, y) : pen.moveTo(x, y)));
    }
    pen.strokeStyle = `rgb(${colour.slice(0, 3).map((c) => 255 * c)})`;
    pen.lineWidth = thickness;
    pen.lineJoin = "round";
    pen.stroke();
  }

  function drawMesh() {
    pixels.fill(0);
    depth.fill(FAR);
    for (const translucent of [false, true]) {
      for (let at = 0; at < triangles.length; at += 3) {
        const a = triangles[at], b = triangles[at + 1], c = triangles[at + 2];
        if (translucent != rgba[4 * a + 3] < OPAQUE) continue;
        if (film.floor !== null && bodyOf[a] && !translucent) fill(shadow, a, b, c, 0, 0, 0, false, false);
        fill(screen, a, b, c, rgba[4 * a], rgba[4 * a + 1], rgba[4 * a + 2], translucent, true);
      }
    }
    pen.putImageData(image, 0, 0);
  }

  function drawTrailAndForce() {
    const trail = Array.from({ length: frame + 1 }, (_, index) => project(...tool.subarray(3 * index, 3 * index + 3)));
    const tip = trail[frame];
    const end = project(...[0, 1, 2].map((axis) => tool[3 * frame + axis] + push[3 * frame + axis]));
    const [dx, dy] = [0, 1].map((axis) => ARROW_HEAD * (end[axis] - tip[axis]));
    const head = [[end[0] - dx - dy / 2, end[1] - dy + dx / 2], end, [end[0] - dx + dy / 2, end[1] - dy - dx / 2]];
    stroke(film.colours.trail, 3, trail);
    stroke(film.colours.push, 5, [tip, end], head);
  }

  function drawFloor() {
    const [x, y] = film.camera.centre.map((value) => SQUARE * Math.round(value / SQUARE));
    const reach = Math.ceil(4 * film.camera.radius); // metres: past the edge of the canvas
    const onFloor = (a, b) => project(x + a, y + b, film.floor);
    for (let offset = -reach; offset <= reach; offset += SQUARE) {
      const alongY = [onFloor(offset, -reach), onFloor(offset, reach)];
      const alongX = [onFloor(-reach, offset), onFloor(reach, offset)];
      stroke([0.84, 0.86, 0.88], 1.5, alongY, alongX);
    }
  }

  function draw() {
    aimCamera();
    placeVertices();
    drawMesh();
    pen.globalCompositeOperation = "source-over";
    drawTrailAndForce();
    pen.globalCompositeOperation = "destination-over"; // the rest goes behind
    if (film.floor !== null) drawFloor();
    pen.fillStyle = "#f4f6f8";
    pen.fillRect(0, 0, width, height);
    slider.value = frame;
    caption.value = film.captions[frame];
    button.textContent = playing ? "Pause" : "Play";
    stale = false;
  }

  function tick() {
    const due = playing ? Math.floor(((performance.now() - began) / 1000) * film.rate) % frames : frame;
    if (visible && (stale || due != frame)) {
      frame = due;
      draw();
    }
    requestAnimationFrame(tick);
  }

  button.onclick = () => {
    playing = !playing;
    began = performance.now() - (1000 * frame) / film.rate;
    stale = true;
  };
  slider.oninput = () => {
    playing = false;
    frame = Number(slider.value);
    draw();
  };
  canvas.onpointerdown = (event) => canvas.setPointerCapture(event.pointerId);
  canvas.onpointermove = (event) => {
    if (!event.buttons) return;
    if (event.shiftKey) {
      scale *= Math.exp(-event.movementY / PIXELS_PER_ZOOM);
    } else {
      azimuth -= event.movementX / PIXELS_PER_RADIAN;
      elevation -= event.movementY / PIXELS_PER_RADIAN;
      elevation = Math.max(-Math.PI / 2, Math.min(0, elevation)); // from level to straight down
    }
    stale = true;
  };
  new IntersectionObserver((seen) => (visible = seen.at(-1).isIntersecting)).observe(canvas);
  began = performance.now();
  draw();
  tick();
}
