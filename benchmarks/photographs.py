"""The built-in readers on real plates, displays and codes, with no pattern, beside RapidOCR.

python -m benchmarks.photographs DATA/reading/* [--no-peer]

Each folder has a truth.json with its reader, its rule and each image's text.
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np
from PIL import Image

import shapesieve as ss

SURE = 0.95


def reader_for(folder, truth):
    if "font" in truth:
        return ss.Reader.from_fonts([folder / truth["font"]], truth["alphabet"])
    return ss.Reader.builtin(truth["reader"])


def verification(reader, cases):
    """Rightly read lines against their own text, and against it with each digit changed."""
    passed = np.mean([reader.verify(path, text).ok for path, text in cases])
    changed = [
        reader.verify(path, f"{text[:n]}{(int(c) + 1 + n % 9) % 10}{text[n + 1 :]}").ok
        for path, text in cases
        for n, c in enumerate(text)
        if c.isdigit()
    ]
    return f"; verify passes {passed:.0%}, and {sum(changed)} of {len(changed)} changed digits"


def peer_accuracy(reader, images, rule):
    """Right if any of its lines holds the label or, for a lone line, if it reads just that."""
    import rapidocr_peer

    peers, right = {mode: rapidocr_peer.peer(mode) for mode in ("photograph", "line")}, 0
    for path, text in images.items():
        pixels, wanted = np.array(Image.open(path).convert("RGB")), reader.comparable(text)
        lines = peers["line" if len(pixels) < 70 else "photograph"](pixels) or peers["line"](pixels)
        seen = [reader.comparable(line.replace("·", "")) for line in lines]
        right += wanted in seen if rule == "any" else wanted in "".join(seen)
    return f"; RapidOCR {right / len(images):.0%}"


def report(folder, with_peer):
    truth = json.loads((folder / "truth.json").read_text("utf-8"))
    reader, rule = reader_for(folder, truth), truth["rule"]
    images = {folder / name: texts[0] for name, texts in truth["images"].items()}
    reader.read(next(iter(images)))
    rights, sure_right, sure_wrong, seconds = [], 0, 0, 0
    for path, text in images.items():
        start, readings = time.process_time(), reader.read(path, threads=1)
        seconds += time.process_time() - start
        counted, wanted = readings[:1] if rule == "first" else readings, reader.comparable(text)
        agrees = str.__contains__ if rule == "contains" else str.__eq__
        good = [own for own in counted if agrees(reader.comparable(own.text), wanted)]
        rights += [(path, own.text) for own in good[:1]]
        sure = any(own.confidence >= SURE for own in good or counted)
        sure_right += sure and bool(good)
        sure_wrong += sure and not good
    row = (
        f"{folder.name}: {len(rights)} of {len(images)} right ({len(rights) / len(images):.0%}); "
        f"at {SURE}, {sure_right} right and {sure_wrong} wrong; "
        f"{1e3 * seconds / len(images):.1f} ms"
    )
    row += verification(reader, rights) if rule == "contains" else ""
    print(row + (peer_accuracy(reader, images, rule) if with_peer else ""), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--no-peer", action="store_true")
    options = parser.parse_args()
    for folder in options.folders:
        report(folder, not options.no_peer)
