"""Reports: the files for a paper, a site to browse, and freezes that anyone can verify."""
