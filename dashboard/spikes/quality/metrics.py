"""The columns of a table of units, with what each means."""

from dataclasses import dataclass
from typing import Any

Record = dict[str, Any]  # a unit's row, by column


@dataclass(frozen=True)
class Metric:
    key: str  # the column
    label: str
    explanation: str
    number_format: str  # that both `format` and d3 understand


METRICS = (
    Metric("count", "Spikes", "The number of spikes in the unit.", ",.0f"),
    Metric(
        "rate_hz",
        "Rate (Hz)",
        "Spikes per second, from the electrode's first spike to its last.",
        ".2f",
    ),
    Metric(
        "snr",
        "SNR",
        "The peak of the mean waveform, in SDs of the noise at the start of the snippets. "
        "Under about 4, a unit is hard to tell from noise crossings.",
        ".1f",
    ),
    Metric(
        "short_isi_share",
        "Short ISIs",
        "The share of intervals under the refractory period, which one neuron cannot produce. "
        "The detector's dead time hides some, so a low share alone proves little.",
        ".2%",
    ),
    Metric(
        "contamination",
        "Contamination",
        "The share of spikes from other sources, estimated from refractory violations and "
        "corrected for dead time. Where few spikes or a long dead time leave it untold, "
        "≤ gives the most that it can be, with 95% confidence.",
        ".0%",
    ),
    Metric(
        "isolation_distance",
        "Isolation",
        "How far out (squared Mahalanobis distance) one must go to meet as many other spikes as "
        "the unit has; over 20 is good. Blank for a unit that holds most of the spikes.",
        ",.0f",
    ),
    Metric(
        "l_ratio",
        "L-ratio",
        "How much other spikes crowd the unit's border, for its size. Under 0.1 is good.",
        ".3f",
    ),
    Metric(
        "d_prime",
        "d′",
        "The distance between the unit and all other spikes, in SDs along the line that parts "
        "them best. Higher is better, but a unit that lies between two others scores low.",
        ".1f",
    ),
    Metric(
        "presence_ratio",
        "Presence",
        "The share of the recording's minutes in which the unit fires. "
        "A low share suggests that it drifted in or out.",
        ".0%",
    ),
    Metric(
        "amplitude_cutoff",
        "Cut-off",
        "The share of spikes lost under the detection threshold, if amplitudes are spread "
        "symmetrically. It needs 500 spikes, and stops at 50%.",
        ".1%",
    ),
    Metric(
        "amplitude",
        "Amplitude",
        "From trough to peak of the mean waveform on its largest wire, in µV or the file's units.",
        ",.4g",
    ),
    Metric("width_ms", "Width (ms)", "The time between that trough and that peak.", ".2f"),
    Metric(
        "burst_index",
        "Bursts",
        "The share of spikes that lie within 6 ms of another of the unit.",
        ".0%",
    ),
)
# These have no column on the page, which tells of them in words where they matter.
FINDINGS = {
    "contamination_bound": "The most that the contamination can be, with 95% confidence.",
    "threshold_margin": "How far the median spike passes the detection threshold, in SDs.",
    "mains_share": "The share of spikes that keep time with the mains.",
    "coincident_share": "The share of spikes that come on many electrodes at once.",
    "second_cloud": "The share of spikes in a second cloud; 0 if there is only one.",
    "merge_with": "The unit of the same electrode that may be the same neuron.",
}
EXPLANATIONS = (
    {metric.key: metric.explanation for metric in METRICS}
    | FINDINGS
    | {
        "failing": "The columns in which the unit is doubtful.",
        "concerns": "What is doubtful about the unit, in words.",
    }
)
