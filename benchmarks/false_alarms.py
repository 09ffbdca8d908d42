"""Chance matches and true ones in photographs and on pages of text, with and without calibration.

The search covers every angle and scales from 0.85 to 1.2.
"""

import argparse
import string
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import shapesieve as ss
from testbed.rendering import (
    bracket,
    circle,
    gear,
    paint,
    photograph,
    random_part,
    rectangle,
    template_of,
)

SCALE = 0.85, 1.2
CALIBRATION_IMAGES = 30


def figures(seed):
    rng, turns = np.random.default_rng(seed), np.arange(10) * np.pi / 5
    star = np.tile([34, 15], 5)[:, None] * np.column_stack([np.cos(turns), np.sin(turns)])
    arrow = np.array([(-32, -7), (6, -7), (6, -22), (32, 0), (6, 22), (6, 7), (-32, 7)])
    return {
        "star": [star],
        "arrow": [arrow],
        "nut": [circle(30, sides=6), circle(13)],
        "wheel": gear(36, 9, 10),
        "bracket": bracket(58),
        **{f"part of {size} px": random_part(rng, size) for size in (44, 70, 110)},
        # Photographs of cars really hold such shapes.
        "disc": [circle(24)],
        "rectangle": [rectangle(62, 38)],
    }


def page_of_text(rng):
    size = int(rng.choice([12, 16, 24, 36, 56]))
    page, characters = (
        Image.new("L", (1000, 750), 240),
        list(string.ascii_letters + string.digits + " " * 12),
    )
    lines = ["".join(rng.choice(characters, 2400 // size)) for _ in range(750 // size)]
    ImageDraw.Draw(page).multiline_text((8, 8), "\n".join(lines), 25, ImageFont.load_default(size))
    return photograph(np.asarray(page, float), rng, noise=2, blur=0.5)


def is_found(model, figure, photo, rng):
    """Paste it in white or black, whichever shows there; black inverts the photograph."""
    x, y = rng.uniform(80, np.array(photo.shape[::-1]) - 80)
    around = photo[int(y) - 50 : int(y) + 50, int(x) - 50 : int(x) + 50]
    canvas = photo.astype(float) if around.mean() < 128 else 255.0 - photo
    paint(canvas, figure, x, y, rng.uniform(-180, 180), rng.uniform(*SCALE), grey=245)
    matches = model.find(photograph(canvas, rng, noise=1))
    return bool((np.hypot(matches.x - x, matches.y - y) < 3).any())


def per_image(model, images, **options):
    return np.mean([len(model.find(image, **options)) for image in images])


def calibrated_rates(model, photos, rng):
    """What requests of 1 and 0.1 deliver, with `min_score` too low to be the limit."""
    order = rng.permutation(len(photos))
    calibrated = model.calibrated([photos[index] for index in order[:CALIBRATION_IMAGES]])
    others = [photos[index] for index in order[CALIBRATION_IMAGES:]]
    found = [calibrated.find(image, min_score=0.3, false_alarms=1) for image in others]
    rates = np.concatenate([matches.false_alarms for matches in found])
    return len(rates) / len(others), np.count_nonzero(rates <= 0.1) / len(others)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photographs", type=Path, help="a folder of JPEG files")
    parser.add_argument("--seed", type=int, default=77)
    parser.add_argument("--calibrate", type=int, default=0, help="for this many shapes; slow")
    args = parser.parse_args()
    rng = np.random.default_rng(args.seed)
    photos = [np.array(Image.open(p).convert("L")) for p in sorted(args.photographs.rglob("*.jpg"))]
    photos, pages = (
        [p for p in photos if min(p.shape) > 200],
        [page_of_text(rng) for _ in range(50)],
    )
    print(f"{len(photos)} photographs, {len(pages)} pages\n")
    print("| Shape | Chance, photographs | Chance, text | Found | Calibrated 1 | Calibrated 0.1 |")
    print("|---|---|---|---|---|---|")
    for number, (name, figure) in enumerate(figures(args.seed).items()):
        model = ss.Model.build(template_of(figure), scale=SCALE)
        found = np.mean([is_found(model, figure, photo, rng) for photo in photos])
        chance = [per_image(model, images) for images in (photos, pages)]
        rates = calibrated_rates(model, photos, rng) if number < args.calibrate else ()
        cells = (
            [f"{rate:.3f}" for rate in chance]
            + [f"{found:.1%}"]
            + [f"{rate:.2f}" for rate in rates]
        )
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
