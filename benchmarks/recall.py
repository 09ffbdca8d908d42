"""How many of the exhaustive search's matches the coarse-to-fine search returns too."""

import argparse

import numpy as np

import shapesieve as ss
from testbed.rendering import bracket, cluttered_scene, gear, random_part, template_of
from testbed.trials import agreement


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", type=int, default=160)
    wanted = lost = 0
    for seed in range(parser.parse_args().scenes):
        rng = np.random.default_rng(seed)
        size, scale = [32, 48, 64, 110][seed % 4], (0.85, 1.2) if seed % 5 == 0 else (1, 1)
        third = bracket(size) if seed % 3 else gear(size / 2, 7, size / 8)
        figures = {"a": random_part(rng, size), "b": random_part(rng, size), "c": third}
        model = ss.Model.build({k: template_of(f) for k, f in figures.items()}, scale=scale)
        scene, _ = cluttered_scene(rng, figures, 8 * size, 10 * size, 40, (0, 0.35), scale)
        count, missing = agreement(model, scene)
        wanted, lost = wanted + count, lost + len(missing)
        for match in missing:
            print(f"seed {seed}: lost {match}")
    print(f"{wanted - lost} of {wanted} exhaustive matches: {100 * (1 - lost / wanted):.2f}%")


if __name__ == "__main__":
    main()
