import bz2
import gzip

import cyvcf2
import numpy as np
import pytest
from bed_reader import to_bed

from distributed_mt.data.readers import read_data
from distributed_mt.data.readers.genotypes import vcf as vcf_reader
from distributed_mt.errors import InputError

NAN = np.nan


def vcf(*sites, alternatives="G", fields="GT"):
    samples = "\t".join(f"s{at}" for at in range(len(sites[0].split())))
    header = (
        '##fileformat=VCFv4.2\n##FORMAT=<ID=GT,Number=1,Type=String,Description="">\n'
        f"#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t{samples}\n"
    )
    rows = (
        f"1 {at + 1} . A {alternatives} . . . {fields} {calls}\n" for at, calls in enumerate(sites)
    )
    return (header + "".join(rows).replace(" ", "\t")).encode()


@pytest.mark.parametrize(
    ("sites", "options", "expected"),
    [
        (["0|1 1|1", "./. .|0"], {}, [[0, NAN], [1, NAN], [1, NAN], [1, 0]]),
        (["0/1 1/1", "./. 0/0"], {}, [[1, -1], [2, 0]]),
        (["0|1 1|1", "0/1 ./1"], {}, [[1, 1], [2, -1]]),
        (["0|1 1|1"], {"alphabet": "012"}, [[1], [2]]),
        (["0|1 1|1"], {"max_value": 2}, [[0.5], [1]]),
        (["0 1", "1 ."], {}, [[0, 1], [1, NAN]]),
        (["0 ./.", "1 1"], {}, [[0, 1], [NAN, 1]]),
        (["0|1 1 .", "1|1 ./. ."], {}, [[0, 1], [1, 1], [1, NAN], [NAN, NAN], [NAN, NAN]]),
        (["1 0", "1 1/1"], {}, [[1, 1], [0, 2]]),
        (["1 0|1"], {}, [[1], [0], [1]]),
        (["0/1/1/1 0/0/0/0"], {}, [[3], [0]]),
    ],
    ids=str,
)
def test_calls_are_haplotypes_if_all_are_phased_and_otherwise_counts(
    read, sites, options, expected
):
    np.testing.assert_array_equal(read(vcf(*sites), missing="keep", **options), expected)


def test_what_a_reading_merges_gets_a_notice(read, caplog):
    data = read(vcf("0|2:7 1/2:9", alternatives="G,T", fields="GT:DP"))
    assert (np.asarray(data).tolist(), data.columns, data.names) == (
        [[1], [2]],
        ("1:1",),
        ("s0", "s1"),
    )
    assert "1 calls are not phased" in caplog.text
    assert "alternative alleles as one" in caplog.text


def test_values_hold_across_bands_tiles_and_encodings(read, tmp_path, monkeypatch):
    monkeypatch.setattr(vcf_reader, "_TILE_ALLELES", 3000)
    alleles = np.random.default_rng(0).integers(0, 2, (5, 601, 2))
    content = vcf(*(" ".join(f"{a}|{b}" for a, b in site) for site in alleles))
    (tmp_path / "plain.vcf").write_bytes(content.replace(b"##FORMAT", b"##contig=<ID=1>\n##FORMAT"))
    variants = cyvcf2.VCF(str(tmp_path / "plain.vcf"))
    writer = cyvcf2.Writer(str(tmp_path / "binary.bcf"), variants, "wb")
    for variant in variants:
        writer.write_record(variant)
    writer.close()
    windows, binary = content.replace(b"\n", b"\r\n"), (tmp_path / "binary.bcf").read_bytes()
    blocks = gzip.compress(content[:5000]) + gzip.compress(content[5000:])
    for form in (b"\xef\xbb\xbf" + windows + b"\r\n", blocks, bz2.compress(content), binary):
        np.testing.assert_array_equal(read(form), alleles.reshape(5, -1).T)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (vcf("0|1 1|1", "0|0 0|1")[:-5], "line 5 has 10 fields"),
        (vcf("0|1 1|1")[:-5], "damaged"),
        (vcf("0|1 1|1", "0|0 x|1"), "damaged"),
        (gzip.compress(vcf("0|1 1|1", "0|0 0|1"))[:-12], "damaged"),
        (vcf("0|1 1|1", "0|0").replace(b"\n1\t2", b"\nX\t2"), "damaged"),
        (vcf("7 9", fields="DP"), "no genotypes"),
        (b"##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\n1\t5\t.\tA\tG\n", "no genotypes"),
        (vcf("0|1 ./."), "sample 's1_1', column '1:1': the value is missing"),
    ],
    ids=range(8),
)
def test_unusable_calls_are_refused(read, content, message, capfd):
    with pytest.raises(InputError, match=message):
        read(content)
    assert not capfd.readouterr().err


def test_a_haploid_sample_has_one_row_among_haplotypes(read):
    content = vcf("0|1 1 1|1", "1|0 0 0|0").decode().replace("s1", "Zoë").encode("utf-16")
    data = read(content, encoding="utf-16")
    assert data.names == ("s0_1", "s0_2", "Zoë_1", "s2_1", "s2_2")
    assert np.asarray(data).tolist() == [[0, 1], [1, 0], [1, 0], [1, 0], [1, 0]]


@pytest.mark.parametrize(
    ("content", "keys"),
    [
        ("f1 p1 0 0 1 2 0 1\nf2 p2 0 0 2 1 1 1\nf3 p3 0 0 2 1 2 0\n", [2, 3, 4, 5]),
        ("sample,Sex,rs1,rs2\np1,1,0,1\np2,2,1,1\np3,2,2,0\n", ["Sex"]),
    ],
)
def test_a_pedigree_in_a_plain_table_gets_a_notice_with_its_fix(read, caplog, content, keys):
    read(content, visible="categorical")
    assert f"give drop_columns={keys}" in caplog.text
    caplog.clear()
    data = read(content, visible="categorical", drop_columns=keys)
    assert np.asarray(data).tolist() == [[0, 1], [1, 1], [2, 0]]
    assert "perhaps a pedigree" not in caplog.text


def test_a_bed_file_is_read_across_bands_with_its_gaps(tmp_path):
    counts = np.random.default_rng(0).choice([0, 1, 2, NAN], (1030, 7))
    to_bed(path := tmp_path / "all.bed", counts)
    data = read_data(path, missing="keep", drop_columns="sid1")
    np.testing.assert_array_equal(data, np.nan_to_num(counts[:, 1:], nan=-1))
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(InputError, match="does not fit 1030 samples and 7 sites"):
        read_data(path)
    path.with_suffix(".fam").unlink()
    with pytest.raises(InputError, match=r"all\.fam does not exist"):
        read_data(path)


def test_a_pedigree_is_set_aside_whatever_it_holds(read, caplog):
    data = read(
        "FID\tIID\tPAT\tMAT\tSEX\tPHENOTYPE\trs1_A\n1\t7\t0\t0\tNA\t-9\t2\n1\t8\tx\t7\t2\t1.5\t0\n"
    )
    assert (np.asarray(data).tolist(), data.names) == ([[2], [0]], ("7", "8"))
    assert "set aside as PLINK's pedigree" in caplog.text


def test_a_table_that_may_have_a_line_per_site_gets_a_notice(tmp_path, caplog):
    (tmp_path / "panel.hap").write_text("0 1 1 0\n1 0 0 0\n")
    assert read_data(tmp_path / "panel.hap").shape == (2, 4)
    assert "IMPUTE's .hap has a line per site" in caplog.text
