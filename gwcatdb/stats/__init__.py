"""Clustering, features, classifiers and conformal prediction. Arrays and frames in and out, and no database."""
