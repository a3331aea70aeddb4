"""`sensitivity`: what a list would have found, from a campaign of injections."""
