"""Gaussian mixtures of MFCC frames, and the papers' ways of learning them."""
