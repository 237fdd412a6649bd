"""The roles in a run. Each is a plain class that knows nothing of where it is hosted."""
