"""Fit the fusion and the quality gate on real hands, and check them on hands left out."""
