"""The tools that websim is measured against, each used as its own manual suggests."""

import io
import re
from collections.abc import Sequence

import numpy as np
from PIL import Image

from benchmarks.quality.measures import Rows

_EMBEDDER = "Xenova/all-MiniLM-L6-v2"
_EMBEDDED_TOKENS = 256
BLANK = b"P5 1 1 255 \xff"  # a white picture, for a page that did not render


def trafilatura_text(html: bytes) -> str:
    import trafilatura

    return trafilatura.extract(html.decode(errors="replace"), include_comments=False) or ""


def resiliparse_text(html: bytes, main_content: bool = True) -> str:
    from resiliparse.extract.html2text import extract_plain_text

    text = html.decode(errors="replace")
    return str(extract_plain_text(text, main_content=main_content, alt_texts=not main_content))


def tfidf_similarities(texts: Sequence[str]) -> Rows:
    """English stems, stop words out, linear TF."""
    import Stemmer
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfVectorizer

    stemmer = Stemmer.Stemmer("english")

    def terms(text: str) -> list[str]:
        words = re.findall(r"\w\w+", text.lower())
        return list(stemmer.stemWords([word for word in words if word not in ENGLISH_STOP_WORDS]))

    vectors = TfidfVectorizer(analyzer=terms).fit_transform(texts)
    return np.asarray((vectors @ vectors.T).toarray())


def embedding_similarities(texts: Sequence[str]) -> Rows:
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download(_EMBEDDER, "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(_EMBEDDED_TOKENS)
    model = onnxruntime.InferenceSession(hf_hub_download(_EMBEDDER, "onnx/model.onnx"))
    means = []
    for text in texts:
        ids = np.array([tokenizer.encode(text).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        means.append(model.run(None, inputs)[0][0].mean(axis=0))
    vectors = np.array(means) / np.linalg.norm(means, axis=1, keepdims=True)
    return np.asarray(vectors @ vectors.T)


def phash_similarities(screenshots: Sequence[bytes]) -> Rows:
    import imagehash

    bits = np.array([imagehash.phash(Image.open(io.BytesIO(s))).hash.ravel() for s in screenshots])
    signs = 2.0 * bits - 1
    return np.asarray((signs @ signs.T / bits.shape[1] + 1) / 2)


def class_similarities(htmls: Sequence[str]) -> Rows:
    """html-similarity's style measure, the Jaccard index of class names, each page parsed once."""
    from html_similarity.style_similarity import get_classes, jaccard_similarity

    classes = [get_classes(html) for html in htmls]
    return np.array([[jaccard_similarity(a, b) for b in classes] for a in classes])
