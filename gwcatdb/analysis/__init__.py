"""Questions about stored scores. Each package has its own sums, job and page, and imports none of the others."""
