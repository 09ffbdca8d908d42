"""Make the reader that the page describes, and read images with it."""

import string
import time
from typing import Any

import shapesieve as ss
from shapesieve.apps.studio.folder import File, Folder
from shapesieve.apps.studio.kernels import prepare_reading
from shapesieve.apps.studio.matcher import TIMEOUT_SECONDS
from shapesieve.apps.studio.memo import remembered
from shapesieve.apps.studio.previews import Pictures
from shapesieve.apps.studio.work import ReaderChoice, ReadingSetup


class Readers:
    def __init__(self, folder: Folder, pictures: Pictures) -> None:
        self._folder, self._pictures = folder, pictures
        self._made = remembered(self._make, 8)
        self._patterned = remembered(self._with_pattern, 8)
        self.progress: dict[str, Any] = {}
        """Of the reader that is being made from a font."""

    def reader(self, reading: ReadingSetup) -> "ss.Reader":
        learned = reading.learned and ReaderChoice(kind="file", name=reading.learned)
        choice = learned or reading.reader
        file = None if choice.kind == "builtin" else self._folder.file(choice.name)
        return self._patterned(choice, file, reading.pattern)

    def read(self, reading: ReadingSetup, image: str) -> dict[str, Any]:
        reader, pixels = self.reader(reading), self._pictures.pixels(image)
        prepare_reading()
        start = time.perf_counter()
        readings = reader.read(pixels, timeout=TIMEOUT_SECONDS, **reading.scan.keywords())
        return {
            "seconds": time.perf_counter() - start,
            "items": [line.to_dict() for line in readings],
            "partial": readings.partial,
            "size": pixels.shape[1::-1],
            "folding": _folding(reader),
        }

    def _with_pattern(self, choice: ReaderChoice, file: File | None, pattern: str) -> "ss.Reader":
        """With no pattern, a saved reader keeps its own, as it does in the command."""
        reader = self._made(choice, file)
        return reader.with_pattern(pattern) if pattern else reader

    def _make(self, choice: ReaderChoice, file: File | None) -> "ss.Reader":
        if file is None:
            return ss.Reader.builtin(choice.name)
        if choice.kind == "file":
            return ss.Reader.load(file.path)

        def report(_stage: str, done: int, total: int) -> None:
            self.progress = {"stage": "making a reader from the font", "done": done, "total": total}

        try:
            report("", 0, 0)
            return ss.Reader.from_fonts([file.path], choice.alphabet or None, progress=report)
        finally:
            self.progress = {}


def _folding(reader: "ss.Reader") -> dict[str, str]:
    """The characters that count as another or as none, for the page to judge as `evaluate` does."""
    typed = (
        string.printable + reader.alphabet + reader.alphabet.lower() + "\N{EN DASH}\N{MIDDLE DOT}"
    )
    return {own: other for own in typed if (other := reader.comparable(own)) != own}
