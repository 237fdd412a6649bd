"""Ladders of temperatures: how chains are exchanged, and how they are weighed."""
