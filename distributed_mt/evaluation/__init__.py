"""Partition functions and expectations: exact where possible, else by annealing."""
