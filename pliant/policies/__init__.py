"""The learners and what they learn."""
