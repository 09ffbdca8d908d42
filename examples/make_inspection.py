"""Draw the inspection's example pictures and figure again: `python -m examples.make_inspection`."""

from pathlib import Path

import numpy as np
from PIL import Image

import shapesieve as ss
from shapesieve.apps.cli.options import equipped
from testbed.stations import BORES, Station, dots, plate, plate_template

FOLDER = Path(__file__).parent / "inspection"

rng, station = np.random.default_rng(2), Station(tilt=4, barrel=0.03, size=(480, 360))
faulty = plate(BORES | {"left": (-14, -4, 4.15)}, holes=[(-6, 15, 1.4)])
pictures = {
    "grid": station.view(rng, dots(10, 9, 7), 0, 0, 1, noise=0.4, greys=(220, 30)),
    "plate": plate_template()[0],
    "good": station.view(rng, plate(), 4, -2, 25, noise=0.4),
    "bad": station.view(rng, faulty, -3, 2, -15, noise=0.4),
}
for name, picture in pictures.items():
    Image.fromarray(picture).save(FOLDER / f"{name}.png", optimize=True)

model = ss.Model.build(FOLDER / "plate.png", scale=(0.95, 1.05))
model = equipped(
    model.with_plane(ss.Plane.from_grid(pictures["grid"], 10)), None, FOLDER / "gauges.toml"
)
figure = Image.new("RGB", (968, 360), "white")
for left, name in (0, "good"), (488, "bad"):
    figure.paste(ss.draw(pictures[name], ss.Inspector(model).inspect(pictures[name])), (left, 0))
figure.quantize(64).save(FOLDER.parents[1] / "docs" / "figures" / "inspection.png", optimize=True)
