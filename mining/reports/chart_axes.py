"""The value axis of a chart."""

import math
from dataclasses import dataclass

from mining.reports.model import IntervalChart, LineChart

_TICK_STEPS = 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.25, 0.5
_MAX_TICK_INTERVALS = 4


@dataclass(frozen=True)
class Axis:
    """A linear scale over `ticks`, labelled in signed points if `is_signed`, else in percent."""

    ticks: list[float]
    is_signed: bool

    @classmethod
    def from_chart(cls, chart: IntervalChart | LineChart) -> Axis:
        """Return an axis with round ticks that covers the reference and every point's interval."""
        values = [chart.reference or 0.0] + [
            value
            for point in chart.points
            for value in (point.value, point.low, point.high)
            if value is not None
        ]
        low, high = min(values), max(values)
        min_step = (high - low) / _MAX_TICK_INTERVALS
        step = next((step for step in _TICK_STEPS if step >= min_step), min_step)
        first = math.floor(low / step)
        last = max(math.ceil(high / step), first + 1)
        return cls([index * step for index in range(first, last + 1)], chart.reference == 0)

    def get_position(self, value: float) -> float:
        """Return the position of `value`, from 0 at the first tick to 100 at the last."""
        return round(100 * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 2)

    def format_value(self, value: float) -> str:
        """Format the fraction `value` as `+2.5` or `52.5%`."""
        number = round(100 * value, 1) + 0.0
        if self.is_signed:
            return f"{number:+g}" if number else "0"
        return f"{number:g}%"
