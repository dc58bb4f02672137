"""tests/reference/fac_jax.py, with changes to its `default` preset.

python -m bench.peers.sized_jax '{"batch": 32}' [its own options]
"""

import importlib
import json
import sys


def main() -> None:
    sys.path.append("tests/reference")
    reference = importlib.import_module("fac_jax")
    vars(reference.PRESETS["default"]).update(json.loads(sys.argv.pop(1)))
    reference.main()


if __name__ == "__main__":
    main()
