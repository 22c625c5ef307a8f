"""From a clock's readings to seconds: times must increase, have a believable unit, and are kept as written."""

import numpy as np

from pliant.arrays import Array
from pliant.transfer.files.clocks import Clock
from pliant.transfer.files.sheets import Sheet, first
from pliant.transfer.files.tables import last_decimal

LEVER = 0.25
"""Metres that count as much as a radian, in judging how slow a motion is."""

_SHORTEST_STEP = 1e-7
_LATEST_DATE = 1e11
"""Seconds since 1970. Later dates are in a finer unit."""
_DAY = 86_400.0
_USUAL_DURATION = 300.0
_SERIAL_DAYS, _SERIAL_STEP = (36_000, 73_000), 1e-4
"""The numbers that a spreadsheet gives to the days of this century, and a step that as seconds would be over 10 kHz."""
_SURE_STEP = 0.05
"""Seconds. Shorter steps are never doubted: in milliseconds they would mean more than 20 kHz."""
_MILLISECOND_STEP = 0.9
"""The least step of a log in milliseconds at up to 1 kHz, with its jitter."""
_LONG_LOG = 500.0
"""The duration from which a log may be in milliseconds at a yet higher rate."""
_CRAWLS = ((100.0, 0.02), (20.0, 0.003))
"""(s, rad/s). A motion that is longer and slower than one of these is an ordinary one if read in milliseconds."""
_LOG_ROWS, _LOG_STEP = 10, 2.0
"""So many rows that are evenly so far apart are a log, and not typed: the faster crawl counts however short it is."""
_COUNTER_ROWS, _COUNTER_SPEED = 40, 0.1
"""Times that go up by exactly 1 for so many rows, in which so few radians are covered each, count frames."""

_EVIDENCE_ROWS, _EVIDENCE_STEPS = 12, 2
"""The fewest rows, and steps of the rarer length, that show an even rate behind rounded times."""
_COARSEST_ROUNDING = 1e-3
"""Seconds. Times with fewer decimals were typed, and mean what they say."""
_FINE_ROUNDING = 1 / 200
"""Of a step. Undoing so little changes no speed by more than 1%."""


def seconds(sheet: Sheet, clock: Clock, kept: Array) -> Array:
    """The times of the rows that are `kept`."""
    steps = np.diff(clock.ticks)
    row = first((steps <= 0) & kept[1:])
    if row is not None:
        cause = "runs backwards" if steps[row] < 0 else "stands still while the values change"
        before, after = sheet.texts(clock.columns[0].place)[row : row + 2]
        raise sheet.error(row + 1, f"time {cause} ({before}, then {after}). Times must increase.")
    row = first((steps * clock.tick < _SHORTEST_STEP) & kept[1:])
    if row is not None:
        raise sheet.error(row + 1, "it comes less than 0.1 µs after the row before. Check the unit of t.")
    ticks = _unrounded(clock.ticks[kept], clock)
    if clock.tick < 1:
        return ticks / round(1 / clock.tick)  # 9 / 1000 is 0.009, and 9 * 0.001 is not
    return ticks * clock.tick


def require_believable(sheet: Sheet, clock: Clock, t: Array, angles: Array | None) -> None:
    """Refuse times of no stated unit that are unlikely to be seconds.

    `angles` is the motion, with lengths divided by `LEVER`; or None if it may be as slow as it likes.
    """
    if clock.declared or len(t) < 2:
        return
    heading = clock.columns[0].heading
    step = np.median(np.diff(t))
    if _SERIAL_DAYS[0] < t[0] < _SERIAL_DAYS[1] and step < _SERIAL_STEP:
        raise sheet.refusal(
            f"{heading} starts at {t[0]:g} and hardly grows, like a spreadsheet's date in days. "
            "Give seconds, or name the column t_s if these are seconds."
        )
    if step < _SURE_STEP:
        return
    doubt = _too_large(clock, t)
    if doubt is None and angles is not None:
        doubt = _too_slow(t, angles)
    if doubt is not None:
        unit = _likely_unit(clock, t)
        raise sheet.refusal(
            f"{heading} does not look like seconds: {doubt}. Name the unit in the header "
            f"(t_{unit}, or t_s if these are seconds), or pass --set units.time={unit}."
        )


def _too_large(clock: Clock, t: Array) -> str | None:
    """What in the size of the times speaks against seconds, if anything does."""
    if abs(clock.origin) > _LATEST_DATE:
        return f"it starts at {clock.origin:.3g}, like a date in milliseconds, microseconds or nanoseconds"
    if t[-1] - t[0] > _DAY:
        return f"the motion would take {(t[-1] - t[0]) / _DAY:,.1f} days"
    return None


def _too_slow(t: Array, angles: Array) -> str | None:
    """What in the speed of the motion speaks against seconds, if anything does."""
    steps = np.diff(t)
    step, duration = np.median(steps), t[-1] - t[0]
    speeds = np.abs(np.diff(angles, axis=0)).max(axis=1) / steps
    if not speeds.any():  # standing still is judged the same in any unit
        return None
    usual_speed = np.quantile(speeds[speeds > 0], 0.9, method="higher")  # so that one jump does not decide
    if len(t) >= _COUNTER_ROWS and (steps == 1).all() and usual_speed < _COUNTER_SPEED:
        return f"it goes up by 1 in each of {len(t):,} rows, like milliseconds or a count of frames"
    crawls = any(duration >= longest and usual_speed < slowest for longest, slowest in _CRAWLS)
    is_log = len(t) >= _LOG_ROWS and step >= _LOG_STEP and (steps == step).all()
    crawls = crawls or (is_log and usual_speed < _CRAWLS[0][1])
    if crawls and (step >= _MILLISECOND_STEP or duration >= _LONG_LOG):
        return f"rows would be {step:g} s apart, and the arm would barely move for {duration:g} s"
    return None


def _likely_unit(clock: Clock, t: Array) -> str:
    """For the remedy: the unit in which the times are a date of our time, or else last up to a few minutes."""
    is_date = abs(clock.origin) > _LATEST_DATE
    size = abs(clock.origin) / _LATEST_DATE if is_date else (t[-1] - t[0]) / _USUAL_DURATION
    if size < 1e3:
        return "ms"
    return "us" if size < 1e6 else "ns"


def _unrounded(ticks: Array, clock: Clock) -> Array:
    """Even times, if `ticks` are what rounding makes of a rate that their decimals cannot express. Else `ticks`."""
    if len(ticks) < _EVIDENCE_ROWS:
        return ticks
    rounding = last_decimal(ticks)
    if clock.origin:  # the program that wrote a date as a float had no more digits than that
        rounding = max(rounding, float(np.spacing(abs(clock.origin))))
    steps = np.diff(ticks)
    step = float(steps.mean())
    odd_steps = np.count_nonzero(np.abs(steps - np.median(steps)) > rounding / 4)
    if not 0 < rounding * clock.tick <= _COARSEST_ROUNDING or rounding >= step / 4 or odd_steps < _EVIDENCE_STEPS:
        return ticks

    count = np.arange(len(ticks))
    fine = rounding <= _FINE_ROUNDING * step

    def explains(even_step: float) -> bool:
        spread = np.ptp(ticks - even_step * count)
        if fine:  # the first and last row are rounded too, which tilts the line between them
            return spread <= 2 * rounding
        return max(spread, np.ptp(steps)) <= 1.001 * rounding

    whole_rate = round(1 / (step * clock.tick))
    if whole_rate > 0 and explains(1 / (whole_rate * clock.tick)):
        step = 1 / (whole_rate * clock.tick)
        expressible = _is_whole(step / rounding)
    elif explains(step):  # but 10, 11, 10, 11 ms is as likely to be meant as 10.5 ms throughout
        expressible = _is_whole(10 * step / rounding)
    else:
        return ticks
    return ticks if expressible else ticks[0] + step * count


def _is_whole(value: float) -> bool:
    return abs(value - round(value)) < 1e-6
