"""The options of the public functions, each with its type, default, check and help.

The command line builds its flags from these, so nothing here imports NumPy until it checks a value.
"""
