"""Everything that comes as Arrow columns: Parquet, Arrow files, pyarrow and pandas tables."""
