"""The command and the Python lines that repeat what the page shows."""

import os
import re
import shlex
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np


class Job(NamedTuple):
    verb: str
    """Both the command and the method."""
    tool: str
    item: str
    fields: tuple[str, ...]


FIND = Job("find", "model", "match", ("label", "x", "y", "angle", "scale", "score"))
READ = Job("read", "reader", "reading", ("text", "confidence"))


def snippets(job: Job, saved: Path, image: Path, options: dict[str, Any]) -> dict[str, str]:
    """The paths are absolute: they work from any folder, and cannot be taken for options."""
    words = ["shapesieve", job.verb, str(image), f"--{job.tool}", str(saved)]
    for name, value in options.items():
        values = value if isinstance(value, tuple) else [value]
        words += [f"--{name.replace('_', '-')}", *map(_number, values)]
    keywords = "".join(f", {name}={value!r}" for name, value in options.items())
    python = f"""\
import shapesieve as ss

{job.tool} = ss.{job.tool.title()}.load({str(saved)!r})
image = {str(image)!r}
for {job.item} in {job.tool}.{job.verb}(image{keywords}):
    print({", ".join(f"{job.item}.{field}" for field in job.fields)})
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
