"""Tables, figures and pages as files. Nothing here reads the database, or decides anything about a candidate."""
