"""The printed duals are as they were pinned; test_literature.py checks its own. `make snapshots` pins them again."""

import os

from engine.pins import BUNDLED, LITERATURE, PINNED, PINS, printed

import dualderive


def test_the_duals_are_as_pinned():
    if os.environ.get("UPDATE_SNAPSHOTS"):
        stated = {name: {key: own[key] for key in own if key != "expect"} for name, own in LITERATURE.items()}
        duals = (f"== {name}\n{printed(dualderive.derive(own))}" for name, own in (BUNDLED | stated).items())
        PINNED.write_text("\n".join(duals), encoding="utf-8")
        return
    assert list(PINS) == [*BUNDLED, *LITERATURE]
    assert {name: printed(dualderive.derive(own)) for name, own in BUNDLED.items()} == {k: PINS[k] for k in BUNDLED}
