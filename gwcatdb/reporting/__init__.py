"""The layout of tables, figures and pages. Nothing here decides anything about a candidate."""
