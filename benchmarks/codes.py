"""Printed codes, displays and verification on seeded renderings, beside RapidOCR.

python -m benchmarks.codes FONTS DATA [--lines N] [--no-peer] [--only NAME...]

FONTS is the folder that tools/fetch-fonts fills, and DATA the shared data.
"""

import argparse
import string
import time
import unicodedata
from pathlib import Path

import numpy as np

import shapesieve as ss
from benchmarks.timing import side_by_side
from shapesieve.match.shapes.fonts import open_font
from shapesieve.text.training.renderers.dots import FORMS
from testbed import code_scenes as scenes

CODE = string.digits + string.ascii_uppercase


def font_lines(path, count, rng):
    lengths = [44 if number % 10 == 0 else rng.integers(6, 17) for number in range(count)]
    texts = [scenes.random_text(CODE, length, rng) for length in lengths]
    return [(scenes.printed(text, path, rng), text) for text in texts]


def usual_dots():
    """The commonest form of each character, which the reader was trained on."""
    return scenes.dots_of({c: forms.split()[0] for c, forms in FORMS.items()})


def dated(rng):
    """A date code, in a random choice among the trained forms."""
    mark, (day, month, hour, minute) = rng.choice(list("./-")), rng.integers(1, (29, 13, 24, 60))
    text = f"EXP {day:02}{mark}{month:02}{mark}{rng.integers(2020, 2035)} {hour:02}:{minute:02}"
    forms = {c: rng.choice(own.split()) for c, own in FORMS.items()}
    return scenes.dotted(text, scenes.dots_of(forms), rng, missing=0), text


def report(name, reader, lines, peer, note=""):
    read = [[reading.text for reading in reader.read(image, threads=1)] for image, _ in lines]
    misses = [(text, seen) for seen, (_, text) in zip(read, lines, strict=True) if seen != [text]]
    row = f"{name}: {1 - len(misses) / len(lines):.1%} of {len(lines)} lines"
    if peer:
        some = lines[:200]
        right = np.mean(
            ["".join(peer(image)).replace(" ", "") == text.replace(" ", "") for image, text in some]
        )
        times = [
            side_by_side(
                lambda i=image: reader.read(i, threads=1), lambda i=image: peer(i), seconds=0
            )
            for image, _ in lines[:20]
        ]
        ours, theirs = np.sum(times, axis=0) / len(times)
        row += f"; RapidOCR {right:.1%} without spaces"
        row += f"; {ours:.1f} ms, {theirs / ours:.1f} times faster"
    print(row + note, misses[:8], sep="\n    ", flush=True)


def verification(reader, lines, rng):
    """Check each line against its own text, and against ten with one character changed."""
    refused = passed = misplaced = 0
    for image, text in lines:
        refused += not reader.verify(image, text, threads=1)
        for _ in range(10):
            place = rng.choice([n for n, character in enumerate(text) if character != " "])
            other = rng.choice([character for character in CODE if character != text[place]])
            verdict = reader.verify(image, text[:place] + other + text[place + 1 :], threads=1)
            passed += verdict.ok
            misplaced += place not in [fault.index for fault in verdict.faults]
    changed = 10 * len(lines)
    print(
        f"    verification: {changed - passed} of {changed} changes caught, "
        f"{changed - misplaced} at their place; {refused} of {len(lines)} good lines refused"
    )


def flaws(reader, path, count, rng):
    """Lines with an accent that is not expected, or with a side of a character cut off."""
    known, passed = open_font(path, 10)[1], {"an accent": [], "a side cut off": []}
    accented = [c for c in "ÀÁÂÄÅÇÈÉÊËÍÏÑÓÔÖÚÜŠŽ" if ord(c) in known]
    for _ in range(count):
        text, place = scenes.random_text(CODE, 8, rng, 0), rng.integers(1, 8)
        font = scenes.font_at(path, rng.uniform(16, 40))
        if (ink := scenes.with_a_side_cut(text, place, font, rng)) is not None:
            passed["a side cut off"].append(reader.verify(scenes.photograph(ink, rng), text).ok)
        if accented:
            text = text[:place] + rng.choice(accented) + text[place + 1 :]
            plain = "".join(unicodedata.normalize("NFD", c)[0] for c in text)
            image = scenes.photograph(scenes.typeset(text, font), rng)
            passed["an accent"].append(reader.verify(image, plain).ok)
    print("    passed:", "; ".join(f"{sum(ok)} of {len(ok)} with {k}" for k, ok in passed.items()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fonts", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--lines", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--no-peer", action="store_true")
    parser.add_argument("--only", nargs="+", default=["fonts", "verification", "digits7", "dots"])
    options = parser.parse_args()
    unseen, count, rng, peer = (
        options.fonts / "unseen",
        options.lines,
        np.random.default_rng(options.seed),
        None,
    )
    if not options.no_peer:
        import rapidocr_peer

        peer = rapidocr_peer.peer("line")
    fonts = (
        unseen / "OCRA.ttf",
        unseen / "OCRB.otf",
        options.data / "fonts/GL-Nummernschild-Mtl.ttf",
    )
    for path in fonts if "fonts" in options.only else ():
        start = time.perf_counter()
        reader = ss.Reader.from_fonts([path], CODE)
        note, lines = (
            f"; built in {time.perf_counter() - start:.0f} s",
            font_lines(path, count, rng),
        )
        report(path.stem, reader, lines, peer, note)
        if "verification" in options.only:
            verification(reader, lines[:400], rng)
            flaws(reader, path, 200, np.random.default_rng(options.seed))
    for name, tight in (
        {"Seven-segment": False, "Meter crops": True}.items() if "digits7" in options.only else ()
    ):
        lines = [scenes.display(sorted(unseen.glob("DSEG*")), rng, tight) for _ in range(count)]
        report(name, ss.Reader.builtin("digits7"), lines, peer)
    doto = scenes.dot_patterns(unseen / "doto-latin-400-normal.woff", CODE)
    for name, patterns in (
        {"Doto": doto, "Usual dot forms": usual_dots()}.items() if "dots" in options.only else ()
    ):
        texts = [scenes.random_text(CODE, rng.integers(6, 13), rng) for _ in range(count)]
        lines = [(scenes.dotted(text, patterns, rng), text) for text in texts]
        report(name, ss.Reader.builtin("dot-matrix"), lines, peer)
    if "dots" in options.only:
        report("Dates", ss.Reader.builtin("dot-matrix"), [dated(rng) for _ in range(count)], peer)


if __name__ == "__main__":
    main()
