// Panning and zooming the graph, by mouse, trackpad, touch or button.

import { NODE } from "./layers.js";

export const camera = { x: 0, y: 0, scale: 1, isFollowing: true };
const MARGIN = 40;
// Below this a title cannot be read, so a ticket shows only its mark.
export const LEGIBLE = 0.45;
const canvas = () => document.getElementById("canvas");
// The last event of each pointer that is down.
const down = new Map();

export function moveCamera(changes) {
  const { x, y, scale } = Object.assign(camera, changes);
  document.getElementById("scene").style.transform =
    `translate(${Math.round(x)}px, ${Math.round(y)}px) scale(${scale})`;
  // Set on the headings alone, since on the scene it would restyle every ticket.
  for (const heading of document.getElementById("nodes").querySelectorAll("h2")) {
    heading.style.setProperty("--scale", scale);
    heading.style.setProperty("--edge-of-view", `${-x / scale}px`);
  }
  document.getElementById("scene").classList.toggle("far", scale < LEGIBLE);
}

function pan(dx, dy) {
  moveCamera({ x: camera.x + dx, y: camera.y + dy, isFollowing: false });
}

// The point of the window at (clientX, clientY) stays where it is. By default, the middle does.
export function zoom(factor, point) {
  if (!canvas()) return;
  const frame = canvas().getBoundingClientRect();
  const x = point ? point.clientX - frame.left : frame.width / 2;
  const y = point ? point.clientY - frame.top : frame.height / 2;
  const scale = Math.min(2.5, Math.max(Math.min(0.02, camera.scale), camera.scale * factor));
  const ratio = scale / camera.scale;
  moveCamera({
    x: x - (x - camera.x) * ratio,
    y: y - (y - camera.y) * ratio,
    scale,
    isFollowing: false,
  });
}

export function fitting({ y = 0, width, height }) {
  const { clientWidth, clientHeight } = canvas();
  const room = (outer, inner) => Math.max(outer - 2 * MARGIN, MARGIN) / inner;
  const scale = Math.min(1.15, room(clientWidth, width), room(clientHeight, height));
  return {
    x: (clientWidth - width * scale) / 2,
    y: (clientHeight - height * scale) / 2 - y * scale,
    scale,
  };
}

// Puts a box in the middle, as far as that leaves no empty space where there could be graph.
export function centred(box, { width, height }, scale) {
  const { clientWidth, clientHeight } = canvas();
  const along = (outer, inner, middle) =>
    inner * scale < outer - 2 * MARGIN
      ? (outer - inner * scale) / 2
      : Math.min(MARGIN, Math.max(outer - MARGIN - inner * scale, outer / 2 - middle * scale));
  return {
    x: along(clientWidth, width, box.x + NODE.width / 2),
    y: along(clientHeight, height, box.y + NODE.height / 2),
    scale,
  };
}

export function isInSight(box) {
  const { clientWidth, clientHeight } = canvas();
  const [x, y] = [camera.x + box.x * camera.scale, camera.y + box.y * camera.scale];
  const [right, bottom] = [x + NODE.width * camera.scale, y + NODE.height * camera.scale];
  return x >= 0 && y >= 0 && right <= clientWidth && bottom <= clientHeight;
}

// In the graph's own coordinates.
export function middleOfView() {
  const { clientWidth, clientHeight } = canvas() ?? document.body;
  return {
    x: (clientWidth / 2 - camera.x) / camera.scale,
    y: (clientHeight / 2 - camera.y) / camera.scale,
  };
}

const lift = (event) => void down.delete(event.pointerId);
const spread = ([a, b]) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);

export const pointerHandlers = {
  onpointerdown: (event) => void (event.button || down.set(event.pointerId, event)),
  onpointerup: lift,
  onpointercancel: lift,
  onpointerleave: lift,
  onpointermove(event) {
    const last = down.get(event.pointerId);
    if (!last || (!canvas().hasPointerCapture(event.pointerId) && spread([last, event]) < 4))
      return;
    // Capturing also keeps a drag that began on a ticket from ending in a click on it.
    canvas().setPointerCapture(event.pointerId);
    const before = [...down.values()];
    down.set(event.pointerId, event);
    if (down.size === 2) zoom(spread([...down.values()]) / spread(before), event);
    pan((event.clientX - last.clientX) / down.size, (event.clientY - last.clientY) / down.size);
  },
  onwheel(event) {
    event.preventDefault();
    const unit = event.deltaMode ? 16 : 1;
    const turned = Math.max(-25, Math.min(25, event.deltaY * unit));
    // A pinch on a trackpad arrives as a wheel with Ctrl held.
    if (event.ctrlKey || event.metaKey) zoom(Math.exp(-turned / 100), event);
    else pan(-event.deltaX * unit, -event.deltaY * unit);
  },
};
