"""What a trained model says about its units and about rows, and how its draws match the data."""

from .comparing import compare
from .comparison import Agreement, Comparison
from .coupling import contacts, couplings
from .mutations import mutation_effects
from .scoring import hidden_inputs, score
from .sites import site_labels

__all__ = [
    "Agreement",
    "Comparison",
    "compare",
    "contacts",
    "couplings",
    "hidden_inputs",
    "mutation_effects",
    "score",
    "site_labels",
]
