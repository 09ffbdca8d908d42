"""The command and the Python lines that repeat what the page shows."""

import os
import re
import shlex
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np


class Usage(NamedTuple):
    verb: str
    """Both the command and the method."""
    tool: str
    item: str
    fields: tuple[str, ...]


FIND = Usage("find", "model", "match", ("label", "x", "y", "angle", "scale", "score"))
READ = Usage("read", "reader", "reading", ("text", "confidence"))


def snippets(usage: Usage, saved: Path, image: Path, options: dict[str, Any]) -> dict[str, str]:
    """The paths are absolute: they work from any folder, and cannot be taken for options."""
    words = ["shapesieve", usage.verb, str(image), f"--{usage.tool}", str(saved)]
    for name, value in options.items():
        values = value if isinstance(value, tuple) else [value]
        words += [f"--{name.replace('_', '-')}", *map(_number, values)]
    keywords = "".join(f", {name}={value!r}" for name, value in options.items())
    python = f"""\
import shapesieve as ss

{usage.tool} = ss.{usage.tool.title()}.load({str(saved)!r})
image = {str(image)!r}
for {usage.item} in {usage.tool}.{usage.verb}(image{keywords}):
    print({", ".join(f"{usage.item}.{field}" for field in usage.fields)})
"""
    quote = powershell_quote if os.name == "nt" else shlex.quote
    return {"command": " ".join(map(quote, words)), "python": python}


def _number(value: float) -> str:
    return np.format_float_positional(value, trim="-")


def powershell_quote(word: str) -> str:
    if re.fullmatch(r"[\w:\\-]+", word, re.ASCII):
        return word
    doubled = re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word)  # curly quotes end a string too
    return f"'{doubled}'"
