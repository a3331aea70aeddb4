"""What goes into a paper: tables, macros, figures and a whole appendix."""
