"""Following events up in the strain data. Reading the results back needs no optional library."""
