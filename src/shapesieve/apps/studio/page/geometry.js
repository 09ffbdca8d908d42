// Points are [x, y], with pixel centres at integers. A box is [x, y, width, height] in whole pixels.

export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
export const rounded = (point) => point.map((value) => Math.round(value * 10) / 10);

export function boxAround(points, margin = 0) {
  const ends = (axis) => {
    const values = points.map((point) => point[axis] + 0.5);
    return [Math.min(...values) - margin, Math.max(...values) + margin].map(Math.round);
  };
  const [[left, right], [top, bottom]] = [ends(0), ends(1)];
  return [left, top, right - left, bottom - top];
}

/** Clockwise from the top left. */
export function cornersOf([x, y, width, height]) {
  const [left, top] = [x - 0.5, y - 0.5];
  return [
    [left, top],
    [left + width, top],
    [left + width, top + height],
    [left, top + height],
  ];
}

export const centreOf = ([x, y, width, height]) => [x + (width - 1) / 2, y + (height - 1) / 2];

export const holds = (box, [x, y]) =>
  x >= box[0] - 0.5 && y >= box[1] - 0.5 && x < box[0] + box[2] - 0.5 && y < box[1] + box[3] - 0.5;

/** Their common area as a share of the smaller. */
export function overlap(a, b) {
  const common = (axis) =>
    Math.max(
      0,
      Math.min(a[axis] + a[axis + 2], b[axis] + b[axis + 2]) - Math.max(a[axis], b[axis]),
    );
  return (common(0) * common(1)) / Math.min(a[2] * a[3], b[2] * b[3]);
}
