"""The package's own copy of the command, for what only that has: plots, checks and the demo."""

import sys
from typing import Any

from gravane import _installation
from gravane._settings import Device, device_name

_WRONG_CALL = 2


def _word(name: str, value: object) -> str:
    if isinstance(value, list | tuple):
        return ("x" if name == "block" else ",").join(map(str, value))
    return str(value)


def command(*arguments: object, **options: object) -> dict[str, Any]:
    """Runs the `gravane` command in another process, and gives its JSON.

    `command("anomaly", "field.npy", block="18x18", output="scores.csv", plot="scores.svg")` draws
    a plot. An option that is True is a flag, and one that is False or None is left out.

    Raises:
        ValueError: For a wrong call.
        RuntimeError: For any other failure that gives no JSON.
    """
    import json
    import subprocess

    flags = [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={_word(name, value)}")
        for name, value in options.items()
        if value is not None and value is not False
    ]
    words = [sys.executable, "-P", _installation.__file__, *map(str, arguments), *flags, "--json"]
    done = subprocess.run(words, capture_output=True, encoding="utf-8", errors="replace")
    if done.stdout.startswith("{"):
        sys.stderr.write(done.stderr)
        return json.loads(done.stdout)
    message = done.stderr.strip().removeprefix("gravane: ") or f"exit status {done.returncode}"
    raise ValueError(message) if done.returncode == _WRONG_CALL else RuntimeError(message)


def check(device: Device | None = None, **options: object) -> dict[str, Any]:
    """Checks every operation on some devices, or on all, against the CPU.

    It gives the counts "passed" and "failed", and each case's "results". The options are those of
    `gravane check`, such as `small=True` and `filter="gram"`.
    """
    return command("check", device=device and device_name(device), **options)


def bench(device: Device | None = None, **options: object) -> dict[str, Any]:
    """Times every operation on some devices, or on all, and gives the "results".

    The options are those of `gravane bench`, such as `filter="gram"`.
    """
    return command("bench", device=device and device_name(device), **options)


def demo(device: Device | None = None, **options: object) -> dict[str, Any]:
    """Runs each system on built-in data. It gives "passed", and each system's "results"."""
    return command("demo", device=device and device_name(device), **options)
