"""From options to a method: who votes, on which partitions, and the task graph of the vote."""
