"""Long computations, driven in segments so that they can be watched, saved and recovered."""
