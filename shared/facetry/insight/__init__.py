"""Explanations, similarity, clustering, evaluation and plots."""
