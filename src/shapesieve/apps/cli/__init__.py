"""The `shapesieve` command: arguments, messages and output, with no vision logic."""

import atexit
import gc
import io
import sys
import warnings
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

import shapesieve as ss
from shapesieve.apps.cli.analyze import analyze
from shapesieve.apps.cli.batches import FAILED, INTERRUPTED, WRONG_USAGE
from shapesieve.apps.cli.build import build
from shapesieve.apps.cli.calibrate import calibrate
from shapesieve.apps.cli.evaluate import evaluate
from shapesieve.apps.cli.find import find
from shapesieve.apps.cli.inspect import inspect
from shapesieve.apps.cli.learn import learn
from shapesieve.apps.cli.messages import show, tell
from shapesieve.apps.cli.read import read
from shapesieve.apps.cli.studio import studio

app = App(
    name="shapesieve",
    help="Find known shapes in images, and read strings made of them.",
    version=lambda: ss.__version__,
    help_format="plaintext",  # importing a Markdown parser would add a quarter to --help
    default_parameter=Parameter(negative=False),
)
for command in find, read, inspect, build, calibrate, learn, evaluate, analyze, studio:
    app.command(command)


def main(arguments: Sequence[str] | None = None) -> int:
    warnings.showwarning = lambda message, *_, **__: tell(f"warning: {message}")
    warnings.filterwarnings("ignore", ".*decompression bomb")  # Pillow's limit is not ours
    atexit.register(gc.freeze)  # collecting Numba's objects at exit would take 0.15 s
    if isinstance(sys.stdout, io.TextIOWrapper):  # a code page lacks most of the world's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        try:
            command, bound, _ = app.parse_args(arguments, exit_on_error=False)
            return command(*bound.args, **bound.kwargs) or 0
        finally:
            show(end="")  # a full disk may show only now
    except CycloptsError:  # it has printed the cause
        return WRONG_USAGE
    except ss.ShapesieveError as error:
        tell(f"error: {error}")
        return WRONG_USAGE if isinstance(error, ss.OptionError) else FAILED
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        return FAILED
    except OSError as error:
        tell(f"error: {error}")
        return FAILED
