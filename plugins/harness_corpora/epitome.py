"""EPITOME's Reddit part (Sharma et al. 2020): a post, a response, and three empathy levels from 0 to 2."""

from harness import Corpus, Dialogue, Download, Files, HarnessError, Turn
from harness_corpora.reading import csv_rows, whole_number

_URL = (
    "https://raw.githubusercontent.com/behavioral-data/Empathy-Mental-Health/"
    "0e11f98901527550885dbf253bd2af92dbcec43b/dataset"
)
_FILES = {
    "reaction": ("emotional-reactions", "225b28ffdc257f8a997d557eb937e78b68235e6203c87c7e2203d00fef8545cc"),
    "interpretation": ("interpretations", "2cedbe4252c919d22a6f46685afa16d3192a91e3306c2d4a386be12a30ad3f29"),
    "exploration": ("explorations", "9efa1af8e0537c16894379598f2076cb380ae18aacd9a8d26ebd381f5b7f9645"),
}


def load(files: Files) -> Corpus:
    tables = {}
    for mechanism, (stem, checksum) in _FILES.items():
        name = f"{stem}-reddit.csv"
        with files.reading(Download(f"epitome/{name}", f"{_URL}/{name}", checksum)) as path:
            tables[mechanism] = list(csv_rows(path, ("rp_id", "seeker_post", "response_post", "level")))
    if len({len(rows) for rows in tables.values()}) > 1:
        raise HarnessError(f"{path.parent}: the three files must have the same number of rows")
    dialogues = []
    # Ids repeat, so the files are joined by position.
    for number, rows in enumerate(zip(*tables.values(), strict=True)):
        first, levels = rows[0][1], {}
        for mechanism, (where, row) in zip(tables, rows, strict=True):
            if row["rp_id"] != first["rp_id"]:
                raise HarnessError(f"{where}: the three files must list the responses in the same order")
            levels[mechanism] = whole_number(row["level"], where)
        response = Turn("Supporter", first["response_post"].strip(), meta={"levels": levels})
        dialogues.append(Dialogue(str(number), [Turn("Seeker", first["seeker_post"].strip()), response]))
    return Corpus(dialogues, [])
