"""The spine: from text to a sealed trace, one module for each stage.

It proposes candidates and records what became of them. It holds no answers and chooses nothing.
"""
