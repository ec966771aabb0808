"""Makes random typed expressions, and compares what Firth and Spark compute from them."""
