"""Counts how many of a platform's names are matched to the right fund.

    python -m benchmarks.names REGISTRY.parquet NAMES.csv

The registry has `cnpj`, `name`, `cvm_class` and `exclusive`. The names have `name`, and the right `cnpj`.
"""

import sys

import polars as pl

from fundpick.quant.names.index import FundEntry, NameIndex

CLASSES = {
    "Fundo de Ações": "equity",
    "Fundo de Renda Fixa": "fixed_income",
    "Fundo Multimercado": "multimarket",
    "Fundo Cambial": "fx",
}


def main(registry_file: str, names_file: str) -> None:
    registry = pl.read_parquet(registry_file).select("cnpj", "name", "cvm_class", "exclusive").rows()
    index = NameIndex([FundEntry(fund, name, CLASSES[kind], flag == "S") for fund, name, kind, flag in registry])
    names = pl.read_csv(names_file, infer_schema=False).select("name", "cnpj").rows()
    samples = {"Every other name, from the first": names[::2], "The other half": names[1::2]}
    samples |= {f"All, cut to {width} characters": [(name[:width], fund) for name, fund in names] for width in (30, 20)}
    print("| Names | Matched | Wrong | Matched, or among five candidates |\n|---|---|---|---|")
    for title, rows in samples.items():
        found = list(zip(index.match([name for name, _ in rows]), (fund for _, fund in rows), strict=True))
        right = sum(match.fund == fund for match, fund in found)
        wrong = sum(match.fund not in (None, fund) for match, fund in found)
        offered = sum(match.fund is None and fund in match.candidates[:5] for match, fund in found)
        print(f"| {title} | {right / len(rows):.1%} | {wrong} | {(right + offered) / len(rows):.1%} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
