"""What a run found: the report, the baseline that hides a part of it, and its formats."""
