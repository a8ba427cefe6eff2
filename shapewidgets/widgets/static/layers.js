// Decoding and drawing the layers of scene.py. A view maps (row, column) to (y, x) on screen.

const toScreen = (view, row, column) => [view.x + column * view.scale, view.y + row * view.scale];

const colorTables = new Map();

function colorTable(colors) {
  if (!colorTables.has(`${colors}`)) {
    const context = new OffscreenCanvas(256, 1).getContext("2d");
    const gradient = context.createLinearGradient(0.5, 0, 255.5, 0);
    colors.forEach((color, i) => gradient.addColorStop(i / (colors.length - 1), color));
    context.fillStyle = gradient;
    context.fillRect(0, 0, 256, 1);
    colorTables.set(`${colors}`, new Uint32Array(context.getImageData(0, 0, 256, 1).data.buffer));
  }
  return colorTables.get(`${colors}`);
}

function decodeRaster({ levels, shape: [rows, columns, channels], colors }) {
  const bytes = new Uint8Array(levels.buffer, levels.byteOffset, levels.byteLength);
  const image = new ImageData(columns, rows);
  const pixels = new Uint32Array(image.data.buffer);
  const table = colorTable(colors);
  for (let i = 0; i < pixels.length; i++) {
    pixels[i] = channels
      ? bytes[3 * i] | (bytes[3 * i + 1] << 8) | (bytes[3 * i + 2] << 16) | (255 << 24)
      : table[bytes[i]];
  }
  const bitmap = new OffscreenCanvas(columns, rows);
  bitmap.getContext("2d").putImageData(image, 0, 0);
  return bitmap;
}

function decodeLayer(layer) {
  if (layer.kind === "raster") return { ...layer, bitmap: decodeRaster(layer) };
  if (layer.kind === "scale") return { ...layer, points: [] };
  const { buffer, byteOffset, byteLength } = layer.points;
  const points = new Float32Array(buffer.slice(byteOffset, byteOffset + byteLength));
  let end = 0;
  const take = (length) => points.subarray(end, (end += 2 * length));
  return { ...layer, points, frames: layer.lengths?.map((frame) => frame.map(take)) };
}

// The first raster's box, or else the box round all the points.
function boxOf(layers) {
  const raster = layers.find((layer) => layer.box);
  if (raster) return raster.box;
  const low = [Infinity, Infinity];
  const high = [-Infinity, -Infinity];
  for (const { points } of layers) {
    points.forEach((value, i) => {
      low[i % 2] = Math.min(low[i % 2], value);
      high[i % 2] = Math.max(high[i % 2], value);
    });
  }
  const [height, width] = [high[0] - low[0], high[1] - low[1]];
  const gap = 0.08 * Math.max(height, width);
  return gap > 0 ? [low[0] - gap, low[1] - gap, height + 2 * gap, width + 2 * gap] : [0, 0, 1, 1];
}

function trace(context, view, points, closed) {
  for (let i = 0; i < points.length; i += 2) {
    context[i ? "lineTo" : "moveTo"](...toScreen(view, points[i], points[i + 1]));
  }
  if (closed) context.closePath();
}

function strokePath(context, { color, width, dash = [], halo }, opacity = 1) {
  context.lineJoin = context.lineCap = "round";
  context.setLineDash(dash);
  const passes = halo
    ? [
        [halo, width + 2, 0.55],
        [color, width, 1],
      ]
    : [[color, width, 1]];
  for (const [style, lineWidth, alpha] of passes) {
    Object.assign(context, { strokeStyle: style, lineWidth, globalAlpha: alpha * opacity });
    context.stroke();
  }
}

function drawOutlines(context, view, layer, outlines, opacity) {
  context.beginPath();
  for (const outline of outlines) trace(context, view, outline, true);
  if (layer.fill) {
    Object.assign(context, { fillStyle: layer.color, globalAlpha: layer.fill * opacity });
    context.fill("evenodd");
  }
  if (layer.width) strokePath(context, layer, opacity);
}

// Whether two frames are the same few outlines, each point having moved only a little.
function canGlide(before, after) {
  const matches = (outline, k) => {
    if (outline.length !== after[k].length) return false;
    let [moved, length] = [0, 0];
    for (let i = 2; i < outline.length; i++) {
      moved += Math.abs(after[k][i] - outline[i]);
      length += Math.abs(outline[i] - outline[i - 2]);
    }
    return moved / outline.length < length / 40;
  };
  return before.length === after.length && before.every(matches);
}

// Between two frames the outlines glide if they can, and otherwise fade.
function drawFilm(context, view, layer, position) {
  const at = Math.min(position, layer.frames.length - 1);
  const [before, after, part] = [layer.frames[Math.floor(at)], layer.frames[Math.ceil(at)], at % 1];
  if (!part) {
    drawOutlines(context, view, layer, before, layer.opacity);
  } else if (canGlide(before, after)) {
    const between = before.map((outline, k) => outline.map((v, i) => v + part * (after[k][i] - v)));
    drawOutlines(context, view, layer, between, layer.opacity);
  } else {
    drawOutlines(context, view, layer, before, layer.opacity * (1 - part));
    drawOutlines(context, view, layer, after, layer.opacity * part);
  }
}

function drawDots(context, view, { points, color, halo, sign }, radius = sign ? 8 : 4) {
  context.beginPath();
  for (let i = 0; i < points.length; i += 2) {
    const [x, y] = toScreen(view, points[i], points[i + 1]);
    context.moveTo(x + radius, y);
    context.arc(x, y, radius, 0, 2 * Math.PI);
    if (sign) context.rect(x - radius / 2, y, radius, 0.01);
    if (sign === "plus") context.rect(x, y - radius / 2, 0.01, radius);
  }
  strokePath(context, { color, halo, width: 2 });
}

function drawRaster(context, view, { bitmap, box, window = box, opacity = 1 }) {
  const [top, left, height, width] = window;
  context.globalAlpha = opacity;
  context.imageSmoothingEnabled = (view.scale * width) / bitmap.width < 2;
  context.drawImage(bitmap, ...toScreen(view, top, left), width * view.scale, height * view.scale);
}

// The longest bar of 1, 2 or 5 times a power of ten that fits in a quarter of the view.
function drawScale(context, view, layer) {
  const { clientWidth } = context.canvas;
  const most = (Math.min(clientWidth / 4, 140) * layer.pixel) / view.scale;
  const power = 10 ** Math.floor(Math.log10(most));
  const length = power * [5, 2, 1].find((digit) => digit * power <= most || digit === 1);
  const [right, y] = [clientWidth - 12, 26];
  const left = right - (length * view.scale) / layer.pixel;
  context.globalAlpha = 0.6;
  context.fillStyle = layer.halo;
  context.font = "12px sans-serif";
  const words = `${Number(length.toPrecision(1))} ${layer.unit}`;
  const width = Math.max(right - left, context.measureText(words).width);
  context.fillRect(right - width - 5, y - 19, width + 10, 25);
  Object.assign(context, { globalAlpha: 1, fillStyle: layer.color, textAlign: "right" });
  context.fillRect(left, y - 1, right - left, layer.width);
  context.fillText(words, right, y - 5);
}

const DRAW = {
  raster: drawRaster,
  lines: drawFilm,
  dots: (context, view, layer) => drawDots(context, view, layer),
  scale: drawScale,
};
