"""The bundled and the literature's problems, and the duals that were pinned for them."""

from pathlib import Path

import yaml

BUNDLED = {path.stem: path for path in sorted((Path(__file__).parents[2] / "problems").glob("*.yaml"))}
LITERATURE = {
    f"{path.stem}/{name}": problem
    for path in sorted(Path(__file__).with_name("literature").glob("*.yaml"))
    for name, problem in yaml.safe_load(path.read_text(encoding="utf-8")).items()
}
PINNED = Path(__file__).with_name("pinned.txt")
PINS = dict(own.split("\n", 1) for own in f"\n{PINNED.read_text(encoding='utf-8')}".split("\n== ")[1:])


def printed(derivation):
    if derivation.model.dual is None:
        return "no closed form\n"
    lines = derivation.yaml().splitlines(keepends=True)
    start = next(
        k for k, line in enumerate(lines) if line.startswith(("variables:", "where:", "minimize:", "maximize:"))
    )
    return "".join(lines[start:])
