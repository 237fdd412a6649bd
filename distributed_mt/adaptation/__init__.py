"""All that tunes a ladder: its barrier, its spacing, its reference and the modes to jump to."""
