"""Whether one page repeats another: what `dedupe` drops, and how `changes` finds a moved page."""
