"""Controllers, the admittance, servo models and their stability."""
