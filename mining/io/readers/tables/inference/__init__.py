"""Inference of a `columns` mapping from a sample of each table."""

from mining.io.readers.tables.inference.selection import Inference, infer_mappings

__all__ = ["Inference", "infer_mappings"]
