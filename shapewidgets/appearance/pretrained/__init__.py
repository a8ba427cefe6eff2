"""Scoring pixels by the features of a frozen, pretrained network."""
