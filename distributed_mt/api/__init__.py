"""The entry points, which check their arguments and hand a job to the driver."""
