"""Jobs on the CPU that are each timed beside the fastest of several peers."""

from __future__ import annotations

import dataclasses
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np

from peers.harness import Comparison, Rate, Settings, timed

Work = Callable[[], Any]
SETTLING = 0.05  # Seconds, for the idle threads of the other side to stop spinning.


@dataclasses.dataclass(frozen=True)
class Race:
    interface: Literal["C", "command", "Python"]
    ours: Work
    peers: Mapping[str, Work]
    agree: Callable[[Any, Any], object]  # Takes our answer and the peer's.
    quality: Callable[[Any], float] | None = None  # Where the answers may differ.


@dataclasses.dataclass(frozen=True)
class Track:
    settings: Settings
    folder: Path

    def call(self, function: str, *arguments: object, **keywords: object) -> Work:
        work = getattr(self.settings.package(), function)
        common = {"device": self.settings.device, "threads": self.settings.threads}
        return lambda: work(*arguments, **keywords, **common)

    def fresh(self, name: str) -> Path:
        """Gravane waits for the disk before it replaces a file, and no peer does."""
        for path in self.folder.glob(Path(name).stem + ".*"):
            path.unlink()
        return self.folder / name

    def command(self, output: str, *arguments: object) -> Work:
        return lambda: self.settings.command(*arguments, "-o", self.fresh(output))


@dataclasses.dataclass(frozen=True)
class Trial:
    seconds: float
    answer: Any


def close(found: Any, expected: Any, tolerance: float = 1e-9) -> bool:
    return bool(np.abs(found - np.asarray(expected)).max() <= tolerance * np.abs(found).max())


def attempt(work: Work) -> Trial:
    """The best of a few runs, since the first may load libraries or wait for new memory."""
    time.sleep(SETTLING)
    seconds: list[float] = []
    while len(seconds) < 5 and sum(seconds) < (0.4 if len(seconds) > 1 else 1):
        answer, start = None, time.perf_counter()
        answer = work()
        seconds.append(time.perf_counter() - start)
    return Trial(min(seconds), answer)


def rate(work: Work, trial: Trial, repeats: int) -> Rate:
    time.sleep(SETTLING)
    if trial.seconds > 0.5:
        return Rate(1 / trial.seconds, 0)
    found = timed(work, repeats)
    # A virtual machine can stall for many runs while its host finds it memory.
    return timed(work, repeats) if found.median * trial.seconds < 0.5 else found


def rival_of(trials: Mapping[str, Trial], reached: Mapping[str, float], wanted: float) -> str:
    """The quickest peer that is good enough, or failing that the best."""
    return min(trials, key=lambda peer: (-min(reached[peer], wanted), trials[peer].seconds))


def judge(settings: Settings, name: str, race: Race) -> Comparison:
    ours = attempt(race.ours)
    our_rate = rate(race.ours, ours, settings.repeats)
    trials = {peer: attempt(work) for peer, work in race.peers.items()}
    quality = race.quality or (lambda answer: 0)
    wanted = quality(ours.answer)
    reached = {peer: quality(trial.answer) for peer, trial in trials.items()}
    rival = rival_of(trials, reached, wanted)
    notes: dict[str, object] = {"milliseconds": f"{1e3 / our_rate.median:.4g}"}
    notes |= {peer: f"{1e3 * trial.seconds:.4g}" for peer, trial in trials.items()}
    if race.quality:
        notes["quality"] = {"Gravane": wanted, **reached}
    theirs = rate(race.peers[rival], trials[rival], settings.repeats)
    passed = bool(race.agree(ours.answer, trials[rival].answer))
    device, threads = settings.device, settings.threads
    return Comparison(
        name, device, threads, "calls", our_rate, rival, theirs, passed, notes, race.interface
    )


def run(settings: Settings, jobs: Mapping[str, tuple[Any, ...]]) -> Iterator[Comparison]:
    """Each job is a function that takes a track and yields races, and its further arguments."""
    for name, (races, *arguments) in jobs.items():
        if settings.device.startswith("cpu") and settings.filter in name:
            with tempfile.TemporaryDirectory() as folder:
                for race in races(Track(settings, Path(folder)), *arguments):
                    yield judge(settings, name, race)
