"""Clustering, features, classifiers and conformal prediction. Arrays in, arrays out."""
