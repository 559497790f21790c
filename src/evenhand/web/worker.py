"""The child process that reads a file or runs a command. It takes one order on stdin, and reports in JSON lines."""

import json
import os
import sys
from dataclasses import asdict
from operator import attrgetter
from typing import Any

import evenhand
from evenhand import progress
from evenhand.errors import EvenhandError, InputError

PREVIEW = "preview"


def _carry_out(command: str, options: dict[str, Any]) -> Any:
    if command == PREVIEW:
        from evenhand.web.sketching import sketch_file

        return asdict(sketch_file(**options))
    attrgetter(command.replace(" ", "."))(evenhand)(*options.pop("runs", ()), **options)
    return None


def main() -> None:
    order, parent = json.load(sys.stdin), os.fdopen(os.dup(1), "w")
    # Whatever a library prints goes to the terminal, and not among the reports.
    os.dup2(2, 1)

    def tell(**news: Any) -> None:
        parent.write(json.dumps(news) + "\n")
        parent.flush()

    progress.listener.set(lambda *step: tell(progress=step))
    try:
        tell(done=_carry_out(order["command"], order["options"]))
    except InputError as error:
        tell(refusal=str(error), about=vars(error))
    except EvenhandError as error:
        tell(refusal=str(error))
    except OSError as error:
        tell(refusal=f"A file could not be read or written: {error.strerror}.")


if __name__ == "__main__":
    main()
