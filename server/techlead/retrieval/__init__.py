"""Finding the passages of a project that bear on a question, by keywords and by meaning."""

from techlead.retrieval.results import Found, Passage, Vectors
from techlead.retrieval.retriever import Retriever

__all__ = ["Found", "Passage", "Retriever", "Vectors"]
