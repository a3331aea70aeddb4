"""`diff`: what changed between two revisions, model versions or freezes."""
