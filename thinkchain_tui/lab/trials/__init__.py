"""Trials: the first choice for one question, sampled many times."""
