"""Verdicts, runs and playbacks turned into what `pliant.report` draws. These modules load Matplotlib."""
