"""A video's packets, with the signs of damage that FFmpeg passes over in silence."""

import collections
import contextlib
import itertools
import os
import re
from collections.abc import Iterator
from typing import IO, Any

_HEADER_BYTES = 64  # between two packets of a format that stores them whole
_MATROSKA = "matroska,webm"
_MATROSKA_TRAILERS = b"\x1cS\xbbk", b"\x12T\xc3g", b"\x11M\x9bt"  # cues, tags and seek head
_FIRST_CUE = re.compile(
    rb"\x1cS\xbbk.{1,14}?\xbb.\xb3.(?P<time>.{1,4}?)\xb7.\xf7\x81(?P<track>.)", re.DOTALL
)
_MOST_CUE_BYTES = 1 << 20
_NO_SYNC_BYTE = re.compile(rb"G[^G]{204,}G")  # longer than any transport packet
_LAST_PACKETS = 8  # a loss among these may leave no gap
_UP_TO_SYNC = 5  # bytes, with the timecode that may come first
_MOST_BYTES_CHECKED = 1 << 24
_ZEROS = bytes(64)


class Demuxer:
    """Iterating gives each packet, and whether bytes were skipped just before it."""

    def __init__(self, container: Any, stream: Any, file: IO[bytes], step: float) -> None:
        self._container, self._stream, self._file = container, stream, file
        self._step = step
        self.first_stamp: int | None = None
        """Of the first frame, if an index says so."""
        self.ended_early = False
        """Whether frames that the file lists never came. It is known after the last packet."""

    def __iter__(self) -> Iterator[tuple[Any, bool]]:
        kind = self._container.format.name
        if kind == _MATROSKA and self._stream.start_time:
            self.first_stamp = self._first_cue()
        if kind in (_MATROSKA, "flv"):
            return self._watched_for_holes()
        if kind == "avi":
            return self._timed_by_index()
        if kind == "mpegts":
            return self._watched_for_sync()
        return ((packet, False) for packet in self._container.demux(self._stream))

    def is_blanked(self, packet: Any) -> bool:
        """H.264 and H.265 allow a run of zeros only as padding, yet may decode it unawares."""
        if self._stream.codec_context.name not in ("h264", "hevc") or not packet.size:
            return False
        _, _, after = bytes(packet).partition(_ZEROS)
        return after.lstrip(b"\0")[:1] not in (b"", b"\1")

    def _watched_for_holes(self) -> Iterator[tuple[Any, bool]]:
        place, end_byte, end_time, measurable, skipped = None, 0, 0.0, False, False
        for packet in self._container.demux():
            if packet.pos is not None:
                if packet.pos != place:  # laced packets share one
                    skipped |= measurable and packet.pos > end_byte + _HEADER_BYTES
                    place = end_byte = packet.pos
                end_byte += packet.size
                measurable = not any(True for _ in packet.iter_sidedata())  # such as transparency
            if packet.pts is not None:
                length = float((packet.duration or 0) * packet.time_base) or self._step
                end_time = max(end_time, float(packet.pts * packet.time_base) + length)
            if packet.stream.index == self._stream.index:
                yield packet, skipped
                skipped = False
        if measurable and (self._container.duration or 0) / 1e6 > end_time + self._step / 2:
            with self._file_at(end_byte) as file:
                rest = file.read(_HEADER_BYTES)
            trailer = any(mark in rest for mark in _MATROSKA_TRAILERS)
            self.ended_early = len(rest) == _HEADER_BYTES and not trailer

    def _timed_by_index(self) -> Iterator[tuple[Any, bool]]:
        """FFmpeg times an AVI's packets by counting them, so it would hide a loss."""
        stamps = {entry.pos + 8: entry.timestamp for entry in self._stream.index_entries}
        following = dict(itertools.pairwise([None, *stamps]))
        place, unseen, strays = None, max(len(stamps), self._stream.frames), False
        for packet in self._container.demux(self._stream):
            listed = packet.pos in stamps
            skipped = listed and packet.pos != following.get(place)
            if listed:
                place, packet.dts = packet.pos, stamps[packet.pos]
            if packet.size:
                unseen, strays = unseen - 1, strays or not listed
            yield packet, skipped
        # Without its first packet, FFmpeg misplaces the whole index.
        self.ended_early = place in following or (strays and unseen > 0)

    def _watched_for_sync(self) -> Iterator[tuple[Any, bool]]:
        """The bytes are read again only at the ends, and at a gap in the timestamps."""
        place, stamp, tail = 0, 0, collections.deque([0], _LAST_PACKETS)
        for number, packet in enumerate(self._container.demux(self._stream)):
            skipped = False
            if packet.pos is not None and packet.dts is not None:
                if number < 2 or (packet.dts - stamp) * packet.time_base > 1.5 * self._step:
                    skipped = self._loses_sync(place, packet.pos - place + _UP_TO_SYNC)
                place, stamp = packet.pos, packet.dts
                tail.append(place)
            yield packet, skipped
        self.ended_early = self._loses_sync(tail[0], _MOST_BYTES_CHECKED)

    def _loses_sync(self, start: int, length: int) -> bool:
        with self._file_at(start) as file:
            return bool(_NO_SYNC_BYTE.search(file.read(min(max(0, length), _MOST_BYTES_CHECKED))))

    def _first_cue(self) -> int | None:
        """The time of the first key frame. FFmpeg's index lacks one whose cluster is lost."""
        with self._file_at(0) as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _MOST_CUE_BYTES))
            found = _FIRST_CUE.search(file.read())
        ours = found and found["track"][0] == self._stream.index + 1
        return int.from_bytes(found["time"]) if found and ours else None

    @contextlib.contextmanager
    def _file_at(self, offset: int) -> Iterator[IO[bytes]]:
        """Borrow the file from FFmpeg."""
        usual = self._file.tell()
        self._file.seek(offset)
        try:
            yield self._file
        finally:
            self._file.seek(usual)
