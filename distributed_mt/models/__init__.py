"""Models as users see them, and as the samplers do."""
