"""Does `analyze` name the pairs of 36 glyphs that the matcher confuses under noise?"""

import time
from collections import Counter

import numpy as np
from PIL import Image

import shapesieve as ss
from testbed.generators import ALPHABET, glyph
from testbed.rendering import photograph

TRIALS, NOISE, BLUR, CONTRAST = 40, 14, 1.2, 0.25


def main():
    templates, rng = (
        {character: glyph(character, 44) for character in ALPHABET},
        np.random.default_rng(0),
    )
    model = ss.Model.build(templates)
    ss.analyze(ss.Model.build(templates["A"]))  # compile off the clock
    start = time.perf_counter()
    classes = ss.analyze(model).classes
    print(f"analyze took {time.perf_counter() - start:.1f} s")
    named = {"".join(sorted(c.label + c.rival)) for c in classes if c.verdict == "confusable"}
    confused = Counter()
    for label, template in templates.items():
        for _ in range(TRIALS):
            picture = Image.fromarray(np.pad(template, 20, "edge"))
            turned = picture.rotate(rng.uniform(0, 360), Image.BICUBIC, fillcolor=230)
            scene = photograph(90 + CONTRAST * np.asarray(turned, float), rng, NOISE, BLUR)
            for match in model.find(scene, max_matches=1):
                confused["".join(sorted(label + match.label))] += match.label != label
    confused = +confused
    covered = sum(count for pair, count in confused.items() if pair in named)
    print(f"named: {' '.join(sorted(named))}")
    print("confused:", " ".join(f"{pair}:{count}" for pair, count in confused.most_common()))
    print(f"{covered} of {confused.total()} confusions are between named pairs")


if __name__ == "__main__":
    main()
