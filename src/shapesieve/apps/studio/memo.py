"""Remember what was costly to make."""

import threading
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import cachetools

Arguments = ParamSpec("Arguments")
Made = TypeVar("Made")


def remembered(
    make: Callable[Arguments, Made], room: int, size_of: Callable[[Any], int] | None = None
) -> Callable[Arguments, Made]:
    """Keep the latest results. Threads that want one that is being made wait for it."""
    cache = cachetools.LRUCache[Any, Made](room, size_of)
    return cachetools.cached(cache, condition=threading.Condition())(make)
