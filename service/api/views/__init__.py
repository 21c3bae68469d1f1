"""One blueprint for each resource. Views only translate HTTP."""
