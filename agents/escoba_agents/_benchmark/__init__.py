"""`escoba benchmark`: a fixed suite of measures, beside reference results."""
