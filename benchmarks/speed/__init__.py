"""Each job beside its reference, on SQLite and PostgreSQL: `make bench`."""
