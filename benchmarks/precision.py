"""RMS pose error on supersampled renderings with noise of sigma 5."""

import numpy as np

import shapesieve as ss
from testbed.rendering import bracket, paint, photograph, random_part, template_of

TRIALS = 60
FINE = 16


def errors(figure, size, scale, rng):
    model = ss.Model.build(template_of(figure, fine=FINE), scale=scale)
    side = round(2.4 * size)
    for _ in range(TRIALS):
        x, y = side / 2 + rng.uniform(-3, 3, 2)
        angle, zoom = rng.uniform(-180, 180), rng.uniform(*scale)
        canvas = np.full((side, side), 50.0)
        paint(canvas, figure, x, y, angle, zoom, fine=FINE)
        (match,) = model.find(photograph(canvas, rng, noise=5))
        turn = (match.angle - angle + 180) % 360 - 180
        errors = np.hypot(match.x - x, match.y - y), turn, 100 * (match.scale / zoom - 1)
        yield *errors, np.hypot(*match.uncertainty[:2]), match.uncertainty[2]


def main():
    rng = np.random.default_rng(0)
    print("| Size | Scales | Position, px | Angle, ° | Scale, % | Uncertainty, px | ° |")
    print("|---" * 7 + "|")
    for size in 64, 160:
        figures = [bracket(size), *(random_part(rng, size) for _ in range(4))]
        for scale in (1, 1), (0.8, 1.25):
            found = [row for figure in figures for row in errors(figure, size, scale, rng)]
            cells = " | ".join(f"{rms:.3f}" for rms in np.sqrt(np.mean(np.square(found), axis=0)))
            print(f"| {size} | {scale[0]} to {scale[1]} | {cells} |")


if __name__ == "__main__":
    main()
