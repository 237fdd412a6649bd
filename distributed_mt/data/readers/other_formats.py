"""Formats that are not read, each named with the way to one that is."""

from __future__ import annotations

import re

from ...errors import InputError
from .columns import logger
from .options import Options
from .source import ENCODING_FIX

_CONVERT = "save the table as CSV, Parquet or .npy"
_ALIGN = "align its sequences, and give the alignment"
_PED = "is PLINK's .ped; run plink --file NAME --make-bed, and give the .bed file"
_EDGE = r"\s*(?!0\s+0\s|1\s+1\s)\d+[ \t]+\d+[ \t]+[\d.eE+-]+ *\n"
_CALL = r"[\d.][|/][\d.]"

_BINARY = {
    rb"\Z": "is empty; give at least one row and one column",
    rb"MATLAB \d\.\d MAT-file": "has a truncated or damaged header; download or save it again",
    rb"\x80[\x02-\x05]": f"is a pickle, which could run code when loaded; {_CONVERT}",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|\x1f\x8b": "is compressed twice; unpack it once",
    rb".{257}ustar|7z\xbc\xaf|Rar!\x1a|\x04\x22\x4d\x18": "is in tar, 7z, RAR or LZ4; unpack it",
    rb"\x6c\x1b[\x02-\x21]": "is PLINK 2's .pgen; run plink2 --pfile NAME --make-bed",
    rb".{16}bgen": "is BGEN; convert it with plink2 --bgen NAME --make-bed",
    rb"BAM\x01|CRAM[\x02-\x04]|@HD\tVN": "holds mapped reads; call the variants, and give the VCF",
    rb"RD[ABX][23]\n|X\n\x00\x00\x00[\x02\x03]": "is R's .RData or .rds; save it with write.csv",
    rb"\$FL[23]@|<stata_dta>|\x00{12}\xc2\xea": f"is from SPSS, Stata or SAS; {_CONVERT}",
    rb"SQLite format 3": f"is an SQLite database; {_CONVERT}",
    rb"FEA1\x00": f"is in the retired version 1 of Feather; {_CONVERT}",
    rb"ORC\n|Obj\x01|CDF[\x01\x02\x05]": f"is in ORC, Avro or classic netCDF; {_CONVERT}",
    rb'.{4}\x00{4}\{"': "is in safetensors; load the tensor, and pass that",
    rb"\x89PNG|\xff\xd8\xff|II\*\x00|MM\x00\*|GIF8[79]a": "is a picture; stack pictures in a .npy",
    rb"%PDF-": f"is a PDF; {_CONVERT}",
}
_TEXT = {
    r"[^\x00]{0,512}\x00": (
        f"has NUL bytes, and is not in a known format; {_CONVERT}, or if it is text {ENCODING_FIX}"
    ),
    r"\{|\[\s*[\[{]": f"looks like JSON; {_CONVERT}",
    r"(?i)<(\?xml|!doctype|html)": f"is XML or a web page; check the download, or {_CONVERT}",
    r"version https://git-lfs": "is a Git LFS pointer; run git lfs pull",
    r"@.*\n[A-Za-z]+\n\+": f"is FASTQ; {_ALIGN}",
    r"LOCUS {3}|ID {3}\S+.*;": f"is in GenBank's, EMBL's or UniProt's format; {_ALIGN}",
    r"HMMER\d/|HHsearch \d": "is a profile HMM; give the alignment that it was built from",
    r"HEADER {4}|data_\w+\n#": "is a structure, in PDB or mmCIF; give an alignment of its family",
    r"(?i)%+MatrixMarket": "is Matrix Market; save it as ASCII, starting with %%MatrixMarket",
    r"(?i)#mega\s|##maf ": "is an alignment in MEGA's format or in MAF; convert it to FASTA",
    r"(.*\n){1,4}//.*\nsegsites:": "is the output of ms; give a VCF, or a table of haplotypes",
    r"(?i)(%.*\n|\n)*@relation\s": f"is Weka's ARFF; {_CONVERT}",
    r"rs#\salleles\s": "is HapMap, which has a line per site; convert it to VCF",
    r"(#.*\n)*[+-]?[\d.,]+( +qid:\d+)?( +\d+:[\d.eE+-]+)+ *\n(\Z|[+-]?[\d.,]+(\n| +\w+:))": (
        "is in libsvm's format; pass the matrix that sklearn.datasets.load_svmlight_file gives"
    ),
    rf"(c( .*)?\n)*p +(qubo|edge|col) |\d+\s+\d+ *\n({_EDGE}){{2}}({_EDGE}|\Z)": (
        "is an edge list (Gset, QUBO or DIMACS), which is a model and not data; "
        "put its couplings in a matrix, and give that to dmt.Ising"
    ),
}
# These could also be tables, which whoever gives `drop_columns` says that they are.
_LOOK_ALIKES = {
    r"(\S+[ \t]+){4}[012][ \t]+(NA|-?[\d.]+)([ \t]+[ACGTDI0][ \t]+[ACGTDI0])*?[ \t]+[ACGT]\s": _PED,
    r"((\S+[ \t]+){4}[012][ \t]+-9\n){2}|(\w+\t\S+\t[\d.]+\t\d{3,}\t[ACGT0]+\t[ACGT]+\n){2}": (
        "is PLINK's .fam or .bim; give the .bed file beside it"
    ),
    r"((\S+ ){2}\d{3,} [ACGT]+ [ACGT]+( [01] [01])+\n){2}": (
        "is Oxford's .haps or .gen, which has a line per site; convert it with bcftools convert"
    ),
    r"CHR\tSNP\t\(C\)M\tPOS": "is PLINK's .traw; export it with --make-bed or --recode A",
    rf"(.*\n)?(\S+\s){{0,9}}?{_CALL}[ \t]{_CALL}\s|(.*\n)?([^,|\n]*,)*([01.][|/][01.],?){{2,}}\n": (
        "has phased or unphased calls such as 0|1 in its cells; give the VCF that they came from, "
        "or give each haplotype a row"
    ),
}
_PLINK_SUFFIX = re.compile(r"\.(ped|tped|map|fam|bim|pvar|psam)(\.(gz|bz2|xz|zst|zip))?$")
_PLINK_PART = "is part of a PLINK file set; give its .bed (--make-bed)"


def refuse_binary(start: bytes, name: str) -> None:
    """Raise if the first bytes are those of a format that is not read."""
    for signature, reason in _BINARY.items():
        if re.match(signature, start, re.DOTALL):
            raise InputError(f"{name} {reason}")


def refuse_text(start: str, name: str, options: Options) -> None:
    """Raise if the text is in a format that would be misread as a table."""
    is_open = options.drop_columns is None
    for pattern, reason in (_TEXT | _LOOK_ALIKES if is_open else _TEXT).items():
        if re.match(pattern, start):
            raise InputError(f"{name} {reason}")
    if is_open and (found := _PLINK_SUFFIX.search(name)):
        raise InputError(f"{name} {_PED if found[1] == 'ped' else _PLINK_PART}")
    if re.search(r"\.hap(\.gz)?$", name):
        notice = "%s: read as a row per line, but IMPUTE's .hap has a line per site; if so, %s"
        logger.warning(notice, name, "convert it with bcftools convert --haplegendsample2vcf")
