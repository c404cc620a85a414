"""Prints pip constraints that pin each requirement in pyproject.toml to the lowest version that it allows."""

import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
for requirement in (*project["dependencies"], *project["optional-dependencies"]["plot"]):
    name, floor = requirement.split(">=")
    print(f"{name}=={floor}")
