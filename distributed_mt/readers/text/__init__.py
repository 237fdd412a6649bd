"""Delimited text and FASTA."""
