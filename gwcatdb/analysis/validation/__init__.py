"""The validation of arXiv:2607.07272, section II and Appendix B: repeated splits, and what each one measures."""
