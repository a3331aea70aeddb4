"""What the stored scores say. Nothing here writes, and `best`, `verdicts`, `causes` and `history` load no pandas."""
