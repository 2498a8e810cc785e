"""The sampling rate and the gain that a file states."""

from dataclasses import dataclass

import numpy as np

from dashboard.readers.arrays import names
from dashboard.readers.arrays.clock import RATE_QUESTION
from dashboard.readers.arrays.variables import Array, Source
from dashboard.readers.contract import Choice

# Spikes are recorded within these rates. They span less than a factor of 1,000, so a rate
# in kHz or an interval in ms cannot be mistaken for one in Hz or seconds.
SPIKE_RATES_HZ = (1_000, 500_000)
MICROVOLTS_PER_UNIT = {"uv": 1.0, "microvolt": 1.0, "mv": 1e3, "millivolt": 1e3}
MICROVOLTS_PER_UNIT |= {"v": 1e6, "volt": 1e6}
# A bare "gain" above this is an amplifier's, which says nothing of the converter's step.
MAX_STEP = 20


@dataclass(frozen=True)
class Gain:
    factors: np.ndarray | None = None  # one, or one for each channel
    microvolts: bool = False
    fact: str = ""


def sampling_rate(source: Source, given: float | None) -> tuple[float | None, Choice]:
    rate_hz = given or _stated_rate(source)
    chosen = None if rate_hz is None else f"{rate_hz:.10g}"
    return rate_hz, Choice("sampling_rate", RATE_QUESTION, chosen=chosen)


def stated_gain(source: Source, n_channels: int) -> Gain:
    for array in source.named(names.MICROVOLT_GAINS):
        if (factors := _factors(array, n_channels)) is None:
            return Gain(fact=f"{array.name.text} is not applied: it is not one number per channel")
        return Gain(factors, True, _gain_text(factors, " µV", array))
    unit_uv = _microvolts_per_unit(source)
    for array in source.named("gains?"):
        if (factors := _factors(array, n_channels)) is None:
            continue
        if source.array.values.dtype.kind == "f" or factors.max() > MAX_STEP:
            fact = f"{array.name.text} is not applied, as it may be the amplifier's"
            return Gain(np.array([unit_uv]) if unit_uv else None, bool(unit_uv), fact)
        factors = factors * (unit_uv or 1)
        return Gain(factors, bool(unit_uv), _gain_text(factors, " µV" if unit_uv else "", array))
    if unit_uv in (None, 1):
        return Gain(None, bool(unit_uv))
    return Gain(np.array([unit_uv]), True, f"{unit_uv:,.0f} µV per stored unit")


def _stated_rate(source: Source) -> float | None:
    for array in source.named(f"{names.RATES}|{names.INTERVALS}"):
        if not array.numeric or array.values.size != 1:
            continue
        value = float(array.values.item())
        if not 0 < value < np.inf:
            continue
        is_rate = array.name.says(names.RATES)
        readings = [1 / value, 1e3 / value, 1e6 / value]
        if is_rate:
            # A bare "rate" of 20 is more likely a firing rate than 20 kHz.
            in_khz = value <= 100 and not array.name.says("rate|.*hz")
            readings = [value * 1e3 if in_khz else value]
        for rate_hz in readings:
            if SPIKE_RATES_HZ[0] <= rate_hz <= SPIKE_RATES_HZ[1]:
                return round(rate_hz, 6)
    return None


def _factors(array: Array, n_channels: int) -> np.ndarray | None:
    if not array.numeric or array.values.size not in (1, n_channels):
        return None
    factors = array.values.ravel().astype(np.float64)
    return factors if ((abs(factors) > 1e-12) & (abs(factors) < 1e12)).all() else None


def _microvolts_per_unit(source: Source) -> float | None:
    for array in source.named(names.VOLTAGE_UNITS):
        if array.values.dtype.kind == "U" and array.values.size == 1:
            word = names.parse(array.values.item().replace("μ", "u")).word.removesuffix("s")
            if word in MICROVOLTS_PER_UNIT:
                return MICROVOLTS_PER_UNIT[word]
    return None


def _gain_text(factors: np.ndarray, unit: str, array: Array) -> str:
    span = " to ".join(dict.fromkeys(f"{x:.4g}" for x in (factors.min(), factors.max())))
    return f"{span}{unit} per stored unit ({array.name.text})"
