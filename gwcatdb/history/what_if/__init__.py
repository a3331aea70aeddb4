"""What-if: the scores of altered or new triggers. Nothing is stored."""
