"""Figures and the HTML report, drawn from results that they are handed."""
