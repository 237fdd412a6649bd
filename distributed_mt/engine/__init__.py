"""Carries runs out: the roles, the step, and the jobs with their driver."""
