"""Plates read from whole photographs, beside RapidOCR, and the measures of Amit, Geman and Fan.

python -m benchmarks.plates DATA [--only accuracy speed levels learned] [--sets br eu ...]
"""

import argparse
import time
import zlib
from pathlib import Path

import numpy as np

import shapesieve as ss
from benchmarks.timing import side_by_side
from shapesieve.io.images import load_grey, load_picture

PATTERNS = {"br": "[A-Z]{3}[0-9]{4}", "eu": None, "us": None, "us-crops": None}
FOLDS = 5


def folded(text):
    return "".join(filter(str.isalnum, text.upper())).translate(str.maketrans("OI", "01"))


def first_readings(reader, labels):
    """For each label: is the first reading right, and its confidence."""
    firsts = [(reader.read(label.image, threads=1) or [None])[0] for label in labels]
    return [
        (folded(first.text) == folded(label.text), first.confidence) if first else (False, 0)
        for first, label in zip(firsts, labels, strict=True)
    ]


def summary(outcomes):
    right, confidence = np.array(outcomes).T
    sure = confidence >= 0.95
    return (
        f"{right.mean():.1%} of {len(right)} right; mean confidence {confidence.mean():.2f}; "
        f"{right[sure].sum():.0f} of {sure.sum()} at 0.95 or more"
    )


def accuracy(reader, labels):
    result = ss.evaluate(reader, labels, threads=1)
    print(f"  built in: {summary(first_readings(reader, labels))}")
    print(f"    {result.character_accuracy:.1%} of characters, {result.false_characters} false")
    if labels[0].box:
        boxed = ss.evaluate(reader, labels, use_boxes=True, threads=1)
        others = sum(len(reader.read(without_plate(label), threads=1)) > 0 for label in labels)
        print(
            f"    given the box {boxed.string_accuracy:.1%}; "
            f"{others} give a reading with the plate painted out"
        )


def without_plate(label):
    grey, (x, y, w, h) = load_grey(label.image).copy(), map(int, label.box)
    plate = grey[max(0, y - h // 4) : y + h + h // 4, max(0, x - h // 4) : x + w + h // 4]
    plate[:] = plate.mean()
    return grey


def speed(reader, labels):
    import rapidocr_peer

    whole = rapidocr_peer.peer("photograph" if labels[0].box else "crop")
    line, times, right = rapidocr_peer.peer("line"), [], 0
    for label in labels[:: 1 if labels[0].box else 3]:
        picture = load_picture(label.image, colour=True)
        image = picture.grey if picture.colour is None else picture.colour
        x, y, w, h = map(int, label.box or (0, 0, *picture.grey.shape[::-1]))
        crop = image[max(0, y) : y + h, max(0, x) : x + w].copy()
        start, texts = time.perf_counter(), whole(image)
        theirs = 1000 * (time.perf_counter() - start)
        right += any(folded(label.text) in folded(text) for text in texts)
        jobs = (
            lambda i=image: reader.read(i, threads=1),
            lambda c=crop: reader.read(c, threads=1),
            lambda c=crop: line(c),
        )
        times.append([theirs, *side_by_side(*jobs, seconds=0)])
    theirs, ours, ours_boxed, theirs_boxed = np.mean(times[1:], axis=0)
    print(
        f"  whole: {ours:.1f} ms, RapidOCR {theirs:.0f} ms "
        f"({theirs / ours:.1f} times; {right / len(times):.0%} right)"
    )
    print(
        f"  box: {ours_boxed:.2f} ms, its recognition {theirs_boxed:.1f} ms "
        f"({theirs_boxed / ours_boxed:.1f} times)"
    )


def levels(reader, labels):
    tallies, same, times = np.zeros((16, 2)), 0, []
    for label in labels:
        grey = load_grey(label.image)
        jobs = [lambda e=e, g=grey: reader.read(g, threads=1, exhaustive=e) for e in (False, True)]
        pruned, exhaustive = (job() for job in jobs)
        tallies[: len(pruned.levels)] += np.reshape(pruned.levels, (-1, 2))
        same += [r.text for r in pruned[:1]] == [r.text for r in exhaustive[:1]]
        times.append(side_by_side(*jobs, seconds=0))
    rows = [f"{tests:.0f}/{kept:.0f}" for tests, kept in tallies / len(labels) if tests]
    pruned, exhaustive = np.mean(times, axis=0)
    print(f"  tests/survivors by level: {' '.join(rows)}")
    print(
        f"  without the hierarchy: {exhaustive / pruned:.2f} times the time, "
        f"{same} of {len(labels)} the same"
    )


def learned(reader, labels):
    """No boxes are given, for learning or for reading. A text is always in one fold."""
    outcomes, times, doubts = [], [], set()
    folds = [zlib.crc32(folded(label.text).encode()) % FOLDS for label in labels]
    for fold in range(FOLDS):
        taught = [
            ss.Label(*label[:2]) for label, own in zip(labels, folds, strict=True) if own != fold
        ]
        start, pupil = time.perf_counter(), ss.Reader.learn(taught, base=reader)
        times.append(time.perf_counter() - start)
        doubts |= {doubt.label.image for doubt in pupil.doubts}
        outcomes += first_readings(
            pupil, [label for label, own in zip(labels, folds, strict=True) if own == fold]
        )
    print(
        f"  learned: {summary(outcomes)}; {np.mean(times):.0f} s a fold; "
        f"{len(doubts)} labels doubted"
    )


def main():
    parts = {part.__name__: part for part in (accuracy, speed, levels, learned)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--sets", nargs="+", choices=PATTERNS, default=PATTERNS)
    options = parser.parse_args()
    for name in options.sets:
        print(name, flush=True)
        labels = ss.load_labels(options.data / "plates" / name / "labels.csv")
        for part in options.only:
            parts[part](ss.Reader.builtin("plate", PATTERNS[name]), labels)


if __name__ == "__main__":
    main()
