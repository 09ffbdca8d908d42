"""The page's modules import each other in one direction, and only what exists."""

import graphlib
import re
from pathlib import Path

import shapesieve as ss

PAGE = Path(ss.__file__).parent / "apps" / "studio" / "page"
SCRIPTS = {path.name: path.read_text("utf-8") for path in PAGE.glob("*.js")}


def test_the_scripts_have_no_import_cycle():
    graph = {name: re.findall(r'"\./(\w+\.js)"', text) for name, text in SCRIPTS.items()}
    order = list(graphlib.TopologicalSorter(graph).static_order())
    assert order[-1] == "main.js" and sorted(order) == sorted(SCRIPTS)


def test_each_imported_name_is_exported_and_used():
    for importer, text in SCRIPTS.items():
        for names, module in re.findall(r'import \{([^}]*)\} from "\./(.+)"', text):
            exported = re.findall(r"export (?:async )?\w+ (\w+)", SCRIPTS[module])
            for name in re.findall(r"\w+", names):
                assert name in exported, (importer, name)
                assert len(re.findall(rf"\b{name}\b", text)) > 1, (importer, name)
