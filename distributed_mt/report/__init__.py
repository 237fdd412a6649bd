"""A run as one HTML page, and each of that page's plots as a matplotlib figure.

Drawing needs the extra `report`. Importing this does not.
"""

from .plots import (
    plot_comparison,
    plot_contacts,
    plot_filters,
    plot_inputs,
    plot_ladder,
    plot_learning,
    plot_paths,
    plot_samples,
    plot_swaps,
    plot_timing,
    plot_traces,
    plot_weights,
)
from .writing import Report, write_report

__all__ = [
    "Report",
    "plot_comparison",
    "plot_contacts",
    "plot_filters",
    "plot_inputs",
    "plot_ladder",
    "plot_learning",
    "plot_paths",
    "plot_samples",
    "plot_swaps",
    "plot_timing",
    "plot_traces",
    "plot_weights",
    "write_report",
]
