"""The one place that says what a column is: cells in, a fitted schema and its encoding out."""
