"""5x7 dot-matrix codes, as ink jets print them and dot peens punch them."""

import functools

import numpy as np
from PIL import Image, ImageDraw

from shapesieve.text.training.renderers.glyphs import HEIGHT, Glyph, Typeface
from shapesieve.text.training.renderers.printing import label
from shapesieve.text.training.renderers.texts import code, marking, pick
from shapesieve.text.training.renderers.typesetting import Sample

# Each word is a form of the character: seven rows, each a base-32 digit of five dots.
FORMS = {
    "0": "ehjlphe ehjlphe ehhhhhe 4ahhha4 ehhlhhe 6999996 ejjlppe",
    "1": "4c4444e 4c4444e 4ck444v 4c44444 26a2222 4s4444v",
    "2": "eh1248v eh168gv eh1eggv u11eggv",
    "3": "v2421he eh161he v1261he u11e11u eh1e1he v1221he",
    "4": "26aiv22 26aiv22 hhhv111 248iv22 359hv11 26aiiv2",
    "5": "vgu11he vgu11he vggu11u vgmp1he vggu1he",
    "6": "68guhhe ehguhhe 78guhhe egguhhe 68gmphe",
    "7": "v124888 v124444 v1248gg vh12444 v112444 v122448",
    "8": "ehhehhe",
    "9": "ehhf12c ehhf1he ehhf12s ehhf11e ehjd12c",
    "A": "ehhhvhh ehhvhhh 4ahhvhh 4ahvhhh 44aaehh",
    "B": "uhhuhhu uhhuhhu u99e99u",
    "C": "ehggghe ehggghe fgggggf 69ggg96",
    "D": "sihhhis uhhhhhu u99999u",
    "E": "vgguggv vggsggv vggvggv",
    "F": "vgguggg vggsggg",
    "G": "ehgnhhf ehggjhe ehgnhhe ehgjhhf fggjhhf 69gjh97",
    "H": "hhhvhhh",
    "I": "e44444e e44444e v44444v",
    "J": "72222ic 11111he 1111hhe f2222ic 71111he",
    "K": "hikokih hiksihh",
    "L": "ggggggv",
    "M": "hrllhhh hrlhhhh hrrllhh",
    "N": "hhpljhh hpljhhh hppljjh",
    "O": "ehhhhhe",
    "P": "uhhuggg uhhhugg",
    "Q": "ehhhlid ehhhljf ehhhhe3",
    "R": "uhhukih uhhuhhh uhhuihh",
    "S": "fgge11u ehge1he",
    "T": "v444444",
    "U": "hhhhhhe",
    "V": "hhhhha4 hhhaa44 hhhaaa4",
    "W": "hhhllla hhhllrh hhhhlrh hhlllaa",
    "X": "hha4ahh",
    "Y": "hhha444 hha4444",
    "Z": "v1248gv",
    ".": "00000cc 0000004 0000066 00000oo 00004e4",
    "-": "000v000 000e000 000u000",
    "/": "01248g0 11248gg 122488g 1224488",
    ":": "0cc0cc0 0040400 0400040 0004004 00cc0cc",
}
ALPHABET = "".join(FORMS)

_FINE = 2
_VARIED = 0.3
_DROPPED = 3


def _rows_of(form: str) -> np.ndarray:
    return np.array([int(row, 32) for row in form])


@functools.cache
def _rivals(character: str) -> np.ndarray:
    return np.array([_rows_of(form) for c in FORMS if c != character for form in FORMS[c].split()])


def _passes_for_another(rows: np.ndarray, character: str) -> bool:
    """Whether another character gives these dots when it drops a few, as G gives C and a dot."""
    rivals = _rivals(character)
    within = ~(rows & ~rivals).any(axis=1)
    return bool((np.bitwise_count(rivals[within] & ~rows).sum(axis=1) <= _DROPPED).any())


def _varied(rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Makers put a bar a row higher or lower, or add a dot."""
    rows = rows.copy()
    repeats = np.flatnonzero((rows[1:] == rows[:-1]) & (np.bitwise_count(rows[1:]) <= 2))
    if len(repeats) and rng.random() < _VARIED:
        rows = np.delete(rows, rng.choice(repeats))
        stems = np.flatnonzero(np.bitwise_count(rows) <= 2)
        rows = np.insert(rows, stem := rng.choice(stems), rows[stem])
    if rng.random() < _VARIED:
        row = rng.integers(7)
        rows[row] |= (rows[row] << 1 | rows[row] >> 1 | rows[row - 1]) & 1 << rng.integers(5)
    return rows


def typeface(rng: np.random.Generator, sparse: bool = False) -> Typeface:
    """Each use of a glyph scatters and drops its dots afresh. `sparse` ones stand far apart."""
    diameter = rng.uniform(0.35, 0.9) if sparse else rng.uniform(0.55, 1.5)
    down = HEIGHT / (6 + diameter)
    across = down * (rng.uniform(0.9, 2) if sparse else rng.uniform(0.7, 1.25))
    radius = diameter * down / 2
    jitter, missing = rng.uniform(0, 0.14) * down, pick((0.02, 0.06, 0.1, 0.15), rng)
    advance, seed = across * (5 + rng.uniform(0.8, 2.2)), int(rng.integers(1 << 20))
    width, square = 4 * across + 2 * radius, rng.random() < 0.1

    def glyph(character: str) -> Glyph:
        forms = FORMS[character].split()
        rows = _rows_of(forms[seed // ord(character) % len(forms)])
        if character.isalnum() and not _passes_for_another(varied := _varied(rows, rng), character):
            rows = varied
        y, x = np.nonzero(rows[:, None] >> np.arange(4, -1, -1) & 1)
        ink = _printed((x - x.min()) * across, y * down, radius, jitter, missing, square, rng)
        return Glyph(ink, x.min() * across - 2, -2, advance)

    return Typeface(glyph, width)


def _printed(
    x: np.ndarray,
    y: np.ndarray,
    radius: float,
    jitter: float,
    missing: float,
    square: bool,
    rng: np.random.Generator,
) -> Image.Image:
    kept = (rng.random(len(x)) >= missing) | (len(x) < 4)
    dots = np.column_stack([x, y]) + radius + 2 + rng.normal(0, jitter, (len(x), 2))
    size = x.max() + 2 * radius + 4, max(y.max() + 2 * radius, HEIGHT) + 4
    canvas = Image.new("L", (round(size[0]) * _FINE, round(size[1]) * _FINE))
    radii = radius * rng.normal(1, 0.08, (len(x), 1))
    pen, boxes = ImageDraw.Draw(canvas), np.hstack([dots - radii, dots + radii - 1 / _FINE]) * _FINE
    for box in boxes[kept].tolist():
        (pen.rectangle if square else pen.ellipse)(box, 255)
    return canvas.reduce(_FINE)


def screened(face: Typeface, rng: np.random.Generator) -> Typeface:
    """A solid typeface as a printer with nine to sixteen rows of dots draws it."""
    pitch = HEIGHT / rng.integers(9, 17)
    radius, jitter = pitch * rng.uniform(0.4, 0.75), pitch * rng.uniform(0, 0.15)

    def glyph(character: str) -> Glyph:
        solid = face.glyph(character)
        size = [max(1, round(side / pitch)) for side in solid.ink.size]
        cover = np.asarray(solid.ink.resize(size, Image.Resampling.BOX))
        y, x = np.nonzero(cover >= 0.5 * cover.max())
        ink = _printed(x * pitch, y * pitch, radius, jitter, 0.02, False, rng)
        return Glyph(ink, solid.left - 2, solid.top - 2, solid.advance)

    return Typeface(glyph, face.width + 4)


def dotted_label(rng: np.random.Generator, markings: float = 0) -> Sample:
    """`markings` is the share of lines that are dates and the like. The others are random."""
    alphabet = ALPHABET + "..:"  # the marks of dates. More digits would tip B to 8, and O to 0
    texts = [
        marking(rng).upper().replace(",", ".")
        if chance < markings
        else code(alphabet, int(rng.integers(4, 11)), rng)
        for chance in rng.random(pick((1, 1, 2), rng))
    ]
    face = typeface(rng, sparse=rng.random() < 0.25)
    # A space is most of a cell. A narrower one would look like the gap beside a full stop.
    return label(face, texts, rng, rng.random() < 0.2, least_space=max(0.55, face.width / HEIGHT))
