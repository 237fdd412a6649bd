"""Everything that comes as an array: IDX, .npy, .npz, .mat and sparse matrices."""
