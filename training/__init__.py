"""Learns the estimator that ships in the wheel. See docs/contributing.md."""
