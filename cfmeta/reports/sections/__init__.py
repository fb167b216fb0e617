"""The report's sections. Each yields findings, figures and tables, or nothing."""
