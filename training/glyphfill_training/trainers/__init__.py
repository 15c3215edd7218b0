"""One trainer for each architecture, which fits it to one style."""
