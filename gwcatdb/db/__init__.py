"""Tables, views, queries and bulk transfer. All SQL lives here."""
