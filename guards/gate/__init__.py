"""One run: the cache's answer or an analysis, then the baseline and `--base`."""
