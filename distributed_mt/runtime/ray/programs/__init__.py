"""Programs that the driver runs by path. They do not import the package, so they start quickly."""
