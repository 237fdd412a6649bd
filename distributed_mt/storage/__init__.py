"""File systems, locks, the stored formats and their migrations."""
