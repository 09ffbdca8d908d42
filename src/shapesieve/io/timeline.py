"""Give each frame of a video its place and time, also where damage has taken frames away.

A gap in the timestamps may only be a variable frame rate. So it counts as lost frames only near a
sign of damage: a packet that is corrupt or fails, or bytes that the demuxer has skipped.
"""

import math
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

from shapesieve.io.packets import Demuxer

_NEAR = 20  # frames; more than a decoder holds back
_MOST_LOST = 10_000  # a longer gap is a damaged timestamp
_DECODING_TIMES_ONLY = "avi", "asf"
_JOINED_ANYWHERE = "mpeg", "mpegts", "flv", "asf"  # so a recording need not start at a key frame
_B_PICTURE = 3


class FrameSlot(NamedTuple):
    time: float
    """Seconds from the first frame."""
    frame: Any
    """None if it is lost or damaged."""


class Timeline:
    """The slots of a video stream, in the order in which they are shown."""

    def __init__(self, av: Any, container: Any, stream: Any, file: IO[bytes]) -> None:
        self._stream, self._failure, self._format = stream, av.FFmpegError, container.format.name
        self._step = 1 / float(stream.average_rate or stream.guessed_rate or 25)
        self.demuxer = Demuxer(container, stream, file, self._step)
        self._by_decoding = self._format in _DECODING_TIMES_ONLY
        self._doubt = 0  # for how many more frames a gap means a loss
        self._start_lost = False  # it counts only until the first frame
        self._first, self._last = math.inf, -math.inf  # times of the packets
        self._blanked: set[int] = set()

    def __iter__(self) -> Iterator[FrameSlot]:
        """A frame that is predicted from a damaged one is damaged too, up to the next key frame."""
        sound, waiting = True, []
        for slot in self._slots():
            waiting.append(slot)
            frame = slot.frame
            if frame is not None and frame.pict_type == _B_PICTURE and len(waiting) < _NEAR:
                continue  # it depends on a frame that is shown later
            sound &= frame is not None
            yield from (each if sound else FrameSlot(each.time, None) for each in waiting[:-1])
            sound |= frame is not None and frame.key_frame
            yield slot if sound else FrameSlot(slot.time, None)
            waiting = []
        yield from (each if sound else FrameSlot(each.time, None) for each in waiting)

    def _slots(self) -> Iterator[FrameSlot]:
        start, last, step = None, 0.0, self._step
        for frame in self._frames():
            stamp = frame and (frame.dts if self._by_decoding else frame.pts)
            time = None if stamp is None else float(stamp * self._stream.time_base)
            if start is None:
                start = self._start(time or 0.0)
                last = start - step
            if time is None:
                time = last + step
            elif self._doubt:
                self._doubt -= 1
                lost = round((time - last) / step) - 1
                if -_NEAR < lost < 0 and time <= last:  # its place has been given up as lost
                    continue
                for number in range(1, lost + 1 if lost <= _MOST_LOST else 0):
                    yield FrameSlot(last + number * step - start, None)
            last = time
            damaged = frame is None or frame.is_corrupt or frame.pts in self._blanked
            yield FrameSlot(time - start, None if damaged else frame)
        if self._doubt and start is not None and math.isfinite(self._last):
            lost = round((self._last + self._delay() - last) / step)
            for number in range(1, min(lost, _MOST_LOST) + 1):
                yield FrameSlot(last + number * step - start, None)

    def _start(self, time: float) -> float:
        """The time of frame 0, given that of the first one that was decoded."""
        starts = [time, self._first + self._delay()] if self._start_lost else [time]
        if (stamp := self.demuxer.first_stamp) is not None and stamp < self._stream.start_time:
            starts.append(float(stamp * self._stream.time_base))
        if min(starts) < time:
            self._doubt = _NEAR
        return min(starts)

    def _delay(self) -> float:
        """By how much a frame's time follows its packet's."""
        return self._by_decoding * self._stream.codec_context.reorder_depth * self._step

    def _frames(self) -> Iterator[Any]:
        """None stands for a failed packet that has no timestamp to leave a gap."""
        for number, (packet, skipped) in enumerate(self.demuxer):
            if number == 0 and self._format not in _JOINED_ANYWHERE:
                self._start_lost = not packet.is_keyframe
            stamp = packet.dts if self._by_decoding else packet.pts
            if stamp is not None and not packet.is_discard:
                time = float(stamp * self._stream.time_base)
                self._first, self._last = min(self._first, time), max(self._last, time)
            if packet.pts is not None and self.demuxer.is_blanked(packet):
                self._blanked.add(packet.pts)
                skipped = True
            try:
                frames = packet.decode()
            except self._failure:
                frames = [] if math.isfinite(self._first) else [None]
                skipped = True
            if skipped or packet.is_corrupt or any(frame and frame.is_corrupt for frame in frames):
                self._start_lost, self._doubt = True, _NEAR
            yield from frames
