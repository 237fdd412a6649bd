import numpy as np
import pyarrow.parquet as pq

import distributed_mt as dmt


def test_stored_tables_are_read_without_arrows_threads_which_would_abort_an_exit(
    tmp_path, monkeypatch
):
    run = dmt.train(np.eye(8), n_hidden=2, epochs=1, out=tmp_path / "run")
    dmt.sample(run.model, n_chains=40, n_draws=2, warmup=0, out=tmp_path / "draws")
    threaded = []

    class Watched(pq.ParquetFile):
        def __init__(self, source, *, pre_buffer=True, **options):
            super().__init__(source, pre_buffer=pre_buffer, **options)
            self.pre_buffer = pre_buffer

        def read(self, *, use_threads=True):
            threaded.append(use_threads or self.pre_buffer)
            return super().read(use_threads=use_threads)

        def read_row_group(self, group, *, use_threads=True):
            threaded.append(use_threads or self.pre_buffer)
            return super().read_row_group(group, use_threads=use_threads)

    monkeypatch.setattr(pq, "ParquetFile", Watched)
    assert dmt.load(tmp_path / "run").metrics.num_rows == 1
    assert dmt.load(tmp_path / "draws").states.shape[1] == 2
    assert threaded == [False, False]
