"""Genotypes and haplotypes, which files keep by site and `Data` keeps by sample."""
