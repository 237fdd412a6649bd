"""Reading users' data, and writing and opening runs and samples."""
