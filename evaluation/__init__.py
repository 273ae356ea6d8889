"""Does an agent get the right answer through recall? See docs/evaluation.md."""
