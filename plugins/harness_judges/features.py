"""What the fitted judge sees of a text's surface: hashed characters, words and shape."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

BLOCKS = ((2**18, 1.0), (2**17, 0.6), (2**13, 0.7))  # the width and weight of characters, words and shape


def _shape(text: str) -> list[str]:
    """How a turn begins and ends, how long it is and how loud."""
    ending = text[len(text.rstrip(" .!?…-—\"')*")) :].replace(" ", "")[-3:]
    size = min(len(text.split()).bit_length(), 5)
    first = found[0].lower() if (found := re.search(r"\w+", text)) else ""
    marks = f"!{min(text.count('!'), 3)}?{min(text.count('?'), 2)}"
    return [
        f"e{ending}",
        f"n{size}",
        f"e{ending[-1:]}n{size}",
        f"w{first}{ending[-1:]}",
        marks,
        f"c{bool(re.search('[A-Z]{3}', text))}",
    ]


def plain(text: str) -> str:
    """One spelling of apostrophes and spacing, since some corpora are tokenised and replies are not."""
    text = text.encode(errors="replace").decode()  # neither a hash nor a tokenizer takes a lone surrogate
    return re.sub(r" ?['’] ?(?=(?:s|t|m|d|re|ve|ll)\b)", "'", re.sub(r" (?=[.,!?;:])", "", text)).replace("’", "'")


def ngram_counts(texts: Sequence[str]) -> list[Any]:
    from sklearn.feature_extraction.text import HashingVectorizer

    analysers: tuple[dict[str, Any], ...] = (
        {"analyzer": "char_wb", "ngram_range": (1, 5)},
        {"token_pattern": r"[\w']+|[!?]", "ngram_range": (1, 2)},
        {"analyzer": _shape},
    )
    spelt = [plain(text) for text in texts]
    return [
        HashingVectorizer(n_features=width, alternate_sign=False, norm=None, **how).transform(spelt)
        for (width, _), how in zip(BLOCKS, analysers, strict=True)
    ]


def weighted(counts: list[Any], idf: Any) -> Any:
    from scipy import sparse
    from sklearn.preprocessing import normalize

    scales = np.split(idf, np.cumsum([width for width, _ in BLOCKS[:-1]]))
    blocks = []
    for block, scale, (_, weight) in zip(counts, scales, BLOCKS, strict=True):
        block = block.copy()
        block.data = (1 + np.log(block.data)) * scale[block.indices]
        blocks.append(normalize(block) * weight)
    return sparse.hstack(blocks, format="csr")
