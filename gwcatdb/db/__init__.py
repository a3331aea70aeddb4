"""Tables, queries and bulk transfer. All SQL lives here, but for the views, which the migrations define."""
