"""Jobs on the CPU that are each timed beside the fastest of several peers."""

from __future__ import annotations

import dataclasses
import functools
import math
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from peers.harness import Comparison, Interface, Library, Rate, Settings, clock

Work = Callable[[], Any]
SETTLING = 0.05  # Seconds, for the idle threads of the other side to stop spinning.
HOPELESS = 4  # A peer that takes so many times as long as another gets no further runs.


@dataclasses.dataclass(frozen=True)
class Race:
    ours: Mapping[Interface, Work]
    peers: Mapping[str, Work]
    agree: Callable[[Any, Any], object]  # Takes our answer and the peer's, or their qualities.
    quality: Callable[[Any], float] | None = None  # Where the answers may differ.


@dataclasses.dataclass(frozen=True)
class Track:
    settings: Settings
    folder: Path

    @functools.cached_property
    def library(self) -> Library:
        return Library(self.settings)

    def in_c(self, function: str, *arguments: object, answer: object = None) -> Work:
        return self.library.bind(function, self.library.context, *arguments, answer=answer)

    def graph_in_c(self, ends: Any, **fields: object) -> Work:
        edges = self.library.struct("gvn_graph_edges", edges=ends.T, **fields)
        return self.library.creator("gvn_graph_create", self.library.context, edges)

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
    runs: list[float]
    answer: Any

    @property
    def seconds(self) -> float:
        """The best, since the first run may load libraries or wait for new memory."""
        return min(self.runs)


def close(found: Any, expected: Any, tolerance: float = 1e-9) -> bool:
    return bool(np.abs(found - np.asarray(expected)).max() <= tolerance * np.abs(found).max())


def attempt(work: Work, hopeless: float = math.inf) -> Trial:
    time.sleep(SETTLING)
    runs: list[float] = []
    while len(runs) < 5 and sum(runs) < (0.4 if len(runs) > 1 else 1):
        answer = None
        seconds, answer = clock(work)
        runs.append(seconds)
        if len(runs) > 1 and min(runs) > hopeless:
            break
    return Trial(runs, answer)


def rate(work: Work, trial: Trial, repeats: int) -> Rate:
    """In runs of at least 30 ms. The trial's count, if they were that long and warm."""
    if trial.seconds > 0.5:
        return Rate.of([trial.seconds])
    count = math.ceil(0.03 / trial.seconds)

    def topped_up(runs: list[float]) -> Rate:
        while len(runs) < repeats:
            runs.append(clock(lambda: [work() is None for _ in range(count)])[0])
        return Rate.of(runs, count)

    found = topped_up(trial.runs[1:] if count == 1 else [])
    # A virtual machine can stall for many runs while its host finds it memory.
    return topped_up([]) if found.median * trial.seconds < 0.5 else found


def rival_of(
    seconds: Mapping[str, float], reached: Mapping[str, float], wanted: float
) -> tuple[str, float]:
    """The quickest peer that is good enough, or failing that the best; and its shortfall."""
    rival = min(seconds, key=lambda peer: (-min(reached[peer], wanted), seconds[peer]))
    return rival, 1 - reached[rival] / wanted if reached[rival] < wanted else 0


def judge(settings: Settings, name: str, race: Race) -> Iterator[Comparison]:
    """The peers run once for all interfaces."""
    quality, trials = race.quality or (lambda answer: 0), dict[str, Trial]()
    for peer, work in race.peers.items():
        best = min((trial.seconds for trial in trials.values()), default=math.inf)
        trials[peer] = attempt(work, HOPELESS * best)
    seconds = {peer: trial.seconds for peer, trial in trials.items()}
    reached = {peer: quality(trial.answer) for peer, trial in trials.items()}

    @functools.cache
    def their_rate(peer: str) -> Rate:
        time.sleep(SETTLING)
        return rate(race.peers[peer], trials[peer], settings.repeats)

    for interface, work in race.ours.items():
        ours = attempt(work)
        our_rate, wanted = rate(work, ours, settings.repeats), quality(ours.answer)
        rival, shortfall = rival_of(seconds, reached, wanted)
        notes: dict[str, object] = {"milliseconds": f"{1e3 / our_rate.median:.4g}"}
        notes |= {peer: f"{1e3 * each:.4g}" for peer, each in seconds.items()}
        answers = ours.answer, trials[rival].answer
        if race.quality:
            notes["quality"], answers = {"Gravane": wanted, **reached}, (wanted, reached[rival])
        common = (name, settings.device, settings.threads, "calls", our_rate, rival)
        passed = bool(race.agree(*answers))
        yield Comparison(*common, their_rate(rival), passed, notes, interface, shortfall)


def run(settings: Settings, jobs: Mapping[str, tuple[Any, ...]]) -> Iterator[Comparison]:
    """Each job is a function that takes a track and yields races, and its further arguments."""
    for name, (races, *arguments) in jobs.items():
        if settings.device.startswith("cpu") and settings.filter in name:
            with tempfile.TemporaryDirectory() as folder:
                for race in races(Track(settings, Path(folder)), *arguments):
                    yield from judge(settings, name, race)
