from dataclasses import dataclass
from statistics import median

HEADER = "| What | cooee | Baseline | Ratio | Aim | Met |\n|---|---|---|---|---|---|"


@dataclass
class Row:
    what: str
    ours: float
    baseline: str | None
    theirs: float | None
    unit: str
    aim: float  # a ratio, or with no baseline a value

    def __str__(self):
        if self.theirs is None:
            cells, value = ["", "", f"{self.aim:g} {self.unit}"], self.ours
        else:
            value = self.ours / self.theirs
            cells = [
                f"{self.baseline}: {self.theirs:.3g} {self.unit}",
                f"{value:.2f}x",
                f"{self.aim:g}x",
            ]
        met = "yes" if value <= self.aim else "no"
        return "| " + " | ".join([self.what, f"{self.ours:.3g} {self.unit}", *cells, met]) + " |"


def interleaved(repeats, *measures):
    """The median of each. Taking turns spreads the machine's noise over them all."""
    rounds = [[measure() for measure in measures] for _ in range(repeats)]
    return [median(column) for column in zip(*rounds, strict=True)]
