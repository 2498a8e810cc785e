"""All that is needed to put other data on a fit's axes, without the data that was fitted."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from dashboard.core.basis import Basis
from dashboard.core.dataset import Kind, Snippets
from dashboard.core.snippet_format import SnippetFormat


@dataclass(frozen=True)
class KnownRows:
    """The samples of a fit, to know them again: projected anew, they must not be inflated."""

    ids: pd.Series
    scores: np.ndarray
    products: np.ndarray  # standardised calls × components, with missing calls at zero
    call_rate: np.ndarray


@dataclass(frozen=True)
class Model:
    kind: Kind
    basis: Basis
    n_features: int  # as read, before any filter
    features: pd.DataFrame | None  # the kept ones, in the order of the basis
    snippets: Snippets | None
    # Genotypes only: the share of its due score that a new sample gets on each component.
    shrinkage: np.ndarray | None = None
    known: KnownRows | None = None
    form: SnippetFormat | None = None  # of waveforms, to bring another day into line with
