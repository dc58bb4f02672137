"""Results that took long to get. Each is kept as it comes, so that a benchmark goes on where it stopped."""

import json
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

Record = dict[str, Any]


class Ledger:
    """A file of JSON lines, each a question with its answer. It cannot tell that fac or the machine has
    changed, so give it a new file then."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        self.path = path
        self.records: list[Record] = [json.loads(line) for line in path.read_text().splitlines()]
        self.lock = threading.Lock()

    def find(self, question: Record, enough: Callable[[Record], bool] = lambda _: True) -> Record | None:
        """The latest answer, of those that are enough."""
        return next((r for r in reversed(self.records) if question.items() <= r.items() and enough(r)), None)

    def add(self, record: Record) -> Record:
        line = json.dumps(record, separators=(",", ":"))
        kept: Record = json.loads(line)
        with self.lock, self.path.open("a") as file:
            file.write(line + "\n")
            self.records.append(kept)
        return kept
