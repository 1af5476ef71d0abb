from dataclasses import dataclass
from statistics import median

HEADER = "| What | cooee | Baseline | Ratio | Aim | Met |\n|---|---|---|---|---|---|"


def _figure(value):
    """Three significant digits. `.3g` alone would give 2,390 as 2.39e+03."""
    return f"{float(f'{value:.3g}'):,g}"


@dataclass
class Row:
    what: str
    ours: float
    baseline: str | None
    theirs: float | None
    unit: str
    aim: float | None  # a ratio, or with no baseline a value

    def __str__(self):
        value, unit, baseline, ratio = self.ours, f" {self.unit}", "", ""
        if self.theirs is not None:
            value, unit = self.ours / self.theirs, "x"
            baseline, ratio = (
                f"{self.baseline}: {_figure(self.theirs)} {self.unit}",
                f"{value:.2f}x",
            )
        aim = "" if self.aim is None else f"{self.aim:g}{unit}"
        met = "" if self.aim is None else "yes" if value <= self.aim else "no"
        cells = self.what, f"{_figure(self.ours)} {self.unit}", baseline, ratio, aim, met
        return "| " + " | ".join(map(str.strip, cells)) + " |"


def interleaved(repeats, *measures):
    """The median of each. Taking turns spreads the machine's noise over them all."""
    rounds = [[measure() for measure in measures] for _ in range(repeats)]
    return [median(column) for column in zip(*rounds, strict=True)]
