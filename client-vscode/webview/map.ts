/** The task map: labelled points, with a line from each task to what it recalled. */

import type { TaskList, MapPoint } from "../src/protocol";
import { element, host } from "./elements";

const MAX_LABEL_LENGTH = 38;
const LINE_HEIGHT = 15;
const CHARACTER_WIDTH = 6.6;
const MARGIN = 30;
let taskList: TaskList | undefined;

function svgElement(
  tag: string,
  attributes: Record<string, string | number>,
  ...children: (Node | string)[]
): Element {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) {
    node.setAttribute(name, String(value));
  }
  node.append(...children);
  return node;
}

function render({ points = [], reason = "" }: TaskList): void {
  const [width, height] = [document.body.clientWidth, window.innerHeight - 50];
  const position = ({ x, y }: MapPoint) => ({
    x: MARGIN + x * (width - 2 * MARGIN),
    y: MARGIN + y * (height - 2 * MARGIN),
  });
  const byKey = new Map(points.map((point) => [point.key, point]));
  const lines = points.flatMap((point) =>
    point.recalled.flatMap((key) => {
      const other = byKey.get(key);
      return other
        ? svgElement("line", {
            x1: position(point).x,
            y1: position(point).y,
            x2: position(other).x,
            y2: position(other).y,
          })
        : [];
    }),
  );
  const placedLabels: { left: number; right: number; y: number }[] = [];
  const dots = points.map((point) => {
    const { x, y } = position(point);
    const fullLabel = point.kind === "source" ? point.label : `${point.key}. ${point.label}`;
    const label =
      fullLabel.length > MAX_LABEL_LENGTH
        ? `${fullLabel.slice(0, MAX_LABEL_LENGTH - 1)}…`
        : fullLabel;
    const isAtRight = point.x > 0.6;
    const left = isAtRight ? x - 10 - label.length * CHARACTER_WIDTH : x + 10;
    const right = left + label.length * CHARACTER_WIDTH;
    // Labels of nearby points would overlap. One with no free line is left to the tooltip.
    const labelY = [0, 1, -1, 2, -2]
      .map((step) => y + 4 + step * LINE_HEIGHT)
      .find(
        (line) =>
          !placedLabels.some(
            (placed) =>
              placed.left < right &&
              left < placed.right &&
              Math.abs(placed.y - line) < LINE_HEIGHT - 1,
          ),
      );
    placedLabels.push(...(labelY === undefined ? [] : [{ left, right, y: labelY }]));
    const anchor = isAtRight
      ? { x: x - 10, "text-anchor": "end" }
      : { x: x + 10, "text-anchor": "start" };
    return svgElement(
      "g",
      { class: `point ${point.kind}`, tabindex: 0 },
      svgElement("title", {}, `${fullLabel} (${point.kind})`),
      svgElement("circle", { cx: x, cy: y, r: point.kind === "source" ? 4 : 7 }),
      labelY === undefined ? "" : svgElement("text", { ...anchor, y: labelY }, label),
    );
  });
  const kinds = [...new Set(points.map((point) => point.kind))];
  document.body.replaceChildren(
    element(
      "p",
      "key",
      ...kinds.map((kind) => element("span", kind, `● ${kind}`)),
      element("span", "skipped", reason),
    ),
    svgElement("svg", { width, height, role: "img", "aria-label": "Task map" }, ...lines, ...dots),
  );
}

window.addEventListener("message", ({ data }: MessageEvent<TaskList>) => render((taskList = data)));
window.addEventListener("resize", () => taskList && render(taskList));
host.postMessage({ kind: "ready" });
