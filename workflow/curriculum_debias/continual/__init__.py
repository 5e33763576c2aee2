"""Continual learning of few-shot learners (Jin et al. 2021)."""
