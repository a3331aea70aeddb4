"""From files, downloads and simulations to stored revisions, lists of names and segments."""
