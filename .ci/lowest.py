"""Print pip constraints that hold each run-time dependency to the floor in pyproject.toml."""

import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]


def floors(requirements):
    for requirement in requirements:
        package, _, floor = requirement.partition(">=")
        name, _, extras = package.rstrip("]").partition("[")
        if name == project["name"]:
            for extra in extras.split(","):
                yield from floors(project["optional-dependencies"][extra])
        elif floor:
            yield f"{name}=={floor}"
        else:
            raise SystemExit(f"pyproject.toml gives {name} no floor")


print(*sorted(set(floors([*project["dependencies"], f"{project['name']}[all]"]))), sep="\n")
